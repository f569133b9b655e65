package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// function is a closure or a class.
type function struct {
	// code is nil for a class without a constructor.
	code  *ir.Func
	scope *frame
	state *history
	// home is the object, prototype or class of which it is a method.
	home value
	// maker is the function that was running when it was made.
	maker      *function
	properties *object
	// A class has these, and instance once one was made.
	class     *ir.Class
	module    *ir.Module
	prototype *object
	instance  *object
	// wrapped is the function whose name and parameters it shows.
	wrapped *function
	// receiverFirst is set for a method that takes its receiver as an argument.
	receiverFirst bool
	sawInput      bool
	active        uint8
}

// bound is a function with its receiver, and maybe its first arguments.
type bound struct {
	callee, this value
	args         []value
	named        *object
}

// native is a function that the engine made.
type native struct{ run func(*call) value }

func (m *machine) newFunction(code *ir.Func) *function {
	f := &function{code: code, scope: m.frame, state: m.historyOf(code), maker: m.stack.function}
	if f.state.sample == nil || f.state.sampleIsDead && !m.inDeadCode {
		if f.state.sample == nil {
			m.enqueue(f.state)
		}
		f.state.sample, f.state.sampleIsDead = f, m.inDeadCode
	}
	return f
}

func (m *machine) propertiesOf(f *function) *object {
	if f.properties == nil {
		f.properties = &object{born: f.born()}
	}
	return f.properties
}

// born dates a function by its scope, which is never later than the truth.
func (f *function) born() int32 {
	if f.scope == nil || len(f.scope.cells) == 0 {
		return 0
	}
	return f.scope.cells[0].born
}

func (m *machine) functionProperty(f *function, name string) value {
	if name == "prototype" {
		if f.prototype == nil {
			f.prototype = &object{born: f.born(), class: f}
		}
		if f.properties == nil || f.properties.ownValue(name) == nil {
			return f.prototype
		}
	}
	if f.properties != nil {
		if v, _ := m.find(f, f.properties, name, maxInheritance); v != nil {
			if !isCode(v) && m.mutated[name] {
				return mayChange(v)
			}
			if method, ok := v.(*function); ok && method.receiverFirst && method.code.Binding == ir.ClassMethod {
				return &bound{callee: method, this: f}
			}
			return v
		}
	}
	switch {
	case name == m.library.DefaultExport:
		return f
	case (name == "name" || name == "__name__") && f.name() != "":
		return ir.Str(f.name())
	}
	return unknown
}

func (f *function) usesReceiver() bool { return f.receiverFirst || f.code != nil && f.code.This != nil }

// explicitReceiver gives the first argument that a method gets when it is called on this, or nil.
func (f *function) explicitReceiver(this value) value {
	_, onClass := this.(*function)
	switch {
	case !f.receiverFirst:
		return nil
	case f.code.Binding == ir.ClassMethod && !onClass:
		return f.home.(*object).class
	case f.code.Binding == ir.InstanceMethod && onClass:
		return nil
	}
	return this
}

func (f *function) name() string {
	if f.wrapped != nil {
		f = f.wrapped
	}
	if f.class != nil {
		return f.class.Name
	}
	return f.code.Name
}

func (m *machine) evalClass(n *ir.Class) value {
	var class *function
	if n.Constructor != nil {
		class = m.newFunction(n.Constructor)
	} else {
		class = &function{scope: m.frame, state: m.historyOf(n)}
	}
	class.class, class.properties, class.prototype = n, m.newObject(recordObject), m.newObject(recordObject)
	class.prototype.class, class.module = class, m.stack.module
	if m.library.Initializer != "" {
		class.properties.inherit(class.prototype)
	}
	for _, node := range n.Bases {
		base := m.eval(node)
		class.properties.inherit(base)
		class.prototype.inherit(m.get(base, "prototype"))
	}
	m.fill(class.prototype, n.Methods)
	return class
}

// construct makes an instance of f.
func (m *machine) construct(f *function, c *call) value {
	if f.class != nil && len(c.args) > 0 && extends(f, m.library.Enums) {
		return m.enforceClass(f, m.arg(c, 0))
	}
	o := m.newObject(recordObject)
	o.inherit(m.get(f, "prototype"))
	noteInstance(o, o, maxInheritance)
	inner := *c
	inner.this, inner.construct = o, false
	if f.code == nil {
		m.initialise(f, o, &inner)
		return o
	}
	if result, ok := m.enter(f, &inner).(*object); ok && f.class == nil {
		return result
	}
	return o
}

// noteInstance keeps o as the receiver for methods of its classes that nothing is seen to call.
func noteInstance(o, below *object, depth int) {
	for _, base := range below.bases {
		if prototype, ok := base.(*object); ok && prototype.class != nil && prototype.class.instance == nil && depth > 0 {
			prototype.class.instance = o
			noteInstance(o, prototype, depth-1)
		}
	}
}

// receiverFor gives an object on which to call a method whose real receiver isn't known.
func (m *machine) receiverFor(method *function) value {
	prototype, ok := method.home.(*object)
	if !ok || prototype.class == nil {
		return orUnknown(method.home)
	}
	class := prototype.class
	if class.instance == nil {
		m.maybe(func() value { return m.construct(class, unknownArguments()) })
	}
	if class.instance == nil {
		return unknown
	}
	return class.instance
}

func unknownArguments() *call {
	return &call{this: unknown, args: []value{&many{unknown}}, blind: true}
}

// maxCandidates caps the methods of one name that are tried on a receiver that isn't known.
const maxCandidates = 12

func (m *machine) noteMethod(name string, v value, home *object) {
	f, ok := first[*function](v)
	if !ok || f.home != nil || f.code == nil || f.class != nil {
		return
	}
	f.home = home
	f.receiverFirst = m.library.ExplicitReceiver && home.class != nil && f.code.Binding != ir.StaticMethod
	if class := home.class; class != nil && class.class != nil && class.class.Underlying != nil && len(m.valueMethods[name]) < maxCandidates {
		m.valueMethods[name] = append(m.valueMethods[name], alt{value: f})
	}
	if len(f.code.Params) == 0 && f.code.Rest == nil && f.code.Arguments == nil && f.code.Keywords == nil {
		return
	}
	known := m.methods[name]
	if len(known) <= maxCandidates && !slices.ContainsFunc(known, func(g *function) bool { return g.code == f.code }) {
		m.methods[name] = append(known, f)
	}
}

// callByName tries the program's methods of that name. It gives nil where there are none, or too many.
func (m *machine) callByName(name string, c *call) value {
	candidates := m.methods[name]
	if len(candidates) > maxCandidates || m.inDeadCode {
		return nil
	}
	var results unionBuilder
	for _, method := range candidates {
		inner := *c
		inner.this = m.receiverFor(method)
		// A guess must not leave input in an object that the program never put it in.
		results.add(m.tentatively(func() value { return m.guess(method, &inner) }), nil)
	}
	return results.value()
}
