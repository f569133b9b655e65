package domain

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// External is a value from outside the program, known by its path.
type External struct {
	Path  string
	Depth int
	Model model.Model
	// Exact is set where the model is for this very path.
	Exact bool
	// Below is the model for paths under this one that have none.
	Below model.Model
	// Ambient is set for a global that stands for the current request.
	Ambient *model.Input
	// Members is by suffix.
	Members, ByName map[string]*External
}

func IsExternal(v Value) bool {
	_, ok := v.(*External)
	return ok
}

func (e *External) IsResult() bool { return strings.Contains(e.Path, "()") }

func (e *External) LastName() string {
	return strings.TrimSuffix(e.Path[strings.LastIndexAny(e.Path, "./")+1:], "()")
}

// Schema is a validator of a library such as zod: one operation on top of an inner schema.
type Schema struct {
	Op    model.SchemaOp
	Inner Value
	// Operand is the operation's argument: constants, a shape, a function or a list of schemas.
	Operand    Value
	Constraint Constraint
}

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
