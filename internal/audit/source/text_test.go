package source

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestRead(t *testing.T) {
	for saved, want := range map[string]string{
		"é()":                       "é()",
		"\xef\xbb\xbfé()":           "é()",
		"\xff\xfe\xe9\x00(\x00":     "é(",
		"\xfe\xff\x00\xe9\x00(":     "é(",
		"/* caf\xe9 \xfc\xfc */":    "/* caf\ufffd \ufffd\ufffd */",
		"\xef\xbb\xbf/* caf\xe9 */": "/* caf\ufffd */",
		"":                          "",
	} {
		if got, err := new(Tree).Read(filepath.Join(makeTree(t, "a.js="+saved), "a.js")); got != want || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	file := filepath.Join(makeTree(t, "a.js"), "a.js")
	must(t, os.Truncate(file, MaxFileSize))
	_, err := new(Tree).Read(file)
	must(t, err)
	must(t, os.Truncate(file, MaxFileSize+1))
	if _, err := new(Tree).Read(file); err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("got %v", err)
	}
}

func units(s string) []uint16 { return utf16.Encode([]rune(s)) }

func TestPositionsAgreeWithCounting(t *testing.T) {
	lineEnd := regexp.MustCompile("\r\n|\r|\n")
	piece := rapid.SampledFrom([]string{"a", " ", "\t", "é", "語", "😀", "\n", "\r", "\r\n", strings.Repeat("😀é", 90), strings.Repeat("x", 300)})
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(rapid.SliceOf(piece).Draw(t, "before"), "")
		whole := before + "call()" + strings.Join(rapid.SliceOf(piece).Draw(t, "after"), "")
		text := NewText(whole)

		lines := lineEnd.Split(before, -1)
		line, column := text.Position(len(before))
		if line != len(lines) || column != len(units(lines[len(lines)-1])) {
			t.Fatalf("position %d:%d", line, column)
		}
		if got := text.Offset(line, column); got != len(before) {
			t.Fatalf("offset %d, want %d", got, len(before))
		}
		snippet, start := text.Snippet(len(before))
		cut := units(snippet)
		if len(cut) > 200 || !utf8.ValidString(snippet) || strings.ContainsAny(snippet, "\r\n") ||
			!strings.HasPrefix(string(utf16.Decode(cut[column-start:])), "call()") {
			t.Fatalf("snippet %q from column %d", snippet, start)
		}
		if trimmed := strings.TrimSpace(lineEnd.Split(whole, -1)[line-1]); len(units(trimmed)) <= 200 && snippet != trimmed {
			t.Fatalf("snippet %q, want the line %q", snippet, trimmed)
		}
	})
}

func TestPositionsOutOfRange(t *testing.T) {
	text := NewText("ab\r\ncd")
	for _, c := range [][3]int{{1, 9, 2}, {2, 9, 6}, {9, 0, 6}, {0, -1, 0}} {
		if got := text.Offset(c[0], c[1]); got != c[2] {
			t.Errorf("%d:%d is at %d, want %d", c[0], c[1], got, c[2])
		}
	}
	if line, column := text.Position(99); line != 2 || column != 2 {
		t.Errorf("the end is %d:%d", line, column)
	}
	if snippet, _ := text.Snippet(3); snippet != "ab" {
		t.Errorf("a line's ending has the snippet %q", snippet)
	}
}

func TestOneHugeLineIsQuick(t *testing.T) {
	const unit = "é=exec(b);" // 11 bytes, 10 units
	text := NewText(strings.Repeat(unit, MaxFileSize/len(unit)))
	start := time.Now()
	for i := 0; i < MaxFileSize/len(unit); i += 300 {
		snippet, _ := text.Snippet(i * len(unit))
		if _, column := text.Position(i * len(unit)); column != i*10 || !strings.Contains(snippet, unit) {
			t.Fatalf("call %d: column %d, snippet %q", i, column, snippet)
		}
	}
	// Counting from the line's start would take minutes.
	if took := time.Since(start); took > 10*time.Second {
		t.Errorf("10,000 findings took %v", took)
	}
}
