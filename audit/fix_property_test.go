package audit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// lineSyntax is how a language builds a line. In its forms @ is a piece of the line, as an expression.
type lineSyntax struct {
	pieces []func(before, value, after string) string
	values []string
	// begin starts the variable line, each of adds lengthens it, and each of runs runs it.
	begin      string
	adds, runs []string
}

var lineSyntaxes = map[string]lineSyntax{
	"JavaScript": {
		pieces: []func(before, value, after string) string{
			func(before, value, after string) string { return "`" + before + "${" + value + "}" + after + "`" },
			func(before, value, after string) string { return fmt.Sprintf("%q + (%s) + %q", before, value, after) },
			func(before, value, after string) string {
				return fmt.Sprintf(`[%q, %s, %q].join("")`, before, value, after)
			},
		},
		values: []string{"a", "b", "n", "a.trim()", `b || "x"`, "n > 1 ? a : b", `files.join(",")`, "files[0]"},
		begin:  "let line = @;",
		adds:   []string{"line += @;", "if (n > 0) line += @;", "line = line + @;", "{ const more = n ? @ : ''; line += more; }", "for (const _ of files) { line += @; }"},
		runs:   []string{"return execSync(line).toString();", "return execSync(`${line} | sort`).toString();", `return execFileSync("sh", ["-c", line]).toString();`},
	},
	"Python": {
		pieces: []func(before, value, after string) string{
			func(before, value, after string) string { return `f'''` + before + "{" + value + "}" + after + ` '''` },
			func(before, value, after string) string {
				return fmt.Sprintf("%q + str(%s) + %q", before, value, after)
			},
			func(before, value, after string) string { return fmt.Sprintf("%q %% (%s,)", before+"%s"+after, value) },
			func(before, value, after string) string {
				return fmt.Sprintf("%q.format(%s)", before+"{}"+after, value)
			},
		},
		values: []string{"a", "b", "n", "a.strip()", `b or "x"`, "a if n > 1 else b", `",".join(files)`, "files[0]"},
		begin:  "line = @",
		adds:   []string{"line += @", "if n > 0:\n    line += @", "line = line + @", "more = @ if n else ''\nline += more", "for _ in files:\n    line += @"},
		runs:   []string{"return subprocess.getoutput(line)", `return subprocess.check_output(f"{line} | sort", shell=True)`, `return subprocess.check_output(["sh", "-c", line])`},
	},
}

// Whatever way a line is built, a fix keeps what harmless input does and lets hostile input run nothing.
func TestFixOfGeneratedLines(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts hundreds of shells")
	}
	places := [][2]string{{" ", ""}, {` "`, `"`}, {" '", "'"}, {" --author=", ""}, {` -m "see `, ` here"`}, {" x/", "/y"}}
	for language, syntax := range lineSyntaxes {
		t.Run(language, func(t *testing.T) {
			random, runtime := rand.New(rand.NewPCG(3, 4)), fixRuntimes[language]
			pick := func(from []string) string { return from[random.IntN(len(from))] }
			piece := func(lead, value string) string {
				place := places[random.IntN(len(places))]
				return syntax.pieces[random.IntN(len(syntax.pieces))](lead+place[0], value, place[1])
			}
			const count = 24
			files := map[string]string{}
			for i := range count {
				lines := []string{strings.Replace(syntax.begin, "@", piece("git commit", "a"), 1)}
				for range random.IntN(4) {
					lines = append(lines, strings.Replace(pick(syntax.adds), "@", piece("", pick(syntax.values)), 1))
				}
				files[runtime.path(fmt.Sprint("line", i))] = runtime.source("", strings.Join(append(lines, pick(syntax.runs)), "\n"))
			}
			before, after := t.TempDir(), t.TempDir()
			writeTree(t, before, files)
			writeTree(t, after, files)
			report, changes := fixTree(t, after)
			var mended []string
			for _, change := range changes {
				mended = append(mended, change.File[:len(change.File)-len(".js")])
				delete(files, change.File)
			}
			for name, text := range files {
				t.Logf("%s%s", text, shownFor(report, name))
			}
			if len(mended) < count*3/4 {
				t.Errorf("only %d of %d are mended", len(mended), count)
			}
			writeTree(t, before, runtime.support(mended))
			writeTree(t, after, runtime.support(mended))
			compareRuns(t, runtime, before, after, mended)
		})
	}
}
