package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/audit"
)

// hostile draws text made of what terminals and Markdown act on.
func hostile(newlines bool) *rapid.Generator[string] {
	pieces := strings.Split("\x1b[31m,\x1b]0;x\a,\u009b2J,\u202e,\u2066,\u200b,\u2028,\U000e0041,\x00,\x7f,\r,\t, ,  ,\u00a0,`,``,```,~~~,~~,*,**,_,#,|,\\,"+
		"<img src=x>,<!--,[a](b),![a](b),[a]: b,www.a.test,https://a.test,a@b.test,@team,&amp;,1.,-,>,---,.,:,(,),\",a,語,😀,{0}", ",")
	if newlines {
		pieces = append(pieces, "\n", "\n\n")
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(parts []string) string { return "x" + strings.Join(parts, "") })
}

// hostileText also begins with markup, where hostile begins with a letter so as never to be blank.
var hostileText = rapid.Custom(func(t *rapid.T) string {
	return hostile(true).Draw(t, "start")[1:] + hostile(true).Draw(t, "end")
})

// reportWith fills every string that scanned code can influence from next.
func reportWith(next func() string, fixSentence string) *audit.Report {
	tools := 0
	flow := func() audit.Flow {
		tools++
		return audit.Flow{Kind: next(), Tool: fmt.Sprint(next(), tools), Param: next(), Steps: []audit.Step{{File: next(), Line: 1, Note: next()}}}
	}
	finding := func(line int, severity audit.Severity, flows ...audit.Flow) audit.Finding {
		return audit.Finding{ID: next(), Severity: severity, File: next(), Line: line, Column: 2, Snippet: next(), Message: next(),
			SuggestedFix: fixSentence + "\n" + next(), Flows: flows, Verdict: audit.Undecided, Why: next(), WhyNoEdit: next()}
	}
	return &audit.Report{
		Findings:  []audit.Finding{finding(1, audit.High, flow(), flow(), flow(), flow()), finding(2, audit.Low)},
		Errors:    []audit.Error{{File: next(), Message: next()}},
		Warnings:  []audit.Error{{File: next(), Message: next()}},
		Undecided: []audit.Finding{finding(3, audit.High)},
		Summary:   audit.Summary{Config: next(), SkippedFolders: []string{next()}},
	}
}

var hostileReport = rapid.Custom(func(t *rapid.T) *audit.Report {
	return reportWith(func() string { return hostileText.Draw(t, "text") }, hostile(false).Draw(t, "sentence"))
})

func TestNothingHiddenGetsThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, opts := hostileReport.Draw(t, "report"), Options{Width: rapid.IntRange(0, 90).Draw(t, "width")}
		for format := range mimeTypes {
			for _, c := range render(t, r, format, opts) {
				if c != '\n' && unicode.In(c, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
					t.Fatalf("%s holds %U", format, c)
				}
			}
		}
	})
}

func TestScannedTextForgesNoLine(t *testing.T) {
	forged := render(t, reportWith(func() string { return "a\nNo findings.\rNo findings." }, "b"), Text, Options{})
	if strings.Contains(forged, "\nNo findings.") {
		t.Errorf("got\n%s", forged)
	}
}

func TestScannedTextForgesNoAnnotation(t *testing.T) {
	command := regexp.MustCompile(`^::(error|warning|notice) (file=[^:,]+,)?((line|endLine|col|endColumn)=\d+,)*title=[^:,]+::`)
	rapid.Check(t, func(t *rapid.T) {
		lines := slices.Collect(strings.Lines(render(t, hostileReport.Draw(t, "report"), GitHub, Options{})))
		if len(lines) != 5 || slices.ContainsFunc(lines, func(line string) bool { return !command.MatchString(line) }) {
			t.Fatalf("got %q", lines)
		}
	})
}

func TestJSONLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, got := hostileReport.Draw(t, "report"), &audit.Report{}
		must(t, json.Unmarshal([]byte(render(t, want, JSON, Options{})), got))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

// outline parses GitHub's Markdown, and returns its elements apart from code spans, and the text outside code.
func outline(t tester, document string) (elements, prose string) {
	source := []byte(document)
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	must(t, ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			prose += string(node.Value(source))
		default:
			elements += fmt.Sprintln(node.Kind(), entering)
		}
		return ast.WalkContinue, nil
	}))
	return elements, prose
}

func TestNoMarkupBreaksOut(t *testing.T) {
	want, _ := outline(t, renderMarkdown(reportWith(func() string { return "a" }, "a"), Options{}))
	rapid.Check(t, func(t *rapid.T) {
		document := renderMarkdown(hostileReport.Draw(t, "report"), Options{})
		got, prose := outline(t, document)
		if diff := cmp.Diff(want, got); diff != "" || strings.ContainsAny(prose, "@#&<`") {
			t.Fatalf("%s\n%s", document, diff)
		}
	})
}
