package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *machine) newFunction(code *ir.Func) *domain.Function {
	f := &domain.Function{Code: code, Scope: m.frame, Summary: m.summaryOf(code), Maker: m.Stack.Function}
	if f.Summary.Sample == nil || f.Summary.SampleIsDead && !m.InDeadCode {
		if f.Summary.Sample == nil {
			m.enqueue(f.Summary)
		}
		f.Summary.Sample, f.Summary.SampleIsDead = f, m.InDeadCode
	}
	return f
}

func (m *machine) propertiesOf(f *domain.Function) *domain.Object {
	if f.Properties == nil {
		f.Properties = &domain.Object{Born: f.Born()}
	}
	return f.Properties
}

func (m *machine) functionProperty(f *domain.Function, name string) domain.Value {
	if name == "prototype" {
		if f.Prototype == nil {
			f.Prototype = &domain.Object{Born: f.Born(), Class: f}
		}
		if f.Properties == nil || f.Properties.OwnValue(name) == nil {
			return f.Prototype
		}
	}
	if f.Properties != nil {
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

func (m *machine) evalClass(n *ir.Class) domain.Value {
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
func (m *machine) construct(f *domain.Function, c *domain.Call) domain.Value {
	if f.Class != nil && len(c.Args) > 0 && extends(f, m.library.Enums) {
		return m.enforceClass(f, m.Arg(c, 0))
	}
	o := m.NewObject(domain.RecordObject)
	o.Inherit(m.get(f, "prototype"))
	noteInstance(o, o, maxInheritance)
	inner := *c
	inner.This, inner.Construct = o, false
	if f.Code == nil {
		m.initialise(f, o, &inner)
		return o
	}
	if result, ok := m.enter(f, &inner).(*domain.Object); ok && f.Class == nil {
		return result
	}
	return o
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

// receiverFor gives an object on which to call a method whose real receiver isn't known.
func (m *machine) receiverFor(method *domain.Function) domain.Value {
	prototype, ok := method.Home.(*domain.Object)
	if !ok || prototype.Class == nil {
		return domain.OrUnknown(method.Home)
	}
	class := prototype.Class
	if class.Instance == nil {
		m.Maybe(func() domain.Value { return m.construct(class, unknownArguments()) })
	}
	if class.Instance == nil {
		return domain.Unknown
	}
	return class.Instance
}

func unknownArguments() *domain.Call {
	return &domain.Call{This: domain.Unknown, Args: []domain.Value{&domain.Repeat{domain.Unknown}}, Blind: true}
}

// maxCandidates caps the methods of one name that are tried on a receiver that isn't known.
const maxCandidates = 12

func (m *machine) noteMethod(name string, v domain.Value, home *domain.Object) {
	f, ok := domain.First[*domain.Function](v)
	if !ok || f.Home != nil || f.Code == nil || f.Class != nil {
		return
	}
	f.Home = home
	f.ReceiverFirst = m.library.ExplicitReceiver && home.Class != nil && f.Code.Binding != ir.StaticMethod
	if class := home.Class; class != nil && class.Class != nil && class.Class.Underlying != nil && len(m.valueMethods[name]) < maxCandidates {
		m.valueMethods[name] = append(m.valueMethods[name], domain.Alt{Value: f})
	}
	if len(f.Code.Params) == 0 && f.Code.Rest == nil && f.Code.Arguments == nil && f.Code.Keywords == nil {
		return
	}
	known := m.methods[name]
	if len(known) <= maxCandidates && !slices.ContainsFunc(known, func(g *domain.Function) bool { return g.Code == f.Code }) {
		m.methods[name] = append(known, f)
	}
}

// callByName tries the program's methods of that name. It gives nil where there are none, or too many.
func (m *machine) callByName(name string, c *domain.Call) domain.Value {
	candidates := m.methods[name]
	if len(candidates) > maxCandidates || m.InDeadCode {
		return nil
	}
	var results domain.UnionBuilder
	for _, method := range candidates {
		inner := *c
		inner.This = m.receiverFor(method)
		// A guess must not leave input in an object that the program never put it in.
		results.Add(m.Tentatively(func() domain.Value { return m.guess(method, &inner) }), nil)
	}
	return results.Value()
}
