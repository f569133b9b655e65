package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	jsHead = "const { exec } = require('child_process');\n"
	pyHead = "import os\nfrom mcp.server.fastmcp import FastMCP\nmcp = FastMCP()\n"
	goHead = "package p\nimport \"os/exec\"\nimport \"github.com/modelcontextprotocol/go-sdk/mcp\"\ntype In struct{ V string }\n"
	// deep overflows the stack of any parser that doesn't count.
	deep = 1_500_000
)

func jsTool(body string) string {
	return jsHead + "server.tool('t', {}, ({ v }) => {\n" + body + "\n});\n"
}

func pyTool(body string) string {
	return pyHead + "@mcp.tool()\ndef t(v: str):\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n"
}

func goTool(body string) string {
	return goHead + "func init() { mcp.AddTool(nil, &mcp.Tool{Name: \"t\"}, func(in In) {\nv := in.V\n" + body + "\n}) }\n"
}

func nest(open, inner, end string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

// numbered repeats format, in which %[1]d counts from 0 and %[2]d is one more.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.NewReplacer("%[1]d", fmt.Sprint(i), "%[2]d", fmt.Sprint(i+1)).Replace(format))
	}
	return text.String()
}

type outcome int

const (
	findsFlow outcome = iota
	namesLimit
	// eitherWay is a flow or a limit; justEnds needs neither.
	eitherWay
	justEnds
)

type extreme struct {
	name  string
	files func() project
	want  outcome
}

func one(name string, text func() string) func() project {
	return func() project { return project{name: text()} }
}

func extremes() []extreme {
	var all []extreme
	for _, shape := range [][3]string{
		{"(", "v", ")"}, {"[", "v", "]"}, {"{a:", "v", "}"}, {"f(", "v", ")"}, {"!", "v", ""}, {"- ", "v", ""}, {"a=>", "v", ""},
		{"a?b:", "v", ""}, {"a=", "v", ""}, {"`${", "v", "}`"}, {"", "v", ".a"}, {"", "v", "()"}, {"", "v", "||v"}, {"new ", "v", ""},
		{"typeof ", "v", ""}, {"2**", "v", ""}, {"function(){", "", "}"}, {"class extends ", "v", "{}"}, {"", "v", "[0]"}, {"", "v", "?.a"},
	} {
		for _, name := range []string{"a.js", "a.ts"} {
			all = append(all, extreme{name + " " + shape[0] + shape[2], one(name, func() string { return "x = " + nest(shape[0], shape[1], shape[2], deep) }), namesLimit})
		}
	}
	for name, text := range map[string]func() string{
		"if.ts":       func() string { return nest("if(a)", ";", "", deep) },
		"if.js":       func() string { return nest("if(a)", ";", "", deep) },
		"else.ts":     func() string { return nest("if(a){}\nelse ", ";", "", deep) },
		"lines.ts":    func() string { return nest("while(a)\n", ";", "", deep) },
		"blocks.ts":   func() string { return nest("{", "", "}", deep) },
		"labels.ts":   func() string { return numbered(deep, "a%[1]d:") + ";" },
		"types.ts":    func() string { return "let a: " + nest("A<B,", "C", ">", deep) },
		"tags.tsx":    func() string { return nest("<a>\n", "", "</a>", deep) },
		"hidden.ts":   func() string { return "x = /'/ + " + nest("(", "v", ")", deep) + " + /'/" },
		"pattern.js":  func() string { return "let " + nest("[", "a", "]", deep) + " = b" },
		"cases.js":    func() string { return "switch(a){" + numbered(100_000, "case %[1]d:f();") + "}" },
		"parens.py":   func() string { return nest("(", "v", ")", deep) },
		"not.py":      func() string { return nest("not ", "v", "", deep) },
		"chain.py":    func() string { return nest("", "v", ".a", deep) },
		"cases.py":    func() string { return "match a:\n" + numbered(100_000, " case %[1]d: f()\n") },
		"parens.go":   func() string { return "package p\nvar x = " + nest("(", "v", ")", deep) },
		"chain.go":    func() string { return "package p\nvar x = " + nest("", "v", ".a", deep) },
		"blocks.go":   func() string { return "package p\nfunc f()" + nest("{", "", "}", deep) },
		"handlers.js": func() string { return numbered(20_001, "server.tool('t%[1]d', {}, (a) => a);") },
		"huge.js":     func() string { return strings.Repeat(" ", 32<<20+1) },
	} {
		all = append(all, extreme{name, one(name, text), namesLimit})
	}
	const line = 32<<20 - 200
	for name, text := range map[string]func() string{
		"string.js": func() string { return "x='" + strings.Repeat("a", line) + "';" + jsTool("exec(v)") },
		"string.ts": func() string { return "x='" + strings.Repeat("a", line) + "';" + jsTool("exec(v)") },
		"string.py": func() string { return "x='" + strings.Repeat("a", line) + "'\n" + pyTool("os.system(v)") },
		"branches.js": func() string {
			return jsTool("let c = 'ls';" + numbered(10_000, "if (o.a%[1]d) c += ' -%[1]d';") + "exec(c + ' ' + v)")
		},
		"pushes.js": func() string {
			return jsTool("const a = [v];" + numbered(10_000, "if (o.a%[1]d) a.push('-%[1]d');") + "exec('ls ' + a.join(' '))")
		},
		"returns.js": func() string { return jsTool(numbered(10_000, "if (v === 'a%[1]d') return %[1]d;") + "exec(v)") },
		"switch.js": func() string {
			return jsTool("switch (v) {" + numbered(10_000, "case 'a%[1]d': c = %[1]d; break;") + "default: exec(v) }")
		},
		"branches.py": func() string {
			return pyTool("c = 'ls'\n" + numbered(10_000, "if o.a%[1]d: c += ' -%[1]d'\n") + "os.system(c + ' ' + v)")
		},
		"branches.go": func() string {
			return goTool("c := \"ls\"\n" + numbered(10_000, "if o.A%[1]d { c += \" -%[1]d\" }\n") + `exec.Command("sh", "-c", c+" "+v)`)
		},
		"recursion.js": func() string {
			return jsTool("f(v)") + "function f(x) { f(x + 'a'); g([x]); exec(x) } function g(x) { f(x[0]); g(x) }"
		},
		"recursion.py": func() string { return pyTool("f(v)") + "def f(x):\n    f(x + 'a')\n    f(f(x))\n    os.system(x)\n" },
		"fan-out.js": func() string {
			return jsTool("f0(v)") + numbered(60, "function f%[1]d(x) { f%[2]d(x + 'a'); f%[2]d('b ' + x) }") + "function f60(x) { exec(x) }"
		},
		"doubling.js": func() string {
			return jsTool("let c = 'ls ' + v, l = [v];" + strings.Repeat("c = c + c; l = [...l, ...l];", 200) + "exec(c); exec(l.join())")
		},
		"cycle.js": func() string {
			return jsTool("const a = [v], o = { v }; a.push(a); o.o = o; o.__proto__ = o; exec(`${a} ${JSON.stringify(o)} ${a.flat()}`)")
		},
	} {
		all = append(all, extreme{name, one(name, text), findsFlow})
	}
	for name, text := range map[string]func() string{
		"loops.js": func() string {
			return jsTool("let c = v;" + nest("for (const a of [1, 2, 3, v]) { while (o.b) {", "c += a; exec(c)", "}}", 60))
		},
		"calls.js": func() string {
			return jsTool("f0(v)") + numbered(5_000, "function f%[1]d(x) { f%[2]d(x) }") + "function f5000(x) { exec(x) }"
		},
		"else-if.js": func() string { return jsTool(numbered(10_000, "if (v === 'a%[1]d') {} else ") + "exec(v)") },
		"elif.py": func() string {
			return pyTool("if a: pass\n" + numbered(10_000, "elif v == 'a%[1]d': pass\n") + "else: os.system(v)")
		},
		"tokens.js":   func() string { return jsTool("exec(v)") + strings.Repeat("a(1,b);", line/7) },
		"tokens.ts":   func() string { return jsTool("exec(v)") + strings.Repeat("a(1,b);", line/7) },
		"tokens.py":   func() string { return pyTool("os.system(v)") + strings.Repeat("a(1,b);", line/7) },
		"tokens.go":   func() string { return goTool(`exec.Command(v);` + strings.Repeat("a(1,b);", (line-200)/7)) },
		"table.js":    func() string { return jsTool("exec(v)") + "x=[" + strings.Repeat("1,", line/2) + "]" },
		"sum.js":      func() string { return jsTool("exec(v" + strings.Repeat("+'a'", deep) + ")") },
		"findings.js": func() string { return jsTool(strings.Repeat("exec(v);", 20_000)) },
	} {
		all = append(all, extreme{name, one(name, text), eitherWay})
	}
	all = append(all,
		extreme{"import cycle", func() project {
			return project{
				"a.js": "export * from './b.js'; import { run } from './b.js'; server.tool('t', {}, ({ v }) => run(v));",
				"b.js": "export * from './a.js'; import { exec } from 'child_process'; export const run = (x) => exec(x);",
			}
		}, findsFlow},
		extreme{"import chain", func() project {
			p := project{"m3000.js": jsTool("exec(v)")}
			for i := range 3_000 {
				p[fmt.Sprintf("m%d.js", i)] = fmt.Sprintf("require('./m%d.js')", i+1)
			}
			return p
		}, eitherWay},
		extreme{"class cycle", one("a.py", func() string {
			return "class A(B): pass\nclass B(A): pass\n" + numbered(200, "class C%[2]d(C%[1]d, C%[1]d, A): x: 'C0'\n") + "C200().y()\n"
		}), justEnds},
	)
	slices.SortFunc(all, func(a, b extreme) int { return strings.Compare(a.name, b.name) })
	return all
}

// TestExtremeInputs scans each in a process of its own, where a stack overflow and the memory used can be seen.
func TestExtremeInputs(t *testing.T) {
	if dir := os.Getenv("SCAN_AND_PRINT"); dir != "" {
		report, _ := Scan(t.Context(), nil, Options{Dir: dir, FlowsOnly: true})
		report.Findings = report.Findings[:min(1, len(report.Findings))]
		_ = json.NewEncoder(os.Stdout).Encode(report)
		os.Exit(0)
	}
	if testing.Short() {
		t.Skip("takes a minute")
	}
	for _, input := range extremes() {
		t.Run(input.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestExtremeInputs$")
			child.Env = append(os.Environ(), "SCAN_AND_PRINT="+input.files().write(t))
			output, err := child.Output()
			var report Report
			if err != nil || json.Unmarshal(output, &report) != nil {
				t.Fatalf("no report: %v", err)
			}
			usage := child.ProcessState.SysUsage().(*syscall.Rusage)
			if spent := child.ProcessState.UserTime(); spent > 15*time.Second || usage.Maxrss > 1<<20 {
				t.Errorf("took %v and %d MiB", spent, usage.Maxrss>>10)
			}
			limited := slices.ContainsFunc(report.Errors, func(e Error) bool { return strings.Contains(e.Message, "limit") })
			found := len(report.Findings) > 0
			if ok := [...]bool{findsFlow: found && len(report.Errors) == 0, namesLimit: limited, eitherWay: found || limited, justEnds: len(report.Errors) == 0}; !ok[input.want] {
				t.Errorf("got %d flows and the errors %.300v", len(report.Findings), report.Errors)
			}
		})
	}
}

func TestManyToolsShareManySinksInLittleMemory(t *testing.T) {
	const count = 500
	server := jsHead + "function all(v) {\n" + numbered(count, "exec('job%[1]d ' + v);\n") + "}\n" + numbered(count, "server.tool('t%[1]d', {}, ({ v }) => all(v));\n")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestExtremeInputs$")
	// The command line gives a large heap this much room.
	child.Env = append(os.Environ(), "GOGC=50", "SCAN_AND_PRINT="+project{"a.js": server}.write(t))
	output, err := child.Output()
	var report Report
	if err != nil || json.Unmarshal(output, &report) != nil || len(report.Findings) != 1 {
		t.Fatalf("no report: %v", err)
	}
	peak := child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if t.Logf("%d MiB", peak); peak >= 500 || len(report.Findings[0].Flows) != count || report.Summary.Calls.Reached != count {
		t.Errorf("%d MiB, for %d flows at each of %d calls", peak, len(report.Findings[0].Flows), report.Summary.Calls.Reached)
	}
}
