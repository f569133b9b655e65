package domain

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// Summary is what is known of one function, over all its closures.
type Summary struct {
	ID int
	// Sample is a closure for the sweep.
	Sample       *Function
	SampleIsDead bool
	// Load is set for a bundled module, which only that may run.
	Load *Native

	// Called is set once the program, tests aside, is seen to call it; SawInput once a handler gives it input.
	Called, SawInput bool
	// IsMethod is set once it is known by the name of a property, and IsHandler once it is registered as one.
	IsMethod, IsHandler bool
	// Registers is set where it has registered a handler.
	Registers bool
	// ReachesSink covers its callees; OwnSink is for its own body.
	ReachesSink, OwnSink bool
	// ReadsState is set where it gave an object, having read shared state that may change.
	ReadsState bool
	// Skipped is set once a call of it wasn't followed. Deferred then stands for such calls.
	Skipped  bool
	Deferred *Deferred

	Effort
}

// Effort is what a function's runs have cost.
type Effort struct {
	Runs, LastCost int
	LastResult     Value
	// FirstRoot is the first handler that ran it, which does so again when shared state grows.
	FirstRoot *Function
	// Started is when the outermost of its active runs did. Recursions holds the signatures of the inner ones.
	Active, Started int
	Recursions      map[uint64]bool

	// These are for its runs without input. Classes lists those whose instances it was given past its budget.
	Spent, UsefulRuns int
	Classes           []*Summary

	// These are for its runs with input. The flags say what it was seen to do with it.
	InputRuns, InputSpent     int
	Checks, Stores, FeedsSink bool
	// Sanitises is set for a small function that checks or quotes input. To skip it would be a false alarm.
	Sanitises bool
	Uses      map[uint64]bool

	// These restart with each tool.
	Turn                Turn
	TurnRuns, TurnSpent int
	Results             map[uint64]Result
	Shapes              map[uint64]bool

	// Trusted holds the uses of it that a suspicious run saw read no state that may change.
	Trusted map[uint64]bool
}

// Result is what a call gave, with the signature that it had then.
type Result struct {
	Value     Value
	Signature uint64
}

// Turn identifies one tool's part of one root's run.
type Turn struct {
	Root int32
	Tool Value
}

// Deferred is one call that covers all the calls of a function that weren't followed. It runs as a root
// of its own, and what it finds makes their roots run again.
type Deferred struct {
	Callee Value
	// This, Args and Named cover the arguments. Of Args, the last covers all that follow it.
	This, Named Operand
	Args        []Operand
	// Site is the first such call.
	Site ir.Site
	// Covers holds what was added to it, by operand and kind.
	Covers map[[2]any]bool
	// Undecides is set where a call that may lead to a sink was skipped with input; Limit where that input was known.
	Undecides, Limit bool
	// Borrows is set where an operand is an object of a request that has ended.
	Borrows bool
	// Leaks holds a doubt if it may give input other than its arguments, and Modifies if it may store input in them.
	// Leads is true if its arguments may reach a sink.
	Leaks, Modifies, Leads Cell
}

// Operand covers what one argument has been.
type Operand struct {
	// Objects holds the functions and the shared objects, which are passed as they are.
	Objects Value
	// Input, if set, is what the input among the rest may be.
	Input *Constraint
}
