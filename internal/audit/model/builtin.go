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
	// GivesInput gives what Input describes.
	GivesInput
	// ReadRequest gives the body of the subject, a request, as its result and to its callbacks.
	ReadRequest
	GivesNumber
	GivesBool
	// ToNumber gives a number, which is NaN unless the whole subject is one.
	ToNumber
	Length
	// GivesPath gives the external value that Path names.
	GivesPath
	// Truthy tests the subject as a condition does.
	Truthy
	// Unread is a function of which nothing is known, below a path whose row doesn't apply to it.
	Unread
	// Exit never returns; Assert does only where the subject is true.
	Exit
	Assert
	// Require imports the module that the subject names.
	Require
	// NewSymbol gives a unique token, and SharedSymbol the same one for the same name.
	NewSymbol
	SharedSymbol
	NewRegexp
	// Lookup asks a dependency container for an instance.
	Lookup
	// Decode and Encode are JSON's. Repr is Encode with single quotes.
	Decode
	Encode
	Repr
	// BuildSchema applies the entry of Library.Schemas for the path's last name.
	BuildSchema

	// EnforceSchemas turns on the validation that is off by default.
	EnforceSchemas
	// Validate enforces the subject, a class or a schema, on the argument. Conform does so only for input that has no type yet.
	Validate
	Conform
	// TestSchema tests the argument against the subject, a schema. TryParse gives {success} and what passed.
	TestSchema
	TryParse
	// TestJSON tests the argument against the subject, a JSON Schema. AssertJSON returns only on a match,
	// and CompileJSON gives the test as a function.
	TestJSON
	AssertJSON
	CompileJSON
	// DeclareEntry adds the subject, or each of its elements, to the entries of Library.Guard, and gives Path.
	DeclareEntry
	// DecodeInto fills the argument, by its type, from the subject, and gives its new value.
	DecodeInto
	// DescribeTool gives an object with the subject as its "Name", and the shapes that follow as its "Schema".
	DescribeTool
	// Argument reads the argument that it names from the subject, a request.
	Argument
	// NewError gives a value that is true, and whose text holds the arguments.
	NewError
	// MayRepeatInput gives the subject, an error, whose text may hold the input of a call that failed.
	MayRepeatInput
	// Recover gives what has been thrown, or null.
	Recover
	// IsInstance tests the subject's type.
	IsInstance
	// Either is the | operator, of numbers, maps or types.
	Either
	// Enter gives what a context manager yields, by one of Library.Enterers.
	Enter
	// Leave tells the subject, a context manager, of the argument, an error or null. It is true if that is swallowed.
	Leave
	// Super gives what the subject, an instance, inherits beyond the argument, a class.
	Super
	// GetFor takes a name and a receiver, and reads that property of the subject as the receiver's.
	GetFor
	// LaterResult gives a result other than the first of the subject, a call's. One that isn't known may hold its input.
	LaterResult
	// StoreThrough stores the argument where the subject points, and gives the pointer's new value.
	StoreThrough
	// Own gives the subject, which may be an object of the program though other code gave it.
	Own
	// Wrap gives an object of code that isn't read, which may store in the subject what it is given.
	Wrap
	// Keep puts a value in the subject, for Kept to give. A function that follows is called meanwhile.
	// Enqueue adds to what is there.
	Keep
	Enqueue
	Kept

	// Functions.

	// Wraps gives a decorator that lends its function the subject's name and parameters.
	Wraps
	// Bind and CallWith take a receiver, then arguments. Partial and Invoke take only arguments.
	Bind
	CallWith
	Partial
	Invoke
	ApplyWith
	NewPromise
	Then
	// Catch gives the subject, or the argument, which a handler of its failure gave.
	Catch
	// Listen takes the name of an event and a function, which Emit calls with what follows the name.
	Listen
	Emit
	// Once gives a function that runs the subject on its first call. OnceModule passes it
	// CommonJS's exports and module, and gives what was exported.
	Once
	OnceModule
	// RunLast calls its last argument on the subject, as the helpers for async functions do.
	// For RunSteps that is a state machine.
	RunLast
	RunSteps
	// Decorate takes a list of decorators, a class or prototype, and optionally a method's name.
	Decorate

	// Text.

	// ToText gives the subject as a string, or encoded where an argument names base64 or hex.
	ToText
	// BuiltText is ToText, but gives a list of pieces as they were written.
	BuiltText
	// SameText changes nothing that matters. Pad also adds the characters of its arguments.
	SameText
	Pad
	Lower
	Upper
	// Trim removes white space from both ends, or else is TrimStart. TrimEnd leaves the beginning.
	Trim
	TrimEnd
	Substring
	// TrimStart removes the characters of its argument from the beginning.
	TrimStart
	// Replace replaces once, unless given a global pattern.
	Replace
	ReplaceAll
	// Substitute and SubstituteAll take a string to find for a regular expression, and write a group as \1.
	Substitute
	SubstituteAll
	// Split splits at its argument, or at white space. ShellSplit honours quotes.
	Split
	ShellSplit
	// ShellQuote quotes a string, or each element of a list, as a POSIX word.
	ShellQuote
	// Recode gives text that Result matches. Unescape gives any text, whatever was checked of the subject.
	Recode
	Unescape
	// Check is true only where the subject matches Pattern; CheckNot is false only there.
	Check
	CheckNot
	// Parse returns only where the subject matches Pattern. It gives the subject, or with Result what Recode would.
	Parse
	// Test and Match apply the subject, a pattern, to the argument, or the argument to the subject.
	Test
	Match
	// LastMatch gives any group of what the running function has matched.
	LastMatch
	StartsWith
	PathJoin
	PathResolve
	// ParseURL returns only where the subject is an absolute URL.
	ParseURL
	// Printf fills the % verbs of the subject. For PrintfTuple one list may hold the operands.
	Printf
	PrintfTuple
	// WriteFormatted adds to the subject, a list of pieces, what Printf gives for the arguments.
	WriteFormatted
	// FillBraces fills the {} fields of the subject.
	FillBraces
	// ContainsAny tests the subject for the characters of the argument.
	ContainsAny
	// FromCodes gives the text of a character's number, or of a list of those or of pieces.
	FromCodes

	// Lists, and text where that makes sense.

	// NewList gives the subject's elements, through a function if one follows.
	NewList
	// ListOf gives its arguments.
	ListOf
	// NewSet is NewList for elements that have no index: each is its own key.
	NewSet
	// Times gives the subject any number of times, or else the product of two numbers.
	Times
	// Add is Push, and gives the subject.
	Push
	Add
	Unshift
	Extend
	// Splice takes a position, a count to remove and elements. Insert takes no count.
	Splice
	Insert
	Shift
	Pop
	// Remove takes a position or a key, and RemoveValue an element.
	Remove
	RemoveValue
	// Fill puts the argument, and CopyInto its elements, in place of any of the subject's.
	Fill
	CopyInto
	// Reverse and Sort change the subject. Reversed and Sorted give a new list.
	Reverse
	Sort
	Reversed
	Sorted
	// Difference and Intersection are those of sets, or else of numbers.
	Difference
	Intersection
	// AnyItem gives an element, or the one that a position or a key picks.
	AnyItem
	// Next gives an iterator's element, or the argument. Resume sends the argument to a generator.
	Next
	Resume
	// Append flattens the lists among its arguments, and AppendItems doesn't.
	Append
	AppendItems
	Slice
	// Join takes a separator. JoinBy has that as its subject, and takes the list.
	Join
	JoinBy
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
	// Copy gives a shallow copy of a list or an object, with the entries of the option that Property names.
	Copy
	// CopyValue copies only a list, an object or input; with an argument, only an instance of that class.
	CopyValue
	DeepCopy
	Keys
	Values
	Entries
	FromEntries
	// GetKey takes a key and an optional default; SetKey a key and a value, which for SetDefault is only a default.
	GetKey
	SetKey
	SetDefault
	// Merge copies its arguments' properties to the subject.
	Merge
	DefineProperty
	// DefineGetters takes an object of functions, and makes each a getter of the subject.
	DefineGetters
	// Inherit makes the argument's properties show through the subject.
	Inherit
	// Derive gives a new object that inherits from the subject.
	Derive

	// Files and databases.

	// WriteFile adds the argument to the file whose path or handle is the subject. ReadFile gives what that holds.
	WriteFile
	ReadFile
	// CopyFile adds what it holds to the file at the argument, and may give that.
	CopyFile
	// CreateFile gives a handle to write to. OpenFile does where the argument is a mode for that, and else is ReadFile.
	CreateFile
	OpenFile
	// TempName gives an absolute path that holds its arguments, or a handle with that as its Property.
	// With the Property "1" it gives a pair of both.
	TempName
	// Query stores its arguments in the package at Path, unless one is a SELECT. Fetch gives what was stored there.
	Query
	Fetch

	// BuiltinCount is one past the last Builtin.
	BuiltinCount
)

// Modifies reports whether the call stores its arguments in its subject.
func (m Model) Modifies() bool {
	switch m.Builtin {
	case Push, Add, Fill, CopyInto, Unshift, Extend, Splice, Insert, SetKey, SetDefault, Merge, WriteFormatted:
		return true
	default:
		return false
	}
}

// TakesNamed reports whether the call's named arguments are accounted for. Those of others may end up in the result.
func (m Model) TakesNamed() bool {
	switch m.Builtin {
	case NewError, Sort, Sorted, FillBraces, NewMap, Merge, Copy, CallWith, Bind, Partial, Invoke, FromEntries, GivesInput, WriteFile, ReadFile, CopyFile, CreateFile, OpenFile, TempName, Query, Fetch, DeclareEntry, BuildSchema, Opaque, GivesNumber, GivesBool, Exit, Assert, DescribeTool, TestJSON, AssertJSON:
		return true
	default:
		return false
	}
}
