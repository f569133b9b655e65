package audit

import (
	"flag"
	"fmt"
	"maps"

	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// seeded makes rapid repeatable, unless a seed is given.
func seeded(t *testing.T) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
}

// origins lists each flow without its place.
func origins(report *Report) []string {
	found := map[string]bool{}
	for _, finding := range report.Findings {
		for _, flow := range finding.Flows {
			found[flow.Kind+" "+flow.Tool+"/"+flow.Param] = true
		}
	}
	for _, failure := range report.Errors {
		found["error "+failure.Message] = true
	}
	return slices.Sorted(maps.Keys(found))
}

// A stage is the body of a helper function, which takes `x` and hands it on as NEXT(...).
var (
	carriers = []string{
		"return NEXT(x);",
		"const { value } = { value: x }; return NEXT(value);",
		"const words = []; words.push(x); return NEXT(words.join(' '));",
		"let text = 'a'; if (process.env.A) text += x; else text = `b${x}`; return NEXT(text);",
		"class Box { #v; constructor(v) { this.#v = v; } open() { return NEXT(this.#v); } } return new Box(x).open();",
		"return new Promise((resolve) => resolve(NEXT(x)));",
		"return [x].map((item) => NEXT(item));",
		"try { return await fetch('http://localhost'); } catch { return NEXT(x); }",
		"switch (process.platform) { case 'win32': return; default: return NEXT(x.trim()); }",
		"for (const piece of x.split(',')) await NEXT(piece);",
		"const table = { go: (...all) => NEXT(all[0]) }; return table[process.env.B](x);",
		"if (x.includes('..')) throw new Error('path'); return NEXT(x.replace(/\"/g, ''));",
	}
	cures = []string{
		"if (!/^[a-z]+$/.test(x)) throw new Error('bad'); return NEXT(x);",
		"return NEXT(String(Number(x)));",
		"return ['a', 'b'].includes(x) ? NEXT(x) : undefined;",
		"return NEXT(x.replace(/[^a-z0-9]/gi, ''));",
		"const ok = typeof x === 'string' && /^\\w+$/.test(x); if (ok) return NEXT(x);",
	}
)

// randomServer gives one program as a single file and with each helper in a file of its own, and the flows that it has.
func randomServer(t *rapid.T) (whole, split project, want []string) {
	head := "import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';\nimport { z } from 'zod';\n"
	const shell = "import { execSync } from 'node:child_process';\n"
	var helpers, imports, tools string
	split = project{}
	for tool := range rapid.IntRange(1, 3).Draw(t, "tools") {
		stages := rapid.SliceOfN(rapid.SampledFrom(carriers), 0, 5).Draw(t, "stages")
		if rapid.Bool().Draw(t, "cured") {
			stages = slices.Insert(stages, rapid.IntRange(0, len(stages)).Draw(t, "at"), rapid.SampledFrom(cures).Draw(t, "cure"))
		} else {
			want = append(want, fmt.Sprintf("shell tool%d/text", tool))
		}
		name := func(stage int) string { return fmt.Sprintf("stage%d_%d", tool, stage) }
		importOf := func(stage int) string { return fmt.Sprintf("import { %[1]s } from './%[1]s.js';\n", name(stage)) }
		for i, body := range append(stages, "return execSync(`ls ./${x}`);") {
			helper := fmt.Sprintf("async function %s(x) { %s }\n", name(i), strings.ReplaceAll(body, "NEXT", name(i+1)))
			helpers += helper
			if split[name(i)+".js"] = importOf(i+1) + "export " + helper; i == len(stages) {
				split[name(i)+".js"] = shell + "export " + helper
			}
		}
		imports += importOf(0)
		tools += fmt.Sprintf("server.tool('tool%d', { text: z.string() }, ({ text }) => %s(text));\n", tool, name(0))
	}
	tools = "const server = new McpServer({});\n" + tools
	split["server.js"] = head + imports + tools
	return project{"server.js": head + shell + helpers + tools}, split, want
}

func TestFlowsSurviveRewriting(t *testing.T) {
	seeded(t)
	rapid.Check(t, func(r *rapid.T) {
		whole, split, want := randomServer(r)
		options := api.BuildOptions{
			EntryPoints: []string{filepath.Join(split.write(t), "server.js")}, Bundle: true, Platform: api.PlatformNode, Packages: api.PackagesExternal,
			Format:            rapid.SampledFrom([]api.Format{api.FormatESModule, api.FormatCommonJS, api.FormatIIFE}).Draw(r, "format"),
			Target:            rapid.SampledFrom([]api.Target{api.ESNext, api.ES2020, api.ES2016}).Draw(r, "target"),
			MinifyIdentifiers: rapid.Bool().Draw(r, "rename"),
			MinifyWhitespace:  rapid.Bool().Draw(r, "reformat"),
			MinifySyntax:      rapid.Bool().Draw(r, "minify"),
		}
		built := api.Build(options)
		if len(built.Errors) > 0 {
			r.Fatal(built.Errors)
		}
		bundle := project{"server.js": string(built.OutputFiles[0].Contents)}
		for i, p := range []project{whole, split, bundle} {
			if got := origins(p.scan(t)); !slices.Equal(got, want) {
				r.Fatalf("form %d has the flows %v, want %v:\n%s", i, got, want, p["server.js"])
			}
		}
	})
}

// notForMinifying matches pragmas, which are lost; a compiler's output, whose helpers the cases only sketch;
// and decorators and bare middleware, which are known by their names.
var notForMinifying = regexp.MustCompile(`shellguard:|\b__(export|generator)\b|@Tool\(|\.use\(\(req\b`)

func TestCasesSurviveMinifying(t *testing.T) {
	loaders := map[string]api.Loader{".js": api.LoaderJS, ".mjs": api.LoaderJS, ".cjs": api.LoaderJS, ".ts": api.LoaderTS}
	for name, original := range caseProjects(t) {
		minified := maps.Clone(original)
		for file, text := range original {
			if loader, ok := loaders[filepath.Ext(file)]; ok && !notForMinifying.MatchString(text) {
				result := api.Transform(text, api.TransformOptions{
					Loader: loader, MinifyIdentifiers: true, MinifyWhitespace: true, MinifySyntax: true,
					TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
				})
				if len(result.Errors) == 0 {
					minified[file] = string(result.Code)
				}
			}
		}
		// A request that has no name of its own is named after a parameter, which minifying renames.
		withoutParams := func(p project) (kinds []string) {
			for _, origin := range origins(p.scan(t)) {
				kinds = append(kinds, origin[:strings.LastIndexByte(origin, '/')+1])
			}
			return kinds
		}
		if diff := cmp.Diff(withoutParams(original), withoutParams(minified)); diff != "" {
			t.Errorf("%s (-original +minified):\n%s", name, diff)
		}
	}
}

func inUTF16(text string, bigEndian bool) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		if data = append(data, byte(unit), byte(unit>>8)); bigEndian {
			slices.Reverse(data[len(data)-2:])
		}
	}
	return string(data)
}

func TestCasesSurviveSaving(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	finalNewline := regexp.MustCompile(`\n$`)
	ways := map[string]func(file, text string) string{
		"CRLF":             func(_, text string) string { return crlf(text) },
		"BOM":              func(_, text string) string { return "\ufeff" + text },
		"UTF-16LE":         func(_, text string) string { return inUTF16(crlf(text), false) },
		"UTF-16BE":         func(_, text string) string { return inUTF16(text, true) },
		"no final newline": func(_, text string) string { return finalNewline.ReplaceAllString(text, "") },
		"Latin-1 comment": func(file, text string) string {
			if marker, ok := map[string]string{".py": "#", ".go": "//", ".js": "//", ".ts": "//"}[filepath.Ext(file)]; ok {
				return text + marker + " caf\xe9\n"
			}
			return text
		},
	}
	for name, original := range caseProjects(t) {
		want := original.scan(t)
		for way, save := range ways {
			saved := project{}
			for file, text := range original {
				saved[file] = save(file, wantComment.ReplaceAllString(text, ""))
			}
			got := saved.scan(t)
			got.Summary.DurationMs = want.Summary.DurationMs
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s with %s (-clean +saved):\n%s", name, way, diff)
			}
		}
	}
}

func TestOneCoreGivesTheSameReport(t *testing.T) {
	all := project{}
	for name, p := range caseProjects(t) {
		for file, text := range p {
			all[name+"/"+file] = text
		}
	}
	dir := all.write(t)
	scanWith := func(cores int) *Report {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		report, err := Scan(t.Context(), nil, Options{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		report.Summary.DurationMs = 0
		return report
	}
	want := scanWith(1)
	for _, cores := range []int{1, 2, 8} {
		if diff := cmp.Diff(want, scanWith(cores)); diff != "" || len(want.Findings) == 0 {
			t.Errorf("with %d cores:\n%s", cores, diff)
		}
	}
}
