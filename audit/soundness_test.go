package audit

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/internal/audit/solve"
)

var shrinkings = flag.Int("shrinkings", 2, "how many sets of smaller budgets each case is scanned with")

func TestSmallerBudgetsNeverClearACall(t *testing.T) {
	defer func() { budgets = solve.DefaultBudgets }()
	projects, undecided := caseProjects(t), 0
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		budgets = solve.DefaultBudgets
		want := itemsByLine(projects[name].scan(t))
		// Each case has its own seed, so that a new one changes no other's budgets.
		random := rand.New(rand.NewPCG(1, uint64(crc32.ChecksumIEEE([]byte(name)))))
		for range *shrinkings {
			// The cases' functions are nearly all trivial, and would never be skipped.
			budgets = solve.DefaultBudgets
			budgets.TrivialSteps = 0
			for fields, left := reflect.ValueOf(&budgets).Elem(), 1+random.IntN(4); left > 0; left-- {
				field := fields.Field(random.IntN(fields.NumField()))
				field.SetInt(1 + field.Int()>>random.IntN(24))
			}
			report := projects[name].scan(t)
			got := itemsByLine(report)
			for line, items := range want {
				// A scan that ends in an error makes no claim.
				if items["reached"] && !holds("seen", got[line]) && len(report.Errors) == 0 {
					t.Errorf("%s: %s is clear with the budgets %+v", name, line, budgets)
				}
				if items["reached"] && got[line]["undecided"] {
					undecided++
				}
			}
		}
	}
	if undecided == 0 {
		t.Error("no budget was small enough to matter")
	}
}

// sharedStateTools are the bodies of tools, in which A and B are two of the server's shared objects and RUN is a call.
var sharedStateTools = []string{
	"A.value = text;",
	"A.value = 'fixed';",
	"A.value = B.value;",
	"A.items.push(B.value);",
	"A.value = B.items[0];",
	"A.next = B;",
	"A.value = B.next.value;",
	"A.later = () => B.value;",
	"A.value = B.later();",
	"if (/^\\w+$/.test(text)) A.value = text;",
	"const old = A.value; A.value = text; await pause(); A.value = old;",
	"RUN(`ls ./${A.value}`);",
	"RUN(`ls ./${A.items.join()}`);",
	"RUN(`ls ./${quoted(A.value)}`);",
	"RUN(`ls ./${text}`);",
}

// arranged spreads the units over files, in an order.
func arranged(t *rapid.T, units []string) project {
	const head = "import { execSync } from 'node:child_process';\nimport { server, s0, s1, s2, quoted, pause } from './shared.js';\n"
	p := project{"shared.js": "import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';\n" +
		"const state = () => ({ value: '', items: [] });\n" +
		"export const server = new McpServer({}), s0 = state(), s1 = state(), s2 = state(), pause = () => fetch('/');\n" +
		"export const quoted = (x) => \"'\" + x.replaceAll(\"'\", \"'\\\\''\") + \"'\";\n"}
	for _, unit := range rapid.Permutation(units).Draw(t, "order") {
		file := rapid.SampledFrom([]string{"a.js", "m.js", "z.js"}).Draw(t, "file")
		if p[file] == "" {
			p[file] = head
		}
		p[file] += unit + "\n"
	}
	return p
}

func TestOrderChangesNoVerdict(t *testing.T) {
	seeded(t)
	reached := 0
	rapid.Check(t, func(r *rapid.T) {
		var units []string
		for i := range rapid.IntRange(4, 12).Draw(r, "tools") {
			state := func() string { return fmt.Sprint("s", rapid.IntRange(0, 2).Draw(r, "state")) }
			body := strings.NewReplacer("A.", state()+".", "B", state(), "RUN", "execSync").Replace(rapid.SampledFrom(sharedStateTools).Draw(r, "body"))
			units = append(units, fmt.Sprintf("server.tool('t%d', {}, (args) => t%[1]d(args.text)); async function t%[1]d(text) { %s }", i, body))
		}
		verdicts := func(p project) map[string]Verdict {
			byUnit := map[string]Verdict{}
			for _, finding := range p.scan(t).Findings {
				byUnit[strings.Split(p[finding.File], "\n")[finding.Line-1]] = finding.Verdict
				reached += len(finding.Flows)
			}
			return byUnit
		}
		if diff := cmp.Diff(verdicts(arranged(r, units)), verdicts(arranged(r, units))); diff != "" {
			r.Fatal(diff)
		}
	})
	if reached == 0 {
		t.Error("no server had a flow")
	}
}
