package solve

import "github.com/mcp-shellguard/shellguard/internal/audit/interp"

// DefaultBudgets are those of a scan.
var DefaultBudgets = interp.Budgets{
	Steps: 30_000_000, CallDepth: 256, ImportDepth: 2_000, LoopDepth: 8, Handlers: 20_000,
	TrivialSteps: 100, InputSteps: 20_000, ToolSteps: 100_000, PackageSteps: 2_000_000, Signatures: 16,
	PlainSteps: 600, CodeSteps: 20_000, UsefulRuns: 2_048, IrrelevantSteps: 3_000, SearchSteps: 300_000,
	Recursion: 8, Candidates: 12, GuessSteps: 30_000,
	RerunSteps: 30_000, ThoroughSteps: 600_000,
	LoopTurns: 64, LoopSteps: 20_000,
}
