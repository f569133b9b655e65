// Package model is what the auditor knows of libraries: the schema of a row, and the loader that checks
// each, whether a front end or a project file gives it.
package model

// Library is what the engine knows of one language's standard library and packages.
//
// Code outside the program is named by paths: "child_process.exec" is a property of a module,
// and "git.Repo().git" one of a call's result.
type Library struct {
	Rows
	Semantics
	// ListMethods models calls by name on what is known to be a list, in place of Methods.
	ListMethods map[string]Model
	// Properties models what is read from a string that stands for an object, such as a path's parent.
	Properties map[string]Model
	// Aliases maps a path to the one that means the same. An alias of "" is the global scope.
	Aliases map[string]string
	// Releases holds the rows that are true only of some releases of a package. Rows has those of the least safe one.
	Releases []Release
	// Declared maps the specifier of a module to the functions in it that a project file has rows for,
	// and each to the path of its row. Those count also where the module's code is read.
	Declared map[string]map[string]string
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
	// Subclasses gives, by "package.Class.method", the methods of a program's subclass that a framework calls.
	Subclasses map[string]*Handler
	// Injected says, by path, which types and defaults of a handler's parameter the framework fills in itself.
	Injected map[string]Input
	// Ambient holds the globals that stand for the current request, or for standard input.
	Ambient map[string]Input
	// Validating and Enums are the base classes that make a class enforce its members, or list constants.
	Validating, Enums []string
	// OpenModels are the paths, from a validating class, at which "allow" lets undeclared members through.
	OpenModels []string
	// Schemes are the properties of a parsed URL that hold its first word.
	Schemes []string
	// Processes and Guard name what the sinks take and give.
	Processes Processes
	Guard     Guard
}

// Rows is the tables that a release or a project may add to.
type Rows struct {
	// Functions models calls by path. A path that ends in ".*" covers all below it, and "package..name"
	// that name on anything that comes from the package.
	Functions map[string]Model
	// Methods models calls by name, on values that have no such method in the program.
	Methods map[string]Model
	// Schemas models a validation library's builders and methods, and the types that are enforced, by name.
	Schemas map[string]SchemaRule
}

// Signature says that an object with all these properties is a copy of the package at Path.
type Signature struct {
	Properties []string
	Path       string
}

// Model is one row: what a call does. A Handler applies where the arguments fit it, and else the rest.
type Model struct {
	Builtin Builtin
	// Anchors is what Test and Match add to their pattern.
	Anchors Anchors
	// KeepsStart is set where Recode gives a leading dash only for one.
	KeepsStart bool
	// Subject is the argument, counted from 1, that a Builtin works on. 0 is the receiver.
	Subject int
	// Keeps is the argument, counted from 1 after the subject, whose characters Recode leaves as they are.
	Keeps int
	// Params names the positional parameters, apart by spaces, where a caller may give them by name.
	Params string
	// Pattern matches the whole of each subject that passes, in RE2's syntax. Without one, that is a number.
	// Where it ends in \n?, white space may stand around the rest. Result matches the whole of what is given.
	Pattern, Result string
	// Path is an external value.
	Path string
	// Property is one of the result, or of the options. It ends in "()" where it is a method.
	Property string
	Input    *Input
	// With is the row that applies in this one's place where an option is true.
	With    *Variant
	Sink    *Sink
	Handler *Handler
}

// Variant is what a call does when it is given an option.
type Variant struct {
	Option string
	Row    Model
}

// Anchors says where a call ties a regular expression to its string.
type Anchors uint8

// The anchors.
const (
	Anywhere Anchors = iota
	AtStart
	Whole
)
