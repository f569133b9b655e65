package audit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// fixRuntime turns the cases of one language into a project that can be scanned, checked and run.
type fixRuntime struct {
	archive string
	// path and source give a case's file.
	path   func(name string) string
	source func(prelude, body string) string
	// support holds the driver and stand-ins for the SDK. The driver calls each named case with each input
	// in inputs.json, after a line of "== NAME".
	support func(names []string) map[string]string
	// run starts the driver, and vet is a check that fixed code must pass.
	run, vet func(t *testing.T, dir string) *exec.Cmd
}

func indented(body, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(body, "\n"), "\n", "\n"+by) + "\n"
}

// usedOf returns those of the names that code uses, since an unused import is an error in Go.
func usedOf(code string, names ...string) (used []string) {
	for _, name := range names {
		if regexp.MustCompile(`(^|[^.\w])` + filepath.Base(name) + `[.()]`).MatchString(code) {
			used = append(used, name)
		}
	}
	return used
}

func neededProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%v; TypeScript comes with `npm ci` in npm/", err)
	}
	return path
}

var typesInCase = regexp.MustCompile(`«([^»]*)»`)

func nodeSource(prelude, body, types string) string {
	head := `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";` + "\n" + `import { z } from "zod";` + "\n"
	if names := usedOf(prelude+body, "exec", "execFileSync", "execSync", "spawnSync"); len(names) > 0 {
		head += `import { ` + strings.Join(names, ", ") + ` } from "node:child_process";` + "\n"
	}
	if strings.Contains(prelude, "promisify") {
		head += `import { promisify } from "node:util";` + "\n"
	}
	return typesInCase.ReplaceAllString(head+prelude+`
export const server = new McpServer();
server.tool("t", { a: z.string(), b: z.string(), n: z.number(), files: z.array(z.string()) }, async ({ a, b, n, files }) => {
`+indented(body, "  ")+"});\n", types)
}

func nodeSupport(names []string) map[string]string {
	return map[string]string{
		"package.json": `{"type": "module"}`,
		"node_modules/@modelcontextprotocol/sdk/package.json":  `{"type": "module"}`,
		"node_modules/@modelcontextprotocol/sdk/server/mcp.js": `export class McpServer { tool(name, schema, handler) { this.handler = handler; } }`,
		"node_modules/@modelcontextprotocol/sdk/server/mcp.d.ts": `export class McpServer {
  tool<S>(name: string, schema: S, handler: (input: S) => unknown): void;
}`,
		"node_modules/zod/package.json": `{"type": "module", "main": "index.js"}`,
		"node_modules/zod/index.js":     `export const z = { string() {}, number() {}, array() {} };`,
		"node_modules/zod/index.d.ts":   `export const z: { string(): string; number(): number; array<T>(of: T): T[] };`,
		"node_modules/driver.mjs": `import { readFileSync } from "node:fs";
for (const name of "` + strings.Join(names, " ") + `".split(" ")) {
  const { server } = await import("../" + name + ".js");
  console.log("== " + name);
  for (const input of JSON.parse(readFileSync("inputs.json"))) {
    console.log([await server.handler(input).catch((error) => "threw " + error.message)].flat().join("\n"));
  }
}`,
	}
}

var fixRuntimes = map[string]fixRuntime{
	"JavaScript": {
		archive: "javascript", support: nodeSupport,
		path:   func(name string) string { return name + ".js" },
		source: func(prelude, body string) string { return nodeSource(prelude, body, "") },
		run: func(t *testing.T, _ string) *exec.Cmd {
			return exec.Command(neededProgram(t, "node"), "node_modules/driver.mjs")
		},
	},
	"TypeScript": {
		archive: "javascript", support: nodeSupport,
		path:   func(name string) string { return name + ".ts" },
		source: func(prelude, body string) string { return nodeSource(prelude, body, "$1") },
		vet: func(t *testing.T, dir string) *exec.Cmd {
			modules, _ := filepath.Abs("../npm/node_modules")
			files, _ := filepath.Glob(filepath.Join(dir, "*.ts"))
			return exec.Command(neededProgram(t, filepath.Join(modules, ".bin/tsc")), append(files,
				"--strict", "--noUnusedLocals", "--noEmit", "--skipLibCheck", "--module", "nodenext", "--types", "node", "--typeRoots", filepath.Join(modules, "@types"))...)
		},
	},
	"Python": {
		archive: "python",
		path:    func(name string) string { return name + ".py" },
		source: func(prelude, body string) string {
			head := ""
			for _, module := range usedOf(prelude+body, "asyncio", "os", "shlex", "subprocess") {
				head += "import " + module + "\n"
			}
			return head + "from mcp.server.fastmcp import FastMCP\n" + prelude + `
mcp = FastMCP("s")


@mcp.tool()
async def t(a: str, b: str, n: int, files: list[str]):
` + indented(body, "    ")
		},
		support: func(names []string) map[string]string {
			return map[string]string{".venv/pyvenv.cfg": "", ".venv/mcp/server/fastmcp.py": `class FastMCP:
    def __init__(self, name): pass
    def tool(self): return lambda function: function
`, ".venv/driver.py": `import asyncio, json, runpy
for name in "` + strings.Join(names, " ") + `".split():
    tool = runpy.run_path(name + ".py")["t"]
    print("== " + name, flush=True)
    for given in json.load(open("inputs.json")):
        try:
            result = asyncio.run(tool(**given))
        except Exception as error:
            result = f"threw {error}"
        for part in result if isinstance(result, tuple) else [result]:
            print(part.decode() if isinstance(part, bytes) else part, flush=True)
`}
		},
		run: func(t *testing.T, _ string) *exec.Cmd {
			return exec.Command(neededProgram(t, "python3"), "-B", ".venv/driver.py")
		},
	},
	"Go": {
		archive: "go",
		path:    func(name string) string { return name + "/tool.go" },
		source: func(prelude, body string) string {
			imports := ""
			for _, module := range usedOf(prelude+body, "fmt", "os/exec", "strings") {
				imports += fmt.Sprintf("\t%q\n", module)
			}
			return "package tool\n\nimport (\n\t\"context\"\n" + imports + `
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type Input struct {
	A, B  string
	N     int
	Files []string
}

func Register(server *mcp.Server) {
	mcp.AddTool(server, &mcp.Tool{Name: "t"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
		out, err := Run(ctx, in)
		return nil, out, err
	})
}

func Run(ctx context.Context, in Input) ([]byte, error) {
` + indented(body, "\t") + "}\n" + strings.TrimSuffix("\n"+prelude, "\n") + "\n"[:min(1, len(prelude))]
		},
		support: func(names []string) map[string]string {
			var imports, calls string
			for i, name := range names {
				imports += fmt.Sprintf("import c%d \"cases/%s\"\n", i, name)
				calls += fmt.Sprintf("drive(%q, c%d.Run)\n", name, i)
			}
			return map[string]string{
				"go.mod":      "module cases\ngo 1.22\nrequire github.com/modelcontextprotocol/go-sdk v0.0.0\nreplace github.com/modelcontextprotocol/go-sdk => ./.sdk\n",
				".sdk/go.mod": "module github.com/modelcontextprotocol/go-sdk\ngo 1.22\n",
				".sdk/mcp/mcp.go": "package mcp\ntype (Server struct{}; Tool struct{ Name string }; CallToolRequest struct{}; CallToolResult struct{})\n" +
					"func AddTool(*Server, *Tool, any) {}\n",
				"driver/main.go": "package main\nimport (\"context\"; \"encoding/json\"; \"fmt\"; \"os\")\n" + imports + "func main() {\n" + calls + `}
func drive[In any](name string, run func(context.Context, In) ([]byte, error)) {
	var inputs []In
	data, _ := os.ReadFile("inputs.json")
	if err := json.Unmarshal(data, &inputs); err != nil { panic(err) }
	fmt.Println("== " + name)
	for _, in := range inputs {
		out, err := run(context.Background(), in)
		fmt.Printf("%s%v\n", out, err)
	}
}`,
			}
		},
		run: func(t *testing.T, _ string) *exec.Cmd {
			return exec.Command(neededProgram(t, "go"), "run", "-trimpath", "./driver")
		},
		vet: func(t *testing.T, _ string) *exec.Cmd {
			return exec.Command(neededProgram(t, "go"), "vet", "-trimpath", "./...")
		},
	},
}
