package model

// Handler is a call that registers a function for untrusted input. The name is its first string
// argument and the function its last, unless an object among the arguments holds them.
type Handler struct {
	// Noun is "tool", "prompt", "resource", "route" or "handler".
	Noun string
	// Inputs says what each parameter of the function receives.
	Inputs []Input
	// Decorator is set where a call without a function gives a decorator that takes it.
	Decorator bool
	// ByName is set where each parameter receives the argument of its name.
	ByName bool
	// ByType is set where Library.Injected fills the parameters, and the last that is left gets the arguments.
	ByType bool
	// TypesOnly is set where none gets the arguments.
	TypesOnly bool
	// EachParameter is set where each that Library.Injected doesn't fill is input.
	EachParameter bool
	// IfParameters is set where a function that takes nothing isn't worth running.
	IfParameters bool
	// TakesShape is set where an argument may be an object with a schema for each parameter.
	TakesShape bool
	// Many is set where the call takes a list of what one registration takes.
	Many bool
	// Continues is set where the call goes on to do what the rest of its row says.
	Continues bool
	// Options gives the handlers that the call takes under these options, or paths of them: each a
	// function, or a list or a table of functions.
	Options map[string]*Handler
	// Lists is set where the function gives the server's tools. Listed, if set, says that their
	// schemas are enforced for this handler, and names the option that turns it off.
	Lists  bool
	Listed string
	// OptIn is set where the schema is enforced only in a program that calls EnforceSchemas.
	OptIn bool
	// NameKeys, FunctionKeys and SchemaKeys name the properties, or paths of them, that may hold those.
	NameKeys, FunctionKeys, SchemaKeys []string
	// NamePrefix is what the name must begin with for the call to count.
	NamePrefix string
	// Selector, if set, is a pattern for the first argument, which picks a protocol method and is no name.
	// An argument that isn't known passes. Else is for the other methods.
	Selector string
	Else     *Handler
}

// TakesFunction reports whether the call's own function gets input, and not only those among its Options.
func (h *Handler) TakesFunction() bool {
	return h.Inputs != nil || h.ByName || h.ByType || h.EachParameter
}

// Input is what a handler's parameter, or a property of one, holds.
type Input struct {
	Role Role
	// Fields holds the properties of an Envelope or a Context, which may lead back to it.
	Fields map[string]Input
	// Name is what reports call it, in place of the property or the parameter that holds it.
	Name string
	// Checked is the property of an Answer on which the schema that was asked for is enforced. That is
	// the call's second argument, or one of the options in SchemaKeys.
	Checked    string
	SchemaKeys []string
}

// Role is a kind of Input.
type Role uint8

// The roles.
const (
	NoInput Role = iota
	// Arguments is an object whose properties are the parameters that reports name.
	Arguments
	// Data is input, named after the property or parameter that holds it.
	Data
	// ToolName chooses among tools.
	ToolName
	// Envelope is a request. Its other properties may be input too.
	Envelope
	// Context is an object of the framework. Its other properties are not input, and those with NoInput are methods.
	Context
	// Answer is a function that gives new input at each call. A Listener gives it to a function,
	// which it is called with or assigned.
	Answer
	Listener
	// Socket may be input: it is read from a peer that no known handler serves.
	Socket
	// Peers is a Socket for each function among the arguments.
	Peers
	// Stdin is like Socket in a program without any known handler.
	Stdin
)
