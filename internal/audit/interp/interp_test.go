package interp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/solve/solvetest"
)

func tool(body string) string {
	return "@mcp.tool()\ndef t(text: str):\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n"
}

const (
	shifting  = "a = b = c = d = ''\nwhile os.getenv('MORE'):\n    os.system(d)\n    d = c; c = b; b = a; a = text"
	recursion = "def f(a, b, c):\n    os.system(c)\n    f('', a, b)\nf(text, '', '')"
	helpers   = "def inner(x): os.system(x)\ndef middle(x): inner(x)\ndef outer(x): middle(x)\n"
)

func TestInputArrives(t *testing.T) {
	for name, body := range map[string]string{
		"after four turns of a loop":       shifting,
		"after three levels of recursion":  recursion,
		"from a copy that is overwritten":  "kept = text\ntext = 'x'\nos.system(kept)",
		"as a thrown value":                "try:\n    raise ValueError(text)\nexcept ValueError as e:\n    os.system(e.args[0])",
		"in a finaliser":                   "line = ''\ntry:\n    line = text\n    return\nfinally:\n    os.system(line)",
		"out of an unknown object":         "import kit\nbox = kit.Box()\nbox.put(text)\nos.system(box.take())",
		"out of an unknown call's operand": "import kit\nout = []\nkit.fill(out, text)\nos.system(out[0])",
		"in an unknown call's callback":    "import kit\nkit.each(text, lambda word: os.system(word))",
	} {
		if got := solvetest.Run(t, tool(body), nil); !slices.Equal(got.Inputs, []string{"t/text"}) && (got.Doubts == nil || !strings.Contains(name, "operand")) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestInputStaysWhereItIs(t *testing.T) {
	for name, body := range map[string]string{
		"overwritten":      "line = text\nline = 'ls'\nos.system(line)",
		"on another path":  "if text:\n    line = text\n    return\nelse:\n    line = 'ls'\nos.system(line)",
		"in another field": "o = {'a': text, 'b': 'ls'}\nos.system(o['b'])",
		"in another call":  "def same(x): return x\nsame(text)\nos.system(same('ls'))",
	} {
		if got := solvetest.Run(t, tool(body), nil); got.Inputs != nil || got.Doubts != nil || got.Runs == 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestASpentBudgetLeavesADoubt(t *testing.T) {
	for _, test := range []struct {
		body, reason string
		change       func(*interp.Budgets)
	}{
		{shifting, "a loop hadn't settled", func(b *interp.Budgets) { b.LoopTurns = 1 }},
		{recursion, "a call of f() was past a limit", func(b *interp.Budgets) { b.Recursion = 2 }},
		{"outer(text)", "was past a limit", func(b *interp.Budgets) { b.TrivialSteps, b.ToolSteps = 0, 0 }},
	} {
		if got := solvetest.Run(t, helpers+tool(test.body), test.change); got.Inputs != nil || !strings.Contains(strings.Join(got.Doubts, "\n"), test.reason) {
			t.Errorf("want the doubt %q, got %+v", test.reason, got)
		}
	}
}
