package rules

import (
	"cmp"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// Advice gives one sentence on how to mend a finding. It holds no line of code, since only an edit
// that was checked may be shown as code. injection is zero for a finding without a flow.
func Advice(id string, language source.Language, injection command.Injection) string {
	rule, _ := ByID(id)
	return rule.advice(situation{vocabularies[language], injection})
}

// situation is what advice depends on.
type situation struct {
	vocabulary
	command.Injection
}

// vocabulary names one language's remedies.
type vocabulary struct{ noShell, guard, timeout string }

var vocabularies = map[source.Language]vocabulary{
	source.JavaScript: {"`execFile`", "`guardExec` from mcp-shellguard", "the `timeout` option"},
	source.Python:     {"`subprocess.run` with a list", "", "the `timeout` argument"},
	source.Go:         {"`exec.CommandContext` with no `sh -c`", "the `guard` package", "`exec.CommandContext` and a deadline"},
}

func (s situation) orGuard() string {
	if s.guard == "" {
		return ""
	}
	return ", or use " + s.guard
}

func always(sentence string) func(situation) string {
	return func(situation) string { return sentence }
}

func avoidTheShell(s situation) string {
	return "Start a fixed program with a list of arguments and no shell, as " + s.noShell + " does" + s.orGuard() + "."
}

func fixTheProgram(s situation) string {
	return "Look the program up in a fixed table" + s.orGuard() + "."
}

var fixTheCode = always("Keep the code fixed, and hand it the input as data: an argument, a variable or JSON on stdin.")

func stopOptions(s situation) string {
	return "Refuse a value that begins with `-`, or end the options of " + cmp.Or(code(s.Program), "the program") + " before it."
}
