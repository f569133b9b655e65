package syntax

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// unusualLayouts are valid. They are also compared with CPython.
var unusualLayouts = []string{
	"", "\n\n", "# only a comment", "f()", "if a:\n  f()\n  ", "if a:\r\n\tf('''x\r\ny\\\r\nz''')\r\n", "if a:\r\tf()\rg('''\r''')\r",
	"\fif a:\n\f  f()\n  g(\f)\n", "if a:\n  \\\n  f()\n  g()\n", "a = \\\r\n  f()\n", "\\\nf()", "if a:\n\tif b:\n\t  f()\n\tg()",
	"f(\n# c\n\n)", "f'{a}\\\r\n{b}'", "if a: f();\n",
}

var refused = map[string]string{
	"f(a\ng()\n":             "1:2: '(' is never closed",
	"f(a]":                   "1:4: ']' does not close '('",
	"a)":                     "1:2: ')' closes nothing",
	"é = 'a\n'":              "1:5: this string is never closed",
	"a\r\nb\r'''\\":          "3:1: this string is never closed",
	"f'\\":                   "1:1: this string is never closed",
	"if a\n  b":              "1:5: expected ':', found the end of the line",
	"if a:\nb":               "2:1: expected an indented block, found 'b'",
	"a\n  b":                 "2:3: expected a statement, found an indented line",
	"if a:\n    b\n  c":      "3:3: this indentation matches no outer block",
	"if a:\n\tb\n        c":  "3:9: the indentation mixes tabs and spaces inconsistently",
	"print 'a'":              "1:1: print without parentheses is Python 2",
	"a = 0777":               "1:5: an integer cannot begin with 0; an octal one begins with 0o",
	"1__0":                   "1:1: invalid number",
	"a $ b":                  "1:3: unexpected character '$'",
	"a\u00a0b":               "1:2: unexpected character U+00A0",
	"a\x00":                  "1:2: the file holds a NUL byte",
	"a \\ b":                 "1:3: a backslash outside a string must end its line",
	"a b\n'":                 "1:3: expected the end of the line, found 'b'",
	"f() = 1":                "1:1: expected a name, an attribute or a subscript to assign to",
	"f(a=1, b)":              "1:8: a positional argument follows a keyword argument",
	"def f(a=1, b): pass":    "1:12: a parameter without a default follows one with a default",
	"def f(*): pass":         "1:7: a named parameter must follow a bare *",
	"(*a)":                   "1:2: a starred expression cannot stand here",
	"f'{}'":                  "1:4: expected an expression, found '}'",
	"f'}'":                   "1:3: a single '}' in an f-string must be written '}}'",
	"f'{a!x}'":               "1:6: expected s, r or a right after '!', found 'x'",
	"'\\x1'":                 `1:1: this string has an invalid \x escape`,
	"b'a' 'b'":               "1:6: bytes and t-strings can be joined only with their own kind",
	"try: a\nb":              "2:1: expected 'except' or 'finally', found 'b'",
	"match a:\n  b":          "2:3: expected 'case', found 'b'",
	"match a:\n case 1+2: b": "2:9: expected an imaginary number, found '2'",
}

func refusedSources() []string { return slices.Sorted(maps.Keys(refused)) }

func TestErrors(t *testing.T) {
	for source, want := range refused {
		if _, err := Parse(source); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func fixtures(tb testing.TB) []string {
	tb.Helper()
	sources := slices.Clone(unusualLayouts)
	for _, name := range []string{"grammar.py", "grammar314.py"} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			tb.Fatal(err)
		}
		sources = append(sources, string(data))
	}
	return sources
}

func mustParse(t *testing.T, source string) *File {
	t.Helper()
	file, err := Parse(source)
	if err != nil {
		t.Fatalf("%.40q: %v", source, err)
	}
	return file
}

func TestLineEndsAndMarkChangeNothing(t *testing.T) {
	shape := func(source string) (nodes []string) {
		for _, n := range describe(mustParse(t, source)) {
			fields := strings.SplitN(n, " ", 4)
			nodes = append(nodes, fields[0]+fields[3])
		}
		return nodes
	}
	for _, source := range fixtures(t) {
		source = lineBreaks.Replace(source)
		for _, variant := range []string{
			"\uFEFF" + source, "# caf\xe9\n" + source, strings.ReplaceAll(source, "\n", "\r\n"), strings.ReplaceAll(source, "\n", "\r"),
		} {
			if !slices.Equal(shape(variant), shape(source)) {
				t.Errorf("%.40q parses differently", variant)
			}
		}
	}
}

func TestComments(t *testing.T) {
	source := "#!a\r\nx = '# no' # b\nf'''# no{y # c\n:#x}'''\n  # d"
	var got []string
	for _, c := range mustParse(t, source).Comments {
		got = append(got, source[c.Pos:c.End])
	}
	if want := []string{"#!a", "# b", "# c", "# d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDepthLimit(t *testing.T) {
	// Each shape is head + n*open + middle + n*close.
	for _, s := range [][4]string{
		{"", "(", "a", ")"}, {"", "[", "a", "]"}, {"", "{**", "a", "}"}, {"", "f(", "a", ")"}, {"", "[*", "a", "]"},
		{"", "-", "a", ""}, {"", "not ", "a", ""}, {"", "a**", "a", ""}, {"", "a+", "a", ""}, {"", "a.", "a", ""},
		{"a", "()", "", ""}, {"a", "[0]", "", ""}, {"", "lambda:", "a", ""}, {"", "lambda a=", "a", ":a"},
		{"", "a if a else ", "a", ""}, {"f'", "{a:", "a", "}"}, {"if a:a\n", "elif a:a\n", "", ""},
		{"with ", "(", "a", ")"}, {"match a:\n case ", "[", "a", "]"}, {"", "[a for a in ", "a", "]"},
	} {
		build := func(n int) string {
			source := s[0] + strings.Repeat(s[1], n) + s[2] + strings.Repeat(s[3], n)
			if strings.HasSuffix(s[0], " ") {
				source += ":a"
			} else if s[0] == "f'" {
				source += "'"
			}
			return source
		}
		mustParse(t, build(MaxDepth/3))
		if _, err := Parse(build(200_000)); err == nil || !strings.Contains(err.Error(), "limit of 4000 levels") {
			t.Errorf("%q: got %v, want the limit", s, err)
		}
	}
	if _, err := Parse(strings.Repeat("f'{", 200_000)); err == nil || !strings.Contains(err.Error(), "limit of 150 levels") {
		t.Errorf("f-strings: got %v, want the limit", err)
	}
	chains := strings.Repeat("(", 100) + "a" + strings.Repeat(strings.Repeat("+a", 100)+")", 100)
	if _, err := Parse(chains); err == nil {
		t.Error("short chains inside each other must add up")
	}
	mustParse(t, "["+strings.Repeat("a.b() or c < d, ", 50_000)+"]") // long, but flat
}

func FuzzParse(f *testing.F) {
	for _, source := range append(fixtures(f), refusedSources()...) {
		f.Add(source)
		for line := range strings.Lines(source) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		file, err := Parse(source)
		if err != nil {
			var syntaxErr *Error
			if !errors.As(err, &syntaxErr) || syntaxErr.Pos > len(source) || syntaxErr.Line < 1 || syntaxErr.Msg == "" {
				t.Fatalf("malformed error %#v", err)
			}
			return
		}
		for _, s := range file.Body {
			Inspect(s, func(n Node) bool {
				if r := n.Range(); r.Pos < 0 || r.Pos >= r.End || int(r.End) > len(source) {
					t.Fatalf("%T has the span %v", n, r)
				}
				return true
			})
		}
	})
}
