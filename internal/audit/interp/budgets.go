package interp

// Budgets bounds an analysis. Each counts steps or things, not time, so that a report is the same on every
// machine. A smaller one can make a call undecided, but never clear.
type Budgets struct {
	// Past these, the analysis is incomplete and says so.

	// Steps is for one module's body or one root.
	Steps int
	// CallDepth is the longest chain of calls that input is followed through, and ImportDepth that of imports.
	CallDepth, ImportDepth int
	// LoopDepth is how many nested loops around a sink may all be unsettled.
	LoopDepth int
	// Handlers is for one package.
	Handlers int

	// Past these, a call is deferred.

	// TrivialSteps is for a call that is always followed, since to skip it and guess at its result costs as much.
	TrivialSteps int
	// InputSteps is for a function's calls with input, anew for each tool, and shrinks to a quarter for each ToolSteps
	// that the tool has taken, and to half for each PackageSteps in all. After that it runs for Signatures more shapes of arguments.
	InputSteps, ToolSteps, PackageSteps, Signatures int
	// PlainSteps is for a function's calls without input, and CodeSteps for those that hand it code.
	// Runs that register a handler or reach a sink are free, up to UsefulRuns.
	PlainSteps, CodeSteps, UsefulRuns int
	// IrrelevantSteps is for one call without input, far from any sink or handler, with all that it calls.
	// Every call is taken for such a one once a root has looked for its next handler for SearchSteps.
	IrrelevantSteps, SearchSteps int
	// Recursion is how many runs of one function may be active.
	Recursion int
	// Candidates is how many methods of one name are all tried on a receiver that isn't known, each for GuessSteps.
	// Of more, those that lead to a sink are.
	Candidates, GuessSteps int

	// Past these, a call that depends on shared state is undecided.

	// RerunSteps is for running one root again, which it may always do once.
	RerunSteps int
	// ThoroughSteps is for all the roots that only such a call makes worth running.
	ThoroughSteps int

	// Past these, a loop is widened.

	// LoopTurns is for reaching one loop's fixpoint.
	LoopTurns int
	// LoopSteps is for a nest of loops since it last found something. It then takes its remaining elements as one.
	LoopSteps int
}

// MaxNesting caps the recursion that has no activation, such as that of schemas. Input below it stays unchecked.
const MaxNesting = 48
