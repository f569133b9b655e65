//go:build unix

package guard_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/guard"
)

// readAsOption is what these programs print when they take one of optionLike for an option.
var readAsOption = regexp.MustCompile(`unrecognized (option|argument)|invalid option|unknown (option|switch)|GNU (grep|tar)`)

var optionLike = []string{"--zz", "--zz=1", "-%", "-a%", "--version", "--", "-", "", "%", "zz", "a.txt", "a b", "a\n--zz"}

// The templates are drawn at random, so many are unsafe. Those run too, with the proof waived, to show that the test
// sees a value that is read as an option.
func TestProvedTemplatesKeepValuesFromBeingOptions(t *testing.T) {
	root := realTempDir(t)
	writeFile(t, root+"/a.txt", "zz\n")
	for _, line := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m Start"} {
		git := exec.Command("git", strings.Fields(line)...)
		git.Dir, git.Env = root, []string{"HOME=."}
		check(t, git.Run())
	}
	// A template is a start and some of the parts; "|" separates the arguments of a nested list.
	shared := []string{"{a}", "{b}", "{a}{b}", "{a}-%", "--|{b}"}
	for program, grammar := range map[string]struct{ starts, parts []string }{
		"git": {
			[]string{"log --oneline", "diff", "show"},
			[]string{"--", "--end-of-options", "--author|{a}", "--grep={a}", "-S|{b}", "--stat|{a}", "-p|{b}", "HEAD:{a}"},
		},
		"grep": {[]string{"-s", "-s -e zz"}, []string{"--", "-e|{a}", "-e{b}", "-i|{a}", "--include={b}", "--label|{b}", "-ie|{a}", "a.txt"}},
		"tar": {
			[]string{"-cf /dev/null", "cf /dev/null", "--create --file=/dev/null a.txt"},
			[]string{"--", "--exclude|{a}", "--exclude={b}", "-C|{a}", "-v|{b}", "--add-file={a}", "a.txt"},
		},
	} {
		t.Run(program, func(t *testing.T) {
			var proved, caught int
			rapid.Check(t, func(rt *rapid.T) {
				entry := guard.Entry{ToolName: "tool", Executable: program, Params: map[string]guard.Param{}}
				for word := range strings.FieldsSeq(rapid.SampledFrom(grammar.starts).Draw(rt, "start")) {
					entry.Argv = append(entry.Argv, word)
				}
				parts := rapid.SliceOfN(rapid.SampledFrom(append(grammar.parts, shared...)), 1, 4).Draw(rt, "parts")
				for _, part := range parts {
					entry.Argv = append(entry.Argv, strings.Split(part, "|"))
				}
				for _, name := range []string{"a", "b"} {
					if strings.Contains(strings.Join(parts, ""), "{"+name+"}") {
						entry.Params[name] = guard.Param{
							Type:     rapid.SampledFrom([]guard.ParamType{guard.Text, guard.Word, guard.Path}).Draw(rt, "type"),
							Optional: rapid.Bool().Draw(rt, "optional"), List: name == "b" && rapid.Bool().Draw(rt, "list"),
						}
					}
				}
				var registry guard.Registry
				if err := registry.Register(entry); err != nil {
					wantError(t, err, guard.CodeInvalidRegistration, "could become")
					entry.RunsInput = true
					check(t, registry.Register(entry))
				}
				g := must(guard.New(&registry, guard.Options{Roots: []string{root}, Unconfined: true}))
				for range 6 {
					call := guard.Call{ToolName: "tool", Params: params{}}
					for _, name := range []string{"a", "b"} {
						switch param, values := entry.Params[name], rapid.SliceOfN(rapid.SampledFrom(optionLike), 0, 3).Draw(rt, name); {
						case param.List:
							call.Params[name] = values
						case param.Type != "" && len(values) > 0:
							call.Params[name] = values[0]
						}
					}
					result, err := g.Exec(t.Context(), call)
					switch {
					case err != nil:
						wantError(t, err, guard.CodeDenied, "parameter")
					case !readAsOption.MatchString(result.Stdout + result.Stderr):
						if !entry.RunsInput {
							proved++
						}
					case entry.RunsInput:
						caught++
					default:
						rt.Fatalf("%s with %q: %s%s", entry.Usage(), call.Params, result.Stdout, result.Stderr)
					}
				}
			})
			if t.Logf("%d calls of proved templates; %d of refused ones had a value read as an option", proved, caught); proved == 0 || caught == 0 && !testing.Short() {
				t.Error("that is too few to show anything")
			}
		})
	}
}
