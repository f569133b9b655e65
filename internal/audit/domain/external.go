package domain

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// External is a value from outside the program: a symbol, and the state of the object that it belongs to.
type External struct {
	*Symbol
	State *Opaque
}

// Symbol is a name from outside the program, as a path.
type Symbol struct {
	Path  string
	Depth int
	// Root is the package that it comes from.
	Root  string
	Model model.Model
	// Exact is set where the model is for this very path.
	Exact bool
	// Below is the model for paths under this one that have none.
	Below model.Model
	// Ambient is set for a global that stands for the current request.
	Ambient *model.Input
	// Stored holds what the program has assigned to it.
	Stored Cell
	// Members is by suffix.
	Members, ByName map[string]*External
}

// Anonymous is the symbol of objects whose origin has no name. It has no members but itself.
var Anonymous = &Symbol{Path: "()"}

// Opaque is an object of code that isn't read. It keeps what it is given, and may give it back by any way.
type Opaque struct {
	Holder
	// Given holds the arguments of its calls.
	Given Cell
	// Fields holds its parts that the program has used, and what it stored there.
	Fields *Object
	// Doubt, if set, is why all that it gives may be input.
	Doubt *Taint
	// Package is set where it is all of a package, and no instance.
	Package bool
	// Folded lists the alternatives of a union that it stands for.
	Folded []Value
	folded map[Value]bool
}

// NewInstance gives an object of its own, which is a value of symbol.
func (heap *Heap) NewInstance(symbol *Symbol) *External {
	both := &struct {
		External
		Opaque
	}{Opaque: Opaque{Given: Cell{Born: heap.Clock}}}
	both.External = External{symbol, &both.Opaque}
	return &both.External
}

// IsInstance reports whether e belongs to an object that a call gave.
func (e *External) IsInstance() bool { return !e.State.Package }

// HidesInput reports whether it stands for an alternative that holds input.
func (o *Opaque) HidesInput() bool { return o.folded != nil && o.Holds&HoldsInput != 0 }

func (o *Opaque) fold(v Value) bool {
	if e, ok := v.(*External); ok && e.State == o || o.folded[v] {
		return false
	}
	o.folded[v], o.Folded = true, append(o.Folded, v)
	o.Hold(v)
	if e, ok := v.(*External); ok {
		for _, inner := range e.State.Folded {
			if IsCode(inner) {
				o.fold(inner)
			}
		}
	}
	return true
}

// IsUnknown reports whether v may be anything, also an object of the program.
func IsUnknown(v Value) bool {
	e, ok := v.(*External)
	return v == Unknown || ok && e.Symbol == Anonymous
}

// IsExternal reports whether v is from outside the program.
func IsExternal(v Value) bool {
	_, ok := v.(*External)
	return ok
}

// IsResult reports whether the path leads through a call.
func (e *Symbol) IsResult() bool { return strings.Contains(e.Path, "()") }

// LastName gives the name that the path ends in.
func (e *Symbol) LastName() string {
	return strings.TrimSuffix(e.Path[strings.LastIndexAny(e.Path, "./")+1:], "()")
}

// Schema is a validator: one operation on top of an inner schema.
type Schema struct {
	Op    model.SchemaOp
	Inner Value
	// Operand is the operation's argument: constants, a shape, a function or a list of schemas.
	Operand    Value
	Constraint Constraint
	// Refuse is the method by which a function among its operands refuses input.
	Refuse string
}

// IsSchema reports whether v is a schema.
func IsSchema(v Value) bool {
	_, ok := v.(*Schema)
	return ok
}

// Shape gives the object whose properties are the schemas of the properties of s.
func (s *Schema) Shape() Value {
	for s.Op != model.SchemaObject {
		inner, ok := s.Inner.(*Schema)
		if !ok {
			return Unknown
		}
		s = inner
	}
	return s.Operand
}
