package model

// Builtin is a behaviour that the engine implements for library tables to name.
// It works on a subject, which Model.Subject picks, and on the remaining arguments.
type Builtin uint8

// Values and control.
const (
	// Identity gives the subject.
	Identity Builtin = iota + 1
	// Opaque gives something that is not input, such as what is read from a file or the network.
	Opaque
	GivesNumber
	GivesBool
	// ToNumber gives a number, which is NaN unless the whole subject is one.
	ToNumber
	Length
	// GivesPath gives the external value that Text names.
	GivesPath
	// Truthy tests the subject as a condition does.
	Truthy
	// Exit never returns; Assert does only where the subject is true.
	Exit
	Assert
	// Require imports the module that the subject names.
	Require
	// NewSymbol gives a unique token; with any Text, the same one for the same name.
	NewSymbol
	// NewRegexp has the flags in Text as well as those of its argument.
	NewRegexp
	// Lookup asks a dependency container for an instance.
	Lookup
	// Decode and Encode are JSON's.
	Decode
	Encode
	// BuildSchema applies the entry of Library.Schemas for the path's last name. With Text "each" it
	// takes its options as separate arguments; with "named", its pattern as a named one.
	BuildSchema

	// EnforceSchemas turns on the validation that is off by default.
	EnforceSchemas
	// Validate enforces the subject, a class, on the argument.
	Validate
	// ValidateJSON tests the argument against the subject, a JSON Schema. With Text "raise" it returns only on
	// a match, and with "compile" it gives the test as a function.
	ValidateJSON
	// DecodeInto fills the argument, by its type, from the subject, and gives its new value.
	DecodeInto
	// DescribeTool gives an object with the subject as its "Name", and the shapes that follow as its "Schema".
	DescribeTool
	// Argument reads the argument that it names from the subject, a request.
	Argument
	// NewError gives something that is true, and nothing else.
	NewError
	// IsInstance tests the subject's type.
	IsInstance
	// Either is the | operator, of numbers, maps or types.
	Either
	// Enter gives what a context manager yields.
	Enter

	// Functions.

	// Wraps gives a decorator that lends its function the subject's name and parameters.
	Wraps
	// Bind and CallWith take a receiver, then arguments; with Text "plain", only arguments.
	Bind
	CallWith
	ApplyWith
	NewPromise
	Then
	Catch
	// Listen takes the name of an event and a function, which Emit calls with what follows the name.
	Listen
	Emit
	// Once gives a function that runs the subject on its first call. With Text "module" it passes
	// CommonJS's exports and module, and gives what was exported.
	Once
	// RunLast calls its last argument on the subject, as the helpers for async functions do.
	// With Text "steps" that is a state machine.
	RunLast
	// Decorate takes a list of decorators, a class or prototype, and optionally a method's name.
	Decorate

	// Text.

	// ToText gives the subject as a string, or encoded where an argument names base64 or hex.
	ToText
	// SameText changes nothing that matters, as trimming and case folding do.
	SameText
	Substring
	// TrimStart removes its argument from the beginning.
	TrimStart
	// Replace replaces once, unless given a global pattern.
	Replace
	ReplaceAll
	// Split splits at its argument, or at white space. ShellSplit honours quotes.
	Split
	ShellSplit
	// ShellQuote quotes a string, or each element of a list, as a POSIX word.
	ShellQuote
	// Recode gives text of the characters that the pattern in Text matches.
	Recode
	// Check is true only where the subject matches the pattern in Text; CheckNot is false only there.
	Check
	CheckNot
	// Parse returns only where the subject matches the pattern in Text.
	Parse
	// Test and Match apply the subject, a pattern, to the argument, or the argument to the subject.
	// Text is "^" or "^$" where the call anchors the pattern.
	Test
	Match
	StartsWith
	PathJoin
	PathResolve
	// ParseURL returns only where the subject is an absolute URL.
	ParseURL
	// Printf fills the % verbs of the subject. With Text "tuple" one list may hold the operands.
	Printf
	// WriteFormatted adds to the subject, a list of pieces, what Printf gives for the arguments.
	WriteFormatted
	// FillBraces fills the {} fields of the subject.
	FillBraces
	// ContainsAny tests the subject for the characters of the argument.
	ContainsAny

	// Lists, and text where that makes sense.

	// NewList gives the subject's elements, through a function if one follows.
	NewList
	// ListOf gives its arguments.
	ListOf
	Push
	Unshift
	Extend
	Splice
	Shift
	AnyItem
	Append
	Slice
	Join
	Contains
	IndexOf
	ForEach
	Map
	FlatMap
	Filter
	Find
	Some
	Every
	Reduce

	// Objects and maps.

	NewMap
	// Copy gives a shallow copy of a list or an object.
	Copy
	Keys
	Values
	Entries
	FromEntries
	// GetKey takes a key and an optional default; SetKey a key and a value, which with Text is only a default.
	GetKey
	SetKey
	// Merge copies its arguments' properties to the subject.
	Merge
	DefineProperty
	// DefineGetters takes an object of functions, and makes each a getter of the subject.
	DefineGetters
	// Inherit makes the argument's properties show through the subject.
	Inherit
	// Derive gives a new object that inherits from the subject.
	Derive

	// BuiltinCount is one past the last Builtin.
	BuiltinCount
)

// Modifies reports whether the call stores its arguments in its subject.
func (m Model) Modifies() bool {
	switch m.Builtin {
	case Push, Unshift, Extend, Splice, SetKey, Merge, WriteFormatted:
		return true
	default:
		return false
	}
}

// TakesNamed reports whether the call's named arguments are accounted for. Those of others may end up in the result.
func (m Model) TakesNamed() bool {
	switch m.Builtin {
	case FillBraces, NewMap, Merge, Copy, CallWith, Bind, BuildSchema, Opaque, GivesNumber, GivesBool, Exit, Assert, DescribeTool, ValidateJSON:
		return true
	default:
		return false
	}
}
