package model

// Semantics is where languages differ in what the same IR means.
type Semantics struct {
	// Initializer is the method that sets up a new instance of a class without a Constructor.
	Initializer string
	// Finishers are the methods that run once an instance's members are filled in.
	Finishers []string
	// Enterers are the methods that give what a context manager yields.
	Enterers []string
	// Invoker is the method that calling an instance runs.
	Invoker string
	Hooks   Hooks
	// DefaultExport is the property that stands for a whole module which lacks it.
	DefaultExport string
	// Length is the property that holds a size, FunctionName a function's name, and EnumValue an enum's constant.
	Length, FunctionName, EnumValue string
	// Hidden lists the properties that a loop over an object doesn't see.
	Hidden []string
	// Receiver is the usual name of a method's first parameter. It is set where that takes the receiver.
	Receiver string
	// CallsConstruct is set where calling a class makes an instance.
	CallsConstruct bool
	// ClassesShowMethods is set where what a class declares for its instances is a property of the class too.
	ClassesShowMethods bool
	// NamesTypes is set where a type's name is a value, for which Schemas may have a rule.
	NamesTypes bool
	// IndexesTypes is set where indexing a type gives another, as list[int] does.
	IndexesTypes bool
	// ExportsImports is set where each name that a module imports is among its exports.
	ExportsImports bool
	// MapsYieldKeys is set where a loop over a map sees keys, not pairs.
	MapsYieldKeys bool
	// EmptyIsFalse is set where an empty list or map fails a condition.
	EmptyIsFalse bool
	// LooseDollar is set where a regular expression's $ also matches before a final line break.
	LooseDollar bool
	// Generics is set where indexing a function or a class with a type gives the same one.
	Generics bool
	// PlusJoinsLists is set where the sum of lists is a list, and not a string.
	PlusJoinsLists bool
	// LettersAreNumbers is set where arithmetic on a string's element gives another character.
	LettersAreNumbers bool
	// PromotesFields is set where an instance shows the members of those embedded in it, which can't call its methods.
	PromotesFields bool
	// SlicesShare is set where a write to a slice of a list is one to the list.
	SlicesShare bool
	// IteratesFunctions is set where a loop over a function sees what that passes to its callback.
	IteratesFunctions bool
}

// Hook lists the methods by which an object of the program may take part in one operation.
type Hook []string

// Hooks names the methods that the language calls without the source saying so.
type Hooks struct {
	// Text gives the object as a string, and Serialise what stands for it in JSON. Deserialise is given JSON.
	Text, Serialise, Deserialise Hook
	// GetMissing is given the name of a property that the object lacks, and SetAny that of each which is assigned.
	// GetItem and SetItem are for keys in brackets.
	GetMissing, SetAny, GetItem, SetItem Hook
	// DescribeGet and DescribeSet are those of an object that a class holds as a property of its instances.
	DescribeGet, DescribeSet Hook
	// Iterate gives an iterator, and Next an element of that: as its property NextValue, if that is set.
	Iterate, Next Hook
	NextValue     string
	// Allocate makes the instance that Initializer sets up. Exit ends a context. Then is given a callback by
	// whoever waits for the object, and Write what a library writes to it.
	Allocate, Exit, Then, Write Hook
	// Await gives a generator, whose result is that of waiting for the object.
	Await Hook
	// Add and Contains are for the IR's operators, and Operators for the functions that stand for others, by path.
	Add, Contains Overload
	Operators     map[string]Overload
}

// Overload is the methods of an operator's left operand, and those of its right one. Each is given the other.
type Overload struct{ Left, Right Hook }
