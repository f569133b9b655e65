package sink

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func newBuilder() *Builder {
	heap := &domain.Heap{Path: domain.Path{Stack: &domain.Activation{}}}
	return &Builder{Heap: heap, Memo: &command.Memo{}, Call: &Call{Sink: &model.Sink{Name: "run"}}, ToText: func(v domain.Value) domain.Value { return v }}
}

func newInput(param string) *domain.Taint {
	request := &domain.Request{Handler: &domain.Handler{Name: "t", Model: &model.Handler{Noun: "tool"}}}
	input := request.NewDoubt(ir.Site{})
	input.Source.Param = param
	return input
}

// values gives each string as a constant.
func values(parts ...any) (list []domain.Value) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			list = append(list, domain.Str(part))
		case []domain.Value:
			list = append(list, part...)
		default:
			list = append(list, part.(domain.Value))
		}
	}
	return list
}

func (b *Builder) spell(text command.Text) string {
	var out strings.Builder
	for _, part := range text {
		if out.WriteString(part.Literal); part.Hole != nil {
			out.WriteString("<" + b.Call.Inputs[part.Hole].Param + ">")
		}
	}
	return out.String()
}

func (b *Builder) lines() (lines []string) {
	for _, invocation := range b.Call.Invocations {
		var words []string
		for _, word := range invocation.Argv {
			if words = append(words, b.spell(word.Text)); word.Many {
				words = append(words, "...")
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestEachWayThatACallMayGo(t *testing.T) {
	a, other := newInput("a"), newInput("b")
	either := func(x, y any) domain.Value { return domain.Join(values(x)[0], values(y)[0]) }
	for name, c := range map[string]struct {
		argv []domain.Value
		want []string
	}{
		"constants and input":   {values("git", domain.NewText(values("--author=", a))), []string{"git --author=<a>"}},
		"what isn't known":      {values("ls", domain.Unknown, domain.AnyNumber, domain.Undefined), []string{"ls <> 0"}},
		"any number of words":   {values("ls", &domain.Repeat{Value: a}), []string{"ls <a> ..."}},
		"a flag with its value": {values("git", domain.NewChoice(values("-n", a), nil), other), []string{"git -n <a> <b>", "git <b>"}},
		"each program meets each input": {
			values(domain.NewChoice(values("echo"), values("sh")), "-c", either("true", a)),
			[]string{"echo -c <a>", "echo -c true", "sh -c <a>", "sh -c true"},
		},
		"a program and its own flags": {
			values(either("cmd", "sh"), domain.NewChoice(values("/c"), values("-c")), a), []string{"cmd /c <a>", "sh -c <a>"},
		},
	} {
		b := newBuilder()
		if b.Add(command.Invocation{}, c.argv); !slices.Equal(b.lines(), c.want) {
			t.Errorf("%s: got %q, want %q", name, b.lines(), c.want)
		}
	}
}

func TestAHoleHasWhatThePathHasChecked(t *testing.T) {
	b, a := newBuilder(), newInput("a")
	b.Assume(domain.Constrain(a, domain.Constraint{Chars: charset.Alnum.Union(charset.FinalNewline), NoDash: true}))
	b.Add(command.Invocation{Shell: true, ShellProgram: "pwsh", Remote: true}, values(a))
	got := b.Call.Invocations[0]
	want := command.Hole{Input: true, Chars: charset.Alnum, NoDash: true, FinalNewline: true}
	if *got.Argv[0].Text[0].Hole != want || !got.Shell || got.ShellProgram != "pwsh" || !got.Remote {
		t.Errorf("got %+v with the hole %+v", got, *got.Argv[0].Text[0].Hole)
	}
	b.Assume(domain.Constrain(a, domain.Constraint{Only: domain.Str("main")}))
	if b.Add(command.Invocation{}, values("git", a)); !slices.Contains(b.lines(), "git main") {
		t.Errorf("input with no choice left is a constant, but got %q", b.lines())
	}
}

func TestOnlyAShellOrAnInterpreterRunsItsStandardInput(t *testing.T) {
	for program, runs := range map[string]bool{"bash": true, "python3": true, "cat": false} {
		b := newBuilder()
		b.Add(command.Invocation{}, values(program))
		b.AddScript(b.Call.Invocations, domain.NewText(values("du ", newInput("a"))))
		if last := b.Call.Invocations[len(b.Call.Invocations)-1]; (b.spell(last.Stdin) == "du <a>") != runs {
			t.Errorf("%s: got %q", program, b.spell(last.Stdin))
		}
	}
}

func TestVariables(t *testing.T) {
	b, a := newBuilder(), newInput("a")
	var got []string
	for _, entry := range [][2]domain.Value{
		{domain.Str("PATH"), a}, {a, domain.Str("1")}, {domain.Str("HOME"), domain.Unknown}, {domain.AnyIndex, domain.NewText(values("A=b=", a))},
	} {
		for _, variable := range b.Variables(entry[0], entry[1]) {
			got = append(got, b.spell(variable.Name)+" is "+b.spell(variable.Value))
		}
	}
	if want := []string{"PATH is <a>", "<a> is 1", "A is b=<a>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
