//go:build unix

package lang_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/golang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/js"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/regex"
)

// A row that says that a function makes input safe is a claim. Each is put to the real function, which a
// program in testdata/claims finds by the row's name. So a new row is tested as soon as it is written.

// samples has something that each validator admits. The probes put hostile text into those.
var samples = []string{
	"::1", "::1/128", "fe80::1%eth0", "[fe80::1%eth0]:80", "10.0.0.1", "10.0.0.0/8", "00:1a:2b:3c:4d:5e", "00:1a:2b:3c:4d:5e:6f:70",
	"a", "A", "1", "17", "1.5", "1s", "abc", "a-b-c", "YWJj", "YWJjZA==", "MFRGG===", "/srv/a", "example.com", "a.b@example.com", "http://example.com/a?b#c",
	"1.2.3", "1.2.3-rc.1+b", "+4915112345678", "2000-01-02", "2999-01-02", "12:30", "12:30:45", "2000-W02", "P1DT2.5S",
	"2000-01-02T03:04", "2000-01-02T03:04:05", "2000-01-02T03:04:05Z", "2999-01-02T03:04:05Z",
	"01ARZ3NDEKTSV4RRFFQ69G5FAV", "9m4e2mr0ui3e8a215n4g", "0ujtsYcgvSTl8PAuAdqWYSMnLOv", "V1StGXR8_Z5jdHi6B-myT", "507f1f77bcf86cd799439011",
	"900150983cd24fb0d6963f7d28e17f72", "0x52908400098527886e0f7030069857d2e4169ee7", "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.e30.c2ln",
	"c232ab00-9414-11ec-b3c8-9f6bdeced846", "5df41881-3aed-3515-88a7-2f4a814cf09e", "919108f7-52d1-4320-9bac-f847db4148a8",
	"2ed6657d-e927-568b-95e1-2665a8aea6a2", "1ec9414c-232a-6b00-b3c8-9f6bdeced846", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
	"2489e9ad-2ee2-8e00-8ec9-32d5f69181c0", "{919108f7-52d1-4320-9bac-f847db4148a8}",
}

var hostile = append(strings.Split("!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~ \t\r\n‘’“”", ""), "%$(id)", "]/;id;#", "\n\n\n\n", "/;id")

// texts is what encoders and quoters are given.
var texts = append([]string{"a:`id`", "A:;id", "$(id)", "a\\", "a'\\''b", "a b\nc", "-a", "--a=b", "ûïþ", "???>>>", "{a,b}", "~root"}, withAffixes(hostile)...)

func withAffixes(middles []string) (texts []string) {
	for _, middle := range middles {
		texts = append(texts, "a"+middle+"b", middle+"b")
	}
	return texts
}

// claim is a pattern for all that a function admits or gives. A quoter has none.
type claim struct {
	kind, name, pattern string
	keepsStart          bool
}

func claimsOf(rows model.Rows) (claims []claim) {
	var add func(name string, row model.Model)
	add = func(name string, row model.Model) {
		if row.Builtin == model.Check || row.Builtin == model.Parse {
			claims = append(claims, claim{kind: "check", name: name, pattern: cmp.Or(row.Pattern, anyNumber)})
		}
		if row.Result != "" {
			claims = append(claims, claim{"encoder", name, row.Result, row.KeepsStart})
		}
		if row.Builtin == model.ShellQuote {
			claims = append(claims, claim{kind: "quoter", name: name})
		}
		if row.With != nil {
			add(name+" "+row.With.Option, row.With.Row)
		}
	}
	for _, table := range []map[string]model.Model{rows.Functions, rows.Methods} {
		for name, row := range table {
			add(name, row)
		}
	}
	for name, rule := range rows.Schemas {
		if rule.Pattern != "" {
			claims = append(claims, claim{kind: "schema", name: name, pattern: rule.Pattern})
		}
	}
	return claims
}

// anyNumber is how numbers and durations are written.
const anyNumber = `[\w.,+-]*\n?`

// result is what one installed copy of a function did.
type result struct {
	Kind, Name, Package, Version string
	Values                       []string
}

func TestClaimsHoldOfTheRealLibraries(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs three languages' libraries")
	}
	interpreter := cmp.Or(os.Getenv("SHELLGUARD_TEST_PYTHON"), "python3")
	for _, language := range []struct {
		name          string
		library       *model.Library
		needs, probe  []string
		cannotBeAsked []string
	}{
		{
			"JavaScript", js.New(nil).Library(), []string{"node", "-e", "require('valibot')"}, []string{"node", "probe.mjs"},
			// Bun isn't installed, Shescape 2 has no such function, and these three refuse any string.
			[]string{"Bun.$.escape", "shescape.quote", "Number.isInteger", "Number.isSafeInteger", "Number.isFinite", "tslib.__urlQuery"},
		},
		{"Python", python.New(nil).Library(), []string{interpreter, "-c", "import pydantic, werkzeug"}, []string{interpreter, "-B", "probe.py"}, []string{"<number>"}},
		{"Go", golang.New(nil).Library(), []string{"go", "-C", "go", "mod", "download"}, []string{"go", "-C", "go", "run", "."}, nil},
	} {
		t.Run(language.name, func(t *testing.T) {
			if out, err := inClaims(language.needs).CombinedOutput(); err != nil && os.Getenv("CI") == "" {
				t.Skipf("the libraries aren't installed, as CONTRIBUTING.md says to: %v: %s", err, out)
			}
			claims := claimsOf(language.library.Rows)
			for _, release := range language.library.Releases {
				claims = append(claims, claimsOf(release.Rows)...)
			}
			claims = slices.DeleteFunc(claims, func(c claim) bool { return slices.Contains(language.cannotBeAsked, c.name) })
			results := ask(t, language.probe, claims)
			for _, c := range claims {
				if !slices.ContainsFunc(results, func(r result) bool { return r.Kind == c.kind && r.Name == c.name && len(r.Values) > 0 }) {
					t.Errorf("no installed %s %s gives anything", c.kind, c.name)
				}
			}
			for _, r := range results {
				for _, c := range claimsOf(rowsFor(language.library, r)) {
					if c.kind == r.Kind && c.name == r.Name {
						c.hold(t, r)
					}
				}
			}
			t.Logf("%d claims, %d functions", len(claims), len(results))
		})
	}
}

func inClaims(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = "testdata/claims"
	return cmd
}

func ask(t *testing.T, probe []string, claims []claim) (results []result) {
	question := map[string][]string{"samples": samples, "hostile": hostile, "texts": texts, "checks": {}, "encoders": {}, "schemas": {}, "quoters": {}}
	for _, c := range claims {
		if !slices.Contains(question[c.kind+"s"], c.name) {
			question[c.kind+"s"] = append(question[c.kind+"s"], c.name)
		}
	}
	input, _ := json.Marshal(question)
	var stderr bytes.Buffer
	cmd := inClaims(probe)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err = cmp.Or(err, json.Unmarshal(out, &results)); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return results
}

// rowsFor gives the rows for a project that asks for the release which gave r.
func rowsFor(library *model.Library, r result) model.Rows {
	for _, release := range library.Releases {
		if release.Package == r.Package && release.Covers(r.Version) {
			library = library.With(release.Rows)
		}
	}
	return library.Rows
}

func (c claim) hold(t *testing.T, r result) {
	if c.kind == "quoter" {
		holdQuoting(t, r)
		return
	}
	bounds := regex.Analyse(regex.Source{Text: c.pattern, AtStart: true, AtEnd: true}).Matched
	for i, value := range r.Values {
		if strings.HasSuffix(c.pattern, `\n?`) {
			// A UUID's may be inside its braces.
			value = strings.Trim(value, "{} \t\r\n")
		}
		noDash := bounds.NoDash || c.keepsStart && !strings.HasPrefix(texts[i], "-")
		if charset.Of(value).Without(bounds.Chars) != (charset.Set{}) || noDash && strings.HasPrefix(value, "-") {
			t.Errorf("%s %s %s gives %q, which %s rules out", c.name, r.Package, r.Version, value, c.pattern)
			return
		}
	}
}

// holdQuoting requires that real shells read each quoted text as one word, and run nothing in it.
func holdQuoting(t *testing.T, r result) {
	script := "set -f\n"
	for _, quoted := range r.Values {
		script += `set -- ` + quoted + " end\n" + `printf '%s:%s\0' "$#" "$1"` + "\n"
	}
	for _, shell := range []string{"dash", "bash"} {
		// zx quotes for bash alone, which is what it runs.
		if r.Package == "zx" && shell != "bash" {
			continue
		}
		cmd := exec.Command(shell, "-c", script)
		cmd.Dir = t.TempDir()
		out, err := cmd.Output()
		words := strings.Split(string(out), "\x00")
		if err != nil || len(words) != len(texts)+1 {
			t.Errorf("%s in %s: %v, %d words of %d", r.Name, shell, err, len(words)-1, len(texts))
			continue
		}
		for i, text := range texts {
			// Some drop leading dashes or line breaks, or put a backslash before a !. One leaves a comment to be one.
			word, isOne := strings.CutPrefix(words[i], "2:")
			same := strings.TrimLeft(word, "-") == strings.TrimLeft(text, "-") || strings.ContainsAny(text, "\r\n!~") && !strings.Contains(word, "uid=")
			if (!isOne || !same) && (text[0] != '#' || words[i] != "0:") {
				t.Errorf("%s in %s: %q is quoted as %q, and read as %q", r.Name, shell, text, r.Values[i], words[i])
			}
		}
	}
}
