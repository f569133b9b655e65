package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Models runs the calls that the library has rows for. Its parts are built on the machine, which only knows them as this.
type Models struct {
	Builtins
	Schemas
	Frameworks
	Sinks
}

// Builtins is the standard library: text, lists, maps and functions.
type Builtins interface {
	RunBuiltin(row model.Model, c *domain.Call) domain.Value
	Substring(v domain.Value) domain.Value
	Contains(container, item domain.Value) domain.Condition
	Flatten(items []domain.Value) []domain.Value
	SplitWords(text domain.Value, separator string, quotes bool) []domain.Value
	JoinItems(items []domain.Value, separator domain.Value) domain.Value
	ShellQuote(v domain.Value) domain.Value
	Decode(c *domain.Call) domain.Value
	IsSet(c *domain.Call, option string) domain.Condition
	Matched(expression domain.Value, strict bool) domain.Constraint
	Admitted(pattern string) domain.Constraint
}

// Schemas is the validators, and the types that are enforced at run time.
type Schemas interface {
	BuildSchema(receiver domain.Value, c *domain.Call) domain.Value
	SchemaProperty(s *domain.Schema, name string) domain.Value
	GenericType(e *domain.External, parameters domain.Value) domain.Value
	Enforce(validator, v domain.Value) domain.Value
	EnforceClass(class *domain.Function, v domain.Value) domain.Value
	Initialise(class *domain.Function, o *domain.Object, c *domain.Call)
	EvalComposite(n *ir.Object, o *domain.Object) domain.Value
	DecodeInto(c *domain.Call) domain.Value
	DescribeTool(c *domain.Call) domain.Value
	IsInstance(v, types domain.Value) domain.Condition
	TryParse(validator, v domain.Value, property string) domain.Value
	FactsOf(jsonSchema, v domain.Value) domain.Facts
}

// Frameworks is the code that registers handlers and gives them input.
type Frameworks interface {
	Register(row *model.Handler, c *domain.Call) domain.Value
	NoteToolObject(o *domain.Object, name string, v domain.Value) bool
	Supply(r *domain.Request, f *domain.Function, c *domain.Call)
	InputFor(r *domain.Request, input model.Input, name string) domain.Value
	MessageField(e *domain.Message, name string) domain.Value
	StoreInMessage(e *domain.Message, key, v domain.Value)
	ReadInput(input model.Input, name string, c *domain.Call) domain.Value
	ReadRequest(c *domain.Call) domain.Value
	EnforceSchemas()
}

// Sinks is the calls that start a process or run code.
type Sinks interface {
	RunSink(e *domain.External, c *domain.Call) domain.Value
	PresumeSink(c *domain.Call)
	SetVariable(name, v domain.Value)
	DeclareEntry(c *domain.Call) domain.Value
}
