// Package ir is the language that every front end lowers to and the flow engine runs.
//
// Everything is an expression. A front end desugars destructuring, switches, format strings,
// decorators and await, and resolves each name to a Var or a Global.
package ir

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

// MaxNesting is the deepest tree that a front end may lower: the engine recurses over it.
const MaxNesting = 10_000

// CasesPerLevel is how many cases of a switch count as one level of nesting.
const CasesPerLevel = 4

// Pos is a position that its module can locate.
type Pos int32

// Place is a position in a file as the user wrote it.
type Place struct {
	Path string
	// Offset counts bytes of the decoded text.
	Offset int
}

// Module is one unit of import: a file, or a Go package.
type Module struct {
	Path string
	Body *Func
	// Mutated names the properties that are assigned after their object was set up.
	// The engine doesn't take their first value for their only one.
	Mutated []string
	Locate  func(Pos) Place
	// InDependency, if set, reports whether a bundler copied the code at a position from a dependency.
	InDependency func(Pos) bool
}

// Site is a position in a module.
type Site struct {
	Module *Module
	Pos    Pos
}

// Place locates s.
func (s Site) Place() Place { return s.Module.Locate(s.Pos) }

// Node is one of the pointer types below. A nil Node is the undefined value.
type Node interface{ node() }

// ConstKind is the type of a constant.
type ConstKind uint8

// The kinds of constant.
const (
	String ConstKind = iota
	Number
	Bool
	Null
	// Symbol is a unique token.
	Symbol
	// Regexp has its flags, a slash and its pattern as Text.
	Regexp
)

// Const is a constant. Text is the value as it would appear in a string.
type Const struct {
	Kind ConstKind
	Text string
}

// Constants that every language has.
var (
	True      = &Const{Bool, "true"}
	False     = &Const{Bool, "false"}
	Nil       = &Const{Null, "null"}
	Undefined = &Const{Null, "undefined"}
)

// Str returns a string constant.
func Str(text string) *Const { return &Const{String, text} }

// Scope holds the variables of one call or one turn of a loop.
type Scope struct{ Vars []*Var }

// Declare adds a variable to s.
func (s *Scope) Declare(name string) *Var {
	v := &Var{Name: name, Scope: s, Slot: int32(len(s.Vars))}
	s.Vars = append(s.Vars, v)
	return v
}

// Var is a variable, and as a Node its value.
type Var struct {
	Name  string
	Scope *Scope
	Slot  int32
	// Captured is set where an inner function uses it, Volatile where one assigns it.
	Captured, Volatile bool
}

// Func is a function, and as a Node its closure.
type Func struct {
	Name   string
	Pos    Pos
	Module *Module
	Scope  *Scope
	Params []Param
	// Each of these is optional: the receiver, the further positional arguments,
	// the further named arguments, and all positional arguments.
	This, Rest, Keywords, Arguments *Var
	Body                            Node
	// Exported is set where code that we don't see may call it.
	Exported bool
	// Local is set for a named function that only its own module can call.
	Local bool
	// Async is set where a call that isn't waited for can't stop its caller.
	Async bool
	// Generator is set where a call gives the list of what is yielded, and Swallows where it may then
	// catch an error that is thrown into it, and go on.
	Generator, Swallows bool
	// Presumed, if set, is the handler that its code gives it away as, where nothing is seen to register it.
	Presumed *model.Handler
	// Binding is what it gets as a method, in a language that passes the receiver as the first argument.
	Binding Binding
}

// Binding is a kind of method.
type Binding uint8

// The kinds of method.
const (
	InstanceMethod Binding = iota
	ClassMethod
	StaticMethod
)

// Param is a parameter.
type Param struct {
	Var *Var
	// Type is what a framework enforces. It is evaluated outside the function.
	Default, Type Node
	KeywordOnly   bool
}

// Field is one entry of an object, a class or a call's named arguments.
type Field struct {
	// Key is nil where all of Value's entries are spread.
	Key, Value Node
	Getter     bool
}

type (
	// Unknown is a value about which nothing is known.
	Unknown struct{}

	// Global is a name from outside the program, as a dotted path.
	Global struct{ Path string }

	// Import is what a module exports.
	Import struct{ Specifier string }

	// Self is the running module's record. Its property "exports" is what importers get.
	Self struct{}

	// Export makes a variable a live property of the module's exports.
	Export struct {
		Name string
		Var  *Var
	}

	// Assign stores in a variable and gives the value.
	Assign struct {
		Var   *Var
		Value Node
	}

	// Get reads a property or an element.
	Get struct {
		Object, Key Node
		// Indexed is set where the source uses brackets.
		Indexed bool
	}

	// Set writes a property or an element and gives the value.
	Set struct {
		Object, Key, Value Node
		// Indexed is set where the source uses brackets.
		Indexed bool
	}

	// Call calls a function. A Callee that is a Get makes it a method call.
	Call struct {
		Callee Node
		// This overrides the receiver, as a call of a base class's method does.
		This  Node
		Args  []Node
		Named []Field
		Pos   Pos
		New   bool
		// Awaited is set where the caller waits for the result: a hint that the callee does I/O.
		Awaited bool
		// Background is set where the callee runs beside its caller, which it can't stop.
		Background bool
		// Tagged is set for a tagged template: the list of its strings, then its values.
		Tagged bool
	}

	// Spread stands for the elements of Value, in a List or a Call's Args.
	Spread struct{ Value Node }

	// List is a new list.
	List struct {
		Items []Node
		Pos   Pos
		// Results is set for the several results of a function.
		Results bool
	}

	// Object is a new object.
	Object struct {
		Fields []Field
		// Class optionally gives it methods. Keys that are numbers then stand for its members in order.
		Class Node
		Pos   Pos
		// Map is set where the keys are data, and hide no method.
		Map bool
	}

	// Class is a new class. Its methods live in its property "prototype".
	Class struct {
		Name  string
		Bases []Node
		// Constructor is nil where the library's Initializer method does that job.
		Constructor *Func
		Methods     []Field
		// Members are the declared data fields, with the types that a framework enforces.
		Members []Member
		// Underlying is set for a named type whose values are those of another.
		Underlying Node
	}

	// Concat joins its parts as strings.
	Concat struct {
		Parts []Node
		Pos   Pos
		// Plus is set for the + operator, which also adds numbers and joins lists.
		Plus bool
		// InPlace is set where a list that is its first part grows, and is not copied.
		InPlace bool
	}

	// Operator applies Op to X, and Y where it takes two.
	Operator struct {
		Op   Op
		X, Y Node
	}

	// Block runs its nodes in order and gives the last value.
	Block struct {
		Nodes []Node
		// Shared is set where more than one node leads to it.
		Shared bool
	}

	// If gives the value of the branch taken.
	If struct{ Cond, Then, Else Node }

	// Loop runs Body any number of times, each in a fresh Scope. With Over, it runs once
	// for each element, which Item holds.
	Loop struct {
		Scope *Scope
		Item  *Var
		Over  Node
		Body  Node
	}

	// Label runs Body, which a Break may leave.
	Label struct{ Body Node }

	// Break leaves a Label. To continue a loop is to leave a Label around its body.
	Break struct{ Label *Label }

	// Try runs Catch, if there is one, where Body may have failed.
	Try struct {
		Body, Catch, Finally Node
		// Caught, if set, holds what was thrown.
		Caught *Var
	}

	// Return leaves the function.
	Return struct{ Value Node }

	// Yield adds to a generator's list. Value may be a Spread.
	Yield struct{ Value Node }

	// Throw ends the path, and hands Value to the next Try.
	Throw struct{ Value Node }
)

// Member is a data field that a class declares.
type Member struct {
	Name string
	// Wire is its name in JSON, where that differs.
	Wire          string
	Type, Default Node
	// Zero, if set, is its value where a literal leaves it out.
	Zero Node
	// Embedded is set where its fields and methods show through the instance.
	Embedded bool
}

// The properties that hold what a module exports, and the methods of a class.
const (
	ExportsKey = "exports"
	Prototype  = "prototype"
)

// SetterOf gives the key under which the setter of a property is stored.
func SetterOf(name string) string { return SetterPrefix + name }

// SetterPrefix begins the key of a setter.
const SetterPrefix = "\x00set "

// Op is an operator.
type Op uint8

// The operators.
const (
	Not Op = iota
	And
	Or
	// Coalesce gives Y where X is null, OrDefault where X is undefined.
	Coalesce
	OrDefault
	Equal
	Less
	Greater
	// In asks whether Y holds X.
	In
	// TypeOf gives "string", "number", "boolean", "undefined", "function" or "object".
	TypeOf
	// Arithmetic gives some number, Compare some boolean.
	Arithmetic
	Compare
	// Result picks result Y of a call X that has several.
	Result
	// Address gives a pointer to X, a Var or a Get. An object stands for the pointers to it.
	Address
	Dereference
)

func (*Const) node()    {}
func (*Var) node()      {}
func (*Func) node()     {}
func (*Unknown) node()  {}
func (*Global) node()   {}
func (*Import) node()   {}
func (*Self) node()     {}
func (*Export) node()   {}
func (*Assign) node()   {}
func (*Get) node()      {}
func (*Set) node()      {}
func (*Call) node()     {}
func (*Spread) node()   {}
func (*List) node()     {}
func (*Object) node()   {}
func (*Class) node()    {}
func (*Concat) node()   {}
func (*Operator) node() {}
func (*Block) node()    {}
func (*If) node()       {}
func (*Loop) node()     {}
func (*Label) node()    {}
func (*Break) node()    {}
func (*Try) node()      {}
func (*Return) node()   {}
func (*Yield) node()    {}
func (*Throw) node()    {}
