package outline

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// shape spells the first argument of the call of run, with <> around each value.
func shape(t *testing.T, language source.Language, text string) string {
	t.Helper()
	file, err := Read("a", text, language)
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(file.Nodes, func(n *Node) bool { return n.Kind == Call && n.Of.Text == "run" })
	if i < 0 {
		t.Fatalf("no call in %s", text)
	}
	n := file.Nodes[i].Parts[0]
	if v := n.Variable(); v != nil && len(v.Writes) > 0 {
		n = v.Writes[len(v.Writes)-1].Value
	}
	if n.Kind != Concat {
		return "<" + n.Source() + ">"
	}
	var out strings.Builder
	for _, part := range n.Parts {
		if part.Kind == Slot {
			out.WriteString("<" + part.Of.Source() + ">")
		} else {
			out.WriteString(part.Text)
		}
	}
	return out.String()
}

var javaScriptSamples = map[string]string{
	"run(`a ${b} \\${c} ${`${d}`}`)":                                 "a <b> ${c} <`${d}`>",
	`run('a\x41\u{1F600}\'' + (b as string) + c!.d)`:                 "aA😀'<b><c!.d>",
	`run("n" + a * 2 + (b ? c : d))`:                                 "n<a * 2><b ? c : d>",
	`run(1 + a + "x")`:                                               "<1 + a>x",
	`run((a) + (b) + "x" + (c + d) + e + f)`:                         "<(a) + (b)>x<c + d><e><f>",
	`run("x".concat(a, b))`:                                          "x<a><b>",
	"const a = x / 2, r = /[/'`]/g; if (a) /'/.test(b); run(`${a}`)": "<a>",
	"const f = <T,>(a: T): Map<T, T[]> => run<T>(`x${a}`)":           "x<a>",
	"class A<T> extends B<{}> { x: Set<() => T> = y; @d() async m(a?: T): Promise<void> { run(`x${a}`) } }": "x<a>",
	"const c = `outer${a}`; { const c = `inner${a}` } run(c)":                                               "outer<a>",
	"let c = `outer${a}`; const f = (c) => c, g = () => run(c)":                                             "outer<a>",
	"let c\nc = `x${a}`\ntype T = { c: string }\nrun(c)":                                                    "x<a>",
	"const j = <p>it's {run(`x${a}`)}</p>":                                                                  "x<a>",
}

func TestStringsAreReadAsWritten(t *testing.T) {
	for language, samples := range map[source.Language]map[string]string{
		source.JavaScript: javaScriptSamples,
		source.Python: {
			`run(f"a {b!r} {{c}}" 'd' + e)`:                              "a <b> {c}d<e>",
			`run("%s 100%% %d" % (a, b))`:                                "<a> 100% <b>",
			`run("%(a)s" % d)`:                                           `<"%(a)s" % d>`,
			`run("{1} {0} {k}".format(a, b, k=c))`:                       "<b> <a> <c>",
			`run("{0} {0}".format(a))`:                                   "<a> <a>",
			`run("{0} {0!r}".format(a))`:                                 `<"{0} {0!r}".format(a)>`,
			"F = 'x %s'\nrun(F % a)":                                     "x <a>",
			"F = 'x %r'\nrun(F % a)":                                     "<F % a>",
			`run("-n " + str(a + b))`:                                    "-n <str(a + b)>",
			"c = f'x{a}'\ndef f():\n  c = f'y{a}'\ndef g():\n  run(c)\n": "x<a>",
		},
		source.Go: {
			"package p\nimport f \"fmt\"\nfunc _() { run(f.Sprintf(`%q %v%%`, a, b) + c) }":   "<a> <b>%<c>",
			"package p\nimport \"fmt\"\nfunc _() { run(fmt.Sprintf(f, a)) }\nconst f = `x%s`": "x<a>",
			"package p\nfunc _() { c := \"x\" + a; if b { c := \"y\" + a }; run(c) }":         "x<a>",
		},
	} {
		for text, want := range samples {
			if got := shape(t, language, text); got != want {
				t.Errorf("%s\n got %s\nwant %s", text, got, want)
			}
		}
	}
}

// The JavaScript reader checks no syntax, so it must end, with sound spans, on whatever it takes for code.
func TestScrambledJavaScript(t *testing.T) {
	var words []string
	for text := range javaScriptSamples {
		words = append(words, strings.Fields(text)...)
	}
	words = append(words, strings.Fields("function import from export case default : ? => = {} () [] , ; . ... async class for else return type const")...)
	slices.Sort(words)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text string
		for range random.IntN(9) {
			text += words[random.IntN(len(words))] + " "
		}
		file, err := Read("a", text, source.JavaScript)
		if err != nil {
			continue
		}
		for _, n := range file.Nodes {
			if n.Len() < 0 || !file.whole().Holds(n.Span) {
				t.Fatalf("%q has the span %v", text, n.Span)
			}
		}
	}
}
