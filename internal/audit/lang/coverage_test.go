package lang_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/golang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/js"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var update = flag.Bool("update", false, "rewrite the coverage in docs/analysis.md from the rows")

const (
	manualPath      = "../../../docs/analysis.md"
	coverageHeading = "\n## Coverage\n"
	coverageIntro   = `
These tables are written from the auditor's rows by ` + "`go test ./internal/audit/lang -run Manual -update`" + `.
A name after ` + "`…`" + ` counts on anything that comes from its package, and one under *any object* whatever it is called on.
`
)

func TestTheManualListsEveryRow(t *testing.T) {
	manual, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	before, written, _ := strings.Cut(string(manual), coverageHeading)
	want := coverageIntro + coverage("JavaScript and TypeScript", js.New(nil).Library()) +
		coverage("Python", python.New(nil).Library()) + coverage("Go", golang.New(nil).Library())
	if *update {
		if err := os.WriteFile(manualPath, []byte(before+coverageHeading+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if written != want {
		t.Error("the coverage in docs/analysis.md isn't that of the rows: run this test with -update")
	}
}

var topics = []string{"Handlers", "Other input", "Processes", "Remote shells", "Code", "MCP stdio clients", "Validators", "Encoders", "Quoting", "Decoders"}

// topicOf gives the heading under which a row is listed, or "".
func topicOf(row model.Model) string {
	switch sink := row.Sink; {
	case row.Handler != nil:
		return "Handlers"
	case sink != nil && sink.Remote:
		return "Remote shells"
	case sink != nil && sink.RunsCode():
		return "Code"
	case sink != nil && sink.Launch:
		return "MCP stdio clients"
	case sink != nil:
		return "Processes"
	}
	return map[model.Builtin]string{
		model.GivesInput: "Other input", model.ReadRequest: "Other input",
		model.Check: "Validators", model.Parse: "Validators", model.TestJSON: "Validators", model.AssertJSON: "Validators", model.CompileJSON: "Validators",
		model.Recode: "Encoders", model.ShellQuote: "Quoting", model.Unescape: "Decoders",
	}[row.Builtin]
}

// listing holds names by topic and owner.
type listing map[string]map[string][]string

func (l listing) add(topic, owner, name string) {
	// The front ends' own helpers are no one's API.
	if topic == "" || owner == "tslib" || strings.Contains(owner, "<") {
		return
	}
	if l[topic] == nil {
		l[topic] = map[string][]string{}
	}
	l[topic][owner] = append(l[topic][owner], name)
}

func (l listing) addPath(topic, path string) {
	owner := lang.PackageOf(path)
	name := strings.NewReplacer(".<process>()", "()", ".<output>()", "()", "..", "…").Replace(path[len(owner):])
	l.add(topic, owner, strings.TrimPrefix(name, "."))
}

const anyObject = "*any object*"

func coverage(language string, library *model.Library) string {
	l := listing{}
	for path, row := range library.Functions {
		l.addPath(topicOf(row), path)
	}
	for name, row := range library.Methods {
		l.add(topicOf(row), anyObject, name)
	}
	for path := range library.Subclasses {
		l.addPath("Handlers", path)
	}
	for path := range library.Ambient {
		l.addPath("Other input", path)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\n### %s\n\n| | Package | Names |\n|---|---|---|\n", language)
	for _, topic := range topics {
		heading, whole := topic, []string(nil)
		row := func(owner string, names []string) {
			fmt.Fprintf(&out, "| %s | %s | %s |\n", heading, owner, spelled(names))
			heading = ""
		}
		for _, owner := range slices.Sorted(maps.Keys(l[topic])) {
			names := l[topic][owner]
			if slices.Contains(names, "") {
				whole, names = append(whole, owner), slices.DeleteFunc(names, func(name string) bool { return name == "" })
			}
			if owner != anyObject {
				owner = "`" + owner + "`"
			}
			if len(names) > 0 {
				row(owner, names)
			}
		}
		if whole != nil {
			row("*called itself*", whole)
		}
	}
	fmt.Fprintf(&out, "\nTypes and formats that narrow input: %s.\n", spelled(narrowing(library.Schemas)))
	for _, release := range library.Releases {
		names := slices.Concat(slices.Collect(maps.Keys(release.Functions)), slices.Collect(maps.Keys(release.Methods)), narrowing(release.Schemas))
		span := "from " + release.From
		if release.From == "" {
			span = "before " + release.Until
		}
		fmt.Fprintf(&out, "\nWith `%s` %s, other rows hold for %s.\n", release.Package, span, spelled(names))
	}
	return out.String()
}

func narrowing(schemas map[string]model.SchemaRule) (names []string) {
	for name, rule := range schemas {
		if rule.Pattern != "" || slices.Contains([]model.SchemaOp{model.SchemaPattern, model.SchemaNumber, model.SchemaBool, model.SchemaOneOf}, rule.Op) {
			names = append(names, name)
		}
	}
	return names
}

func spelled(names []string) string {
	slices.Sort(names)
	return "`" + strings.Join(slices.Compact(names), "` `") + "`"
}
