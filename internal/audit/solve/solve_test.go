package solve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/solve/solvetest"
)

func tool(name, body string) string {
	return fmt.Sprintf("@mcp.tool()\ndef %s(text: str):\n    %s\n", name, body)
}

func TestARootRunsAgainOnlyForWhatItRead(t *testing.T) {
	const state = "used, other = {}, {}\n"
	reader := tool("run", `os.system(text + used["line"])`)
	for written, want := range map[string]int{"other": 1, "used": 2} {
		if got := solvetest.Run(t, state+reader+tool("store", written+`["line"] = text`), nil).Runs; got != want {
			t.Errorf("with a write to %s the sink ran %d times, want %d", written, got, want)
		}
	}
}

func TestSharedStateReachesItsFixpoint(t *testing.T) {
	program := "s = {}\n" + tool("run", `os.system(s["k6"])`)
	for i := 6; i > 0; i-- {
		program += tool(fmt.Sprint("move", i), fmt.Sprintf(`s["k%d"] = s["k%d"]`, i, i-1))
	}
	program += tool("store", `s["k0"] = text`)
	if got := solvetest.Run(t, program, nil); !slices.Equal(got.Inputs, []string{"store/text"}) {
		t.Errorf("got %+v", got)
	}
	starved := solvetest.Run(t, program, func(b *interp.Budgets) { b.RerunSteps, b.ThoroughSteps = 0, 0 })
	if starved.Inputs != nil || !strings.Contains(fmt.Sprint(starved.Doubts), "shared state") {
		t.Errorf("with no budget for it, got %+v", starved)
	}
}

func TestOnlyUncalledExportsAreProbed(t *testing.T) {
	const helper = "def show(path):\n    os.system('cat ' + path)\n"
	if got := solvetest.Run(t, helper, nil); !slices.Equal(got.Doubts, []string{"show() is exported, and never seen called"}) {
		t.Errorf("uncalled: %+v", got)
	}
	if got := solvetest.Run(t, helper+tool("motd", "show('/etc/motd')"), nil); got.Doubts != nil || got.Inputs != nil || got.Runs == 0 {
		t.Errorf("called with a constant: %+v", got)
	}
}

func TestStateThatIsAssignedNoInputNeedsNoSettling(t *testing.T) {
	program := "found = None\ndef find():\n    global found\n    found = found or os.environ['TOOL']\n    return found\n" + tool("run", "os.system(find())")
	if got := solvetest.Run(t, program, func(b *interp.Budgets) { b.RerunSteps = 0 }); got.Doubts != nil || got.Runs == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestTooManyHandlersAreALimit(t *testing.T) {
	got := solvetest.Run(t, tool("a", "pass")+tool("b", "pass"), func(b *interp.Budgets) { b.Handlers = 1 })
	if got.Handlers != 1 || len(got.Exceeded) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestACallWhoseCallersWereNotTriedIsNotClear(t *testing.T) {
	program := "def shown(path):\n    yield os.system('cat ' + path)\ndef exported(path):\n    yield list(shown(path))\n" + tool("motd", "list(shown('/etc/motd'))")
	if got := solvetest.Run(t, program, func(b *interp.Budgets) { b.ThoroughSteps = 0 }); !strings.Contains(fmt.Sprint(got.Doubts), "callers") {
		t.Errorf("got %+v", got)
	}
}
