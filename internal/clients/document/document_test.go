package document

import (
	"fmt"
	"strings"
	"testing"
)

func TestPastedCharactersAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "{\n\u00a0\"a\": 1}", "line 2: unexpected character U+00A0"},
		{"a.json", "{\"a\": “b”}", "line 1: unexpected character U+201C"},
		{"a.toml", "a =\u00a01", "line 1: unexpected character U+00A0"},
		{"a.json", "{\"a\": \"“b”\" 1}", "line 1: not valid JSON"},
	} {
		if _, err := Parse(c[0], c[1]); !strings.HasPrefix(fmt.Sprint(err), c[2]) {
			t.Errorf("%q: %v", c[1], err)
		}
	}
}
