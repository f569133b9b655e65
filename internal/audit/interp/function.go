package interp

import (
	"cmp"
	"slices"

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
	if name == ir.Prototype {
		if f.Prototype == nil {
			f.Prototype = domain.NewObjectAt(domain.RecordObject, f.Born())
			f.Prototype.Class = f
		}
		if f.Properties == nil || f.Properties.OwnValue(name) == nil {
			return f.Prototype
		}
	}
	if f.Properties != nil {
		m.TouchMissing(f.Properties, name)
		if v, _ := m.Find(f, f.Properties, name, MaxInheritance); v != nil {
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
	case name == m.Library.DefaultExport:
		return f
	case name == m.Library.FunctionName && f.Name() != "":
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
	if m.Library.ClassesShowMethods {
		class.Properties.Inherit(class.Prototype)
	}
	for _, node := range n.Bases {
		base := m.Eval(node)
		class.Properties.Inherit(base)
		class.Prototype.Inherit(m.Get(base, ir.Prototype))
	}
	if len(n.Bases) > 1 {
		class.Prototype.Bases, class.Prototype.Lineage = lineage(class.Prototype, MaxInheritance), true
	}
	m.Fill(class.Prototype, n.Methods)
	return class
}

// lineage lists all that o inherits from, each after those that inherit from it.
func lineage(o *domain.Object, depth int) (all []domain.Value) {
	if o.Lineage {
		return o.Bases
	}
	for _, base := range o.Bases {
		line := []domain.Value{base}
		if parent, ok := base.(*domain.Object); ok && depth > 0 {
			line = append(line, lineage(parent, (depth-1)/len(o.Bases))...)
		}
		all = append(slices.DeleteFunc(all, func(v domain.Value) bool { return slices.Contains(line, v) }), line...)
	}
	return all
}

// Beyond gives an object with what an instance inherits from the classes that follow class in its lineage.
func (m *Machine) Beyond(instance domain.Value, class *domain.Function) domain.Value {
	view := m.NewObject(domain.RecordObject)
	view.Class, view.Bases, view.Lineage = class, lineage(class.Prototype, MaxInheritance), true
	if o, ok := instance.(*domain.Object); ok && domain.ClassOf(o) != nil {
		line := lineage(domain.ClassOf(o).Prototype, MaxInheritance)
		if at := slices.Index(line, domain.Value(class.Prototype)); at >= 0 {
			view.Bases = line[at+1:]
		}
	}
	return view
}

// construct makes an instance of f.
func (m *Machine) construct(f *domain.Function, c *domain.Call) domain.Value {
	if f.Class != nil && len(c.Args) > 0 && Extends(f, m.Library.Enums) {
		return m.EnforceClass(f, m.Arg(c, 0))
	}
	o := m.NewObject(domain.RecordObject)
	o.Inherit(m.Get(f, ir.Prototype))
	NoteInstance(o, o, MaxInheritance)
	f.Synthetic = false
	inner := *c
	inner.This, inner.Construct = o, false
	if f.Code == nil {
		made := domain.Filter(m.CallHook(o, m.Library.Hooks.Allocate, append([]domain.Value{f}, c.Args...)...), domain.IsRecord)
		return m.Fork(domain.Alts(cmp.Or(made, domain.Value(o))), func(instance domain.Value) domain.Value {
			inner.This = instance
			m.Initialise(f, instance.(*domain.Object), &inner)
			return instance
		})
	}
	// A constructor may give another object in place of the new one.
	result := m.enter(f, &inner)
	if _, ok := result.(*domain.Object); ok {
		return result
	}
	return domain.Join(o, domain.Filter(result, func(v domain.Value) bool { return domain.IsRecord(v) && domain.Tainted(v) }))
}

// NoteInstance keeps o as the receiver for methods of its classes that nothing is seen to call.
func NoteInstance(o, below *domain.Object, depth int) {
	for _, base := range below.Bases {
		if prototype, ok := base.(*domain.Object); ok && prototype.Class != nil && prototype.Class.Instance == nil && depth > 0 {
			prototype.Class.Instance = o
			NoteInstance(o, prototype, depth-1)
		}
	}
}

func classOfMethod(method *domain.Function) *domain.Function {
	if prototype, ok := method.Home.(*domain.Object); ok {
		return prototype.Class
	}
	return nil
}

// ReceiverFor gives an object on which to call a method whose real receiver isn't known.
func (m *Machine) ReceiverFor(method *domain.Function) domain.Value {
	class := classOfMethod(method)
	if class == nil {
		return domain.OrUnknown(method.Home)
	}
	if class.Instance == nil {
		// The instance stands for one that was there all along.
		m.setUp(siteOf(class), func() { m.Maybe(func() domain.Value { return m.synthesise(class, UnknownArguments()) }) })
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

// UnknownArguments gives a call of whose receiver and arguments nothing is known.
func UnknownArguments() *domain.Call {
	return &domain.Call{This: domain.Unknown, Args: []domain.Value{&domain.Repeat{Value: domain.Unknown}}, Blind: true}
}

// EvalAround evaluates a type or a default in the scope where f was defined.
func (m *Machine) EvalAround(f *domain.Function, module *ir.Module, n ir.Node) domain.Value {
	if n == nil {
		return nil
	}
	frame, stack := m.frame, m.Stack
	m.frame, m.Stack = f.Scope, &domain.Activation{Caller: stack, Module: module, Depth: stack.Depth + 1}
	v := m.Eval(n)
	m.frame, m.Stack = frame, stack
	return v
}

// Extends reports whether a class descends from one of these external classes.
func Extends(class *domain.Function, paths []string) bool {
	found := false
	EachAncestor(class.Properties, MaxInheritance, func(base domain.Value) {
		e, ok := base.(*domain.External)
		found = found || ok && slices.Contains(paths, e.Path)
	})
	return found
}

// EachAncestor visits what an object inherits from, each base after its own ancestors.
func EachAncestor(properties *domain.Object, depth int, visit func(domain.Value)) {
	if properties == nil || depth == 0 {
		return
	}
	for _, base := range properties.Bases {
		if class, ok := base.(*domain.Function); ok {
			// Fewer levels for each further base keep a lattice of classes from taking for ever.
			EachAncestor(class.Properties, depth/2, visit)
		}
		visit(base)
	}
}
