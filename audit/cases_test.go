package audit

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Each top folder of an archive in testdata/cases is a project, scanned on its own. A line may end
// in a comment `want: ITEM, ITEM`:
//
//	RULE_ID                  that rule fires here
//	flow:KIND                a finding here has a flow of that kind
//	from:TOOL/PARAM          a flow here comes from that parameter of that tool
//	alarm                    a finding of HIGH or above has a flow
//	clear, undecided, seen   the verdict; seen is any but clear
//	not:ITEM                 the item doesn't hold; not:KIND is short for not:flow:KIND
//	no-flow, quiet, nothing  no flow, no finding above LOW, no finding
//
// A flow on a line without such a comment is a failure.
var (
	caseArchives = flag.String("cases", "testdata/cases/*.txtar", "the archives for TestCases")
	wantComment  = regexp.MustCompile(`(?m)(?://|#) want: (.+)$`)
)

// project maps file names to texts.
type project map[string]string

// caseProjects gives the projects of every archive, by "archive/folder".
func caseProjects(t testing.TB) map[string]project {
	t.Helper()
	archives, _ := filepath.Glob(*caseArchives)
	if len(archives) == 0 {
		t.Fatalf("no archive matches %s", *caseArchives)
	}
	projects := map[string]project{}
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			folder, name, _ := strings.Cut(file.Name, "/")
			key := strings.TrimSuffix(filepath.Base(path), ".txtar") + "/" + folder
			if projects[key] == nil {
				projects[key] = project{}
			}
			projects[key][name] = string(file.Data)
		}
	}
	return projects
}

// write puts p, without its want comments, in a new folder.
func (p project) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range p {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(wantComment.ReplaceAllString(text, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (p project) scan(t testing.TB) *Report {
	t.Helper()
	report, err := Scan(t.Context(), nil, Options{Dir: p.write(t)})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// itemsByLine gives the items that hold at each "file:line" with a finding.
func itemsByLine(report *Report) map[string]map[string]bool {
	lines := map[string]map[string]bool{}
	for _, finding := range report.Findings {
		line := fmt.Sprintf("%s:%d", finding.File, finding.Line)
		if lines[line] == nil {
			lines[line] = map[string]bool{}
		}
		items := lines[line]
		items[finding.ID] = true
		if finding.Severity != Low {
			items["loud"] = true
		}
		items[string(finding.Verdict)] = true
		if len(finding.Flows) > 0 && (finding.Severity == High || finding.Severity == Critical) {
			items["alarm"] = true
		}
		for _, flow := range finding.Flows {
			items["flow"], items["flow:"+flow.Kind], items["from:"+flow.Tool+"/"+flow.Param] = true, true, true
		}
	}
	return lines
}

func holds(want string, items map[string]bool) bool {
	switch want {
	case "nothing":
		return len(items) == 0
	case "quiet":
		return !items["loud"]
	case "seen":
		return items["reached"] || items["undecided"]
	case "clear":
		return !items["reached"] && !items["undecided"]
	case "no-flow":
		return !items["flow"]
	}
	if item, negated := strings.CutPrefix(want, "not:"); negated {
		return !items[item] && !items["flow:"+item]
	}
	return items[want]
}

func TestCases(t *testing.T) {
	projects := caseProjects(t)
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		t.Run(name, func(t *testing.T) {
			report := projects[name].scan(t)
			for _, failure := range report.Errors {
				t.Errorf("%s: %s", failure.File, failure.Message)
			}
			found := itemsByLine(report)
			for file, text := range projects[name] {
				for i, source := range strings.Split(text, "\n") {
					line, wants := fmt.Sprintf("%s:%d", file, i+1), "no-flow"
					if match := wantComment.FindStringSubmatch(source); match != nil {
						wants = match[1]
					}
					for want := range strings.SplitSeq(wants, ", ") {
						if !holds(want, found[line]) {
							t.Errorf("%s: want %s, got %v\n%s", line, want, slices.Sorted(maps.Keys(found[line])), strings.TrimSpace(source))
						}
					}
				}
			}
		})
	}
}
