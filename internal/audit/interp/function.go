package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *Machine) newFunction(code *ir.Func) *domain.Function {
	f := &domain.Function{Code: code, Scope: m.frame, Summary: m.summaryOf(code), Maker: m.Stack.Function}
	if f.Summary.Sample == nil || f.Summary.SampleIsDead && !m.InDeadCode {
		if f.Summary.Sample == nil {
			defer m.solver.NoteClosure(f.Summary)
		}
		f.Summary.Sample, f.Summary.SampleIsDead = f, m.InDeadCode
	}
	return f
}

func (m *Machine) propertiesOf(f *domain.Function) *domain.Object {
	if f.Properties == nil {
		f.Properties = domain.NewObjectAt(domain.RecordObject, f.Born())
	}
	return f.Properties
}

func (m *Machine) functionProperty(f *domain.Function, name string) domain.Value {
	if name == "prototype" {
		if f.Prototype == nil {
			f.Prototype = domain.NewObjectAt(domain.RecordObject, f.Born())
			f.Prototype.Class = f
		}
		if f.Properties == nil || f.Properties.OwnValue(name) == nil {
			return f.Prototype
		}
	}
	if f.Properties != nil {
		m.Touch(&f.Properties.Items)
		if v, _ := m.find(f, f.Properties, name, maxInheritance); v != nil {
			if !domain.IsCode(v) && m.mutated[name] {
				return mayChange(v)
			}
			if method, ok := v.(*domain.Function); ok && method.ReceiverFirst && method.Code.Binding == ir.ClassMethod {
				return &domain.Bound{Callee: method, This: f}
			}
			return v
		}
	}
	switch {
	case name == m.library.DefaultExport:
		return f
	case (name == "name" || name == "__name__") && f.Name() != "":
		return domain.Str(f.Name())
	}
	return domain.Unknown
}

func (m *Machine) evalClass(n *ir.Class) domain.Value {
	var class *domain.Function
	if n.Constructor != nil {
		class = m.newFunction(n.Constructor)
	} else {
		class = &domain.Function{Scope: m.frame, Summary: m.summaryOf(n)}
	}
	class.Class, class.Properties, class.Prototype = n, m.NewObject(domain.RecordObject), m.NewObject(domain.RecordObject)
	class.Prototype.Class, class.Module = class, m.Stack.Module
	if m.library.Initializer != "" {
		class.Properties.Inherit(class.Prototype)
	}
	for _, node := range n.Bases {
		base := m.eval(node)
		class.Properties.Inherit(base)
		class.Prototype.Inherit(m.get(base, "prototype"))
	}
	m.fill(class.Prototype, n.Methods)
	return class
}

// construct makes an instance of f.
func (m *Machine) construct(f *domain.Function, c *domain.Call) domain.Value {
	if f.Class != nil && len(c.Args) > 0 && extends(f, m.library.Enums) {
		return m.enforceClass(f, m.Arg(c, 0))
	}
	o := m.NewObject(domain.RecordObject)
	o.Inherit(m.get(f, "prototype"))
	noteInstance(o, o, maxInheritance)
	f.Synthetic = false
	inner := *c
	inner.This, inner.Construct = o, false
	if f.Code == nil {
		m.initialise(f, o, &inner)
		return o
	}
	// A constructor may give another object in place of the new one.
	result := m.enter(f, &inner)
	if _, ok := result.(*domain.Object); ok {
		return result
	}
	return domain.Join(o, domain.Filter(result, func(v domain.Value) bool { return domain.IsRecord(v) && domain.Tainted(v) }))
}

// noteInstance keeps o as the receiver for methods of its classes that nothing is seen to call.
func noteInstance(o, below *domain.Object, depth int) {
	for _, base := range below.Bases {
		if prototype, ok := base.(*domain.Object); ok && prototype.Class != nil && prototype.Class.Instance == nil && depth > 0 {
			prototype.Class.Instance = o
			noteInstance(o, prototype, depth-1)
		}
	}
}

func classOfMethod(method *domain.Function) *domain.Function {
	if prototype, ok := method.Home.(*domain.Object); ok {
		return prototype.Class
	}
	return nil
}

// receiverFor gives an object on which to call a method whose real receiver isn't known.
func (m *Machine) receiverFor(method *domain.Function) domain.Value {
	class := classOfMethod(method)
	if class == nil {
		return domain.OrUnknown(method.Home)
	}
	if class.Instance == nil {
		// The instance stands for one that was there all along.
		m.setUp(siteOf(class), func() { m.Maybe(func() domain.Value { return m.synthesise(class, unknownArguments()) }) })
	}
	if class.Instance == nil {
		return domain.Unknown
	}
	return class.Instance
}

// synthesise makes an instance that the program isn't seen to.
func (m *Machine) synthesise(class *domain.Function, c *domain.Call) domain.Value {
	synthetic := class.Instance == nil || class.Synthetic
	instance := m.construct(class, c)
	class.Synthetic = synthetic
	return instance
}

func unknownArguments() *domain.Call {
	return &domain.Call{This: domain.Unknown, Args: []domain.Value{&domain.Repeat{Value: domain.Unknown}}, Blind: true}
}
