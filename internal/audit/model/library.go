// Package model is the schema of what the auditor knows of libraries: sinks, handlers, validators and built-ins.
package model

// Library is what the engine knows of one language's standard library and packages.
//
// Code outside the program is named by paths: "child_process.exec" is a property of a module,
// and "git.Repo().git" one of a call's result.
type Library struct {
	// Functions models calls by path. A path that ends in ".*" covers all below it.
	Functions map[string]Model
	// Methods models calls by name, on values that have no such method in the program.
	Methods map[string]Model
	// Properties models what is read from a string that stands for an object, such as a path's parent.
	Properties map[string]Model
	// Aliases maps a path to the one that means the same. An alias of "" is the global scope.
	Aliases map[string]string
	// Schemas models a validation library's builders and methods, and the types that are enforced, by name.
	Schemas map[string]SchemaRule
	// Signatures recognises bundled copies of the packages modelled here.
	Signatures []Signature
	// ServerFields are properties that only the objects of an MCP SDK have. A registration on any
	// other object of the program is followed as the program's own code.
	ServerFields []string
	// ServerMethods are methods that the SDK's classes define and a program's subclass doesn't.
	ServerMethods []string
	// Tool describes the objects that are taken for tools where no registration is seen to run them.
	Tool *Handler
	// Dispatcher describes the functions that answer "tools/call" without an SDK.
	Dispatcher *Handler
	// Initializer is the method that sets up a new instance of a class without a Constructor.
	Initializer string
	// Finishers are the methods that run once an instance's members are filled in.
	Finishers []string
	// Invoker is the method that calling an instance runs.
	Invoker string
	// DefaultExport is the property that stands for a whole module which lacks it.
	DefaultExport string
	// Injected says, by path, which types and defaults of a handler's parameter the framework fills in itself.
	Injected map[string]Input
	// Ambient holds the globals that stand for the current request.
	Ambient map[string]Input
	// Validating and Enums are the base classes that make a class enforce its members, or list constants.
	Validating, Enums []string
	// ExplicitReceiver is set where a method takes its receiver as its first parameter.
	ExplicitReceiver bool
	// Stringer is the method that gives an object as a string.
	Stringer string
	// Length is the property that holds a size.
	Length string
	// MapsYieldKeys is set where a loop over a map sees keys, not pairs.
	MapsYieldKeys bool
	// EmptyIsFalse is set where an empty list or map fails a condition.
	EmptyIsFalse bool
}

// Signature says that an object with all these properties is a copy of the package at Path.
type Signature struct {
	Properties []string
	Path       string
}

// Model says what a call does. A Handler applies where the arguments fit it, and else the rest.
type Model struct {
	Builtin Builtin
	// Subject is the argument, counted from 1, that a Builtin works on. 0 is the receiver.
	Subject int
	// Text is the Builtin's parameter, where it has one.
	Text    string
	Sink    *Sink
	Handler *Handler
}

// Sink is a call that starts a process or runs code.
type Sink struct {
	// Name is the call as reports spell it.
	Name   string
	Family Family
	Form   Form
	// First is the position of the first argument that belongs to the command.
	First int
	// Program is put before the arguments, where the call itself names the program.
	Program string
	// Subcommand is set where the method's name is the first argument, with dashes for underscores.
	Subcommand bool
	// RepeatsProgram is set where the arguments begin with the program's name again.
	RepeatsProgram bool
	// Starters, if any, are the methods that start the process which the call only describes. Until
	// then its properties "Args" and "Env" may change.
	Starters []string
	// Shell is set where the command always goes through a shell.
	Shell bool
	// Remote is set where it runs on another host, a device or a container.
	Remote bool
	// Launch is set for an MCP stdio client.
	Launch bool
	// CommandKeys and ArgsKeys name the options that may hold the command and its arguments.
	CommandKeys, ArgsKeys []string
	// Timeout and MaxBuffer name the options that bound the call, where it has them.
	Timeout, MaxBuffer string
}

// RunsCode reports whether s takes source code, not a command.
func (s *Sink) RunsCode() bool { return s.Form == Source || s.Form == AllSource }

// Family selects a sink's shape rules.
type Family uint8

// The families.
const (
	// FlowsOnly sinks have no shape rule but the one for the shell option.
	FlowsOnly Family = iota
	Exec
	ExecSync
	ExecFile
	Spawn
	// Process is like Spawn, in a language whose one call also takes a shell's command line.
	Process
	// System is a runtime's own way to start a process, reported wherever it is used.
	System
	// ShellString is reported where its command line is dynamic.
	ShellString
	Eval
	FunctionConstructor
)

// Form says how a sink's arguments make a command.
type Form uint8

// The forms. Options are the named arguments, or the first object among the positional ones.
const (
	// ProgramAndList takes a program or a command line, then an optional list of arguments.
	ProgramAndList Form = iota
	// Argv takes a list that begins with the program, or a lone program or command line.
	Argv
	// Variadic takes the program and each argument on its own.
	Variadic
	// VariadicAfterEnv has a list of variables between the program and its arguments.
	VariadicAfterEnv
	// SplitLine takes a line and splits it at spaces.
	SplitLine
	// Template takes a tagged template and makes each value one word.
	Template
	// Options takes everything as options; Servers takes a table of such options.
	Options
	Servers
	// Source takes code in its first argument, AllSource in each. Their Program is an
	// interpreter of the same language, with its option for inline code.
	Source
	AllSource
)

// Handler is a call that registers a function for untrusted input. The name is its first string
// argument and the function its last, unless an object among the arguments holds them.
type Handler struct {
	// Noun is "tool", "prompt", "resource" or "route".
	Noun string
	// Inputs says what each parameter of the function receives.
	Inputs []Input
	// Decorator is set where a call without a function gives a decorator that takes it.
	Decorator bool
	// ByName is set where each parameter receives the argument of its name.
	ByName bool
	// ByType is set where Library.Injected fills the parameters, and the last that is left gets the arguments.
	ByType bool
	// OptIn is set where the schema is enforced only in a program that calls EnforceSchemas.
	OptIn bool
	// NameKeys, FunctionKeys and SchemaKeys name the properties, or paths of them, that may hold those.
	NameKeys, FunctionKeys, SchemaKeys []string
	// NamePrefix is what the name must begin with for the call to count.
	NamePrefix string
	// Selector, if set, is a pattern for the first argument, which picks a protocol method and is no name.
	// An argument that isn't known passes.
	Selector string
}

// Input is what a handler's parameter, or a property of one, holds.
type Input struct {
	Role Role
	// Fields holds an Envelope's properties, which may lead back to it. Others are unknown.
	Fields map[string]Input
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
	Envelope
)

// SchemaRule is what one builder or method of a validation library does.
type SchemaRule struct {
	Op SchemaOp
	// Pattern is the regular expression that a SchemaText rule enforces, if any.
	Pattern string
}

// SchemaOp is a kind of SchemaRule. A name without a rule leaves its schema as it is.
type SchemaOp uint8

// The schema operations. Those that take a schema use the receiver, or else the first argument.
const (
	SchemaAny SchemaOp = iota + 1
	SchemaText
	// SchemaPattern enforces its argument, a regular expression; SchemaPrefix a beginning.
	SchemaPattern
	SchemaPrefix
	SchemaNumber
	SchemaBool
	// SchemaOneOf allows its arguments, or their elements or values.
	SchemaOneOf
	SchemaObject
	// SchemaOpen lets undeclared properties through.
	SchemaOpen
	SchemaExtend
	SchemaPartial
	SchemaList
	SchemaTuple
	SchemaRecord
	SchemaUnion
	SchemaOptional
	SchemaDefault
	// SchemaRefine and SchemaTransform take a function; SchemaPipe takes another schema.
	SchemaRefine
	// SchemaInspect's function refuses input by calling its second argument's addIssue.
	SchemaInspect
	SchemaTransform
	// SchemaLazy takes a function that gives the schema.
	SchemaLazy
	SchemaPipe
	// SchemaAll enforces each of its arguments in turn.
	SchemaAll
	// SchemaProperty takes a name and schemas, and gives a shape with that one property.
	SchemaProperty
	// SchemaLast is the last of its arguments.
	SchemaLast
	// SchemaParse throws on a mismatch; SchemaTryParse gives {success, data}.
	SchemaParse
	SchemaTryParse
)
