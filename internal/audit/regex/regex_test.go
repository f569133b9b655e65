package regex

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

func TestWhatAMatchSays(t *testing.T) {
	word := charset.Alnum.Union(charset.Of("_"))
	line := word.Union(charset.FinalNewline)
	for source, want := range map[Source]Bounds{
		{Text: `^\w+$`}:                                               {Chars: word, NoDash: true},
		{Text: `^\w+$`, LooseDollar: true}:                            {Chars: line, NoDash: true},
		{Text: `^\w+\Z`, LooseDollar: true}:                           {Chars: word, NoDash: true},
		{Text: `\w+$`, AtStart: true, LooseDollar: true}:              {Chars: line, NoDash: true},
		{Text: `\w+$`, AtStart: true, AtEnd: true, LooseDollar: true}: {Chars: word, NoDash: true},
		{Text: `\w+\n?`, AtStart: true, AtEnd: true}:                  {Chars: line, NoDash: true},
		{Text: `^\w+$`, Flags: "m"}:                                   {Chars: charset.All},
		{Text: `^\w+$`, Flags: "x"}:                                   {Chars: charset.All},
		{Text: `^\w+|\w+$`}:                                           {Chars: charset.All},
		{Text: `^(\w)\1$`}:                                            {Chars: charset.All},
		{Text: `^[^-]`}:                                               {Chars: charset.All, NoDash: true, DashAfterSpace: true},
		{Text: `^(?!\s*-).`}:                                          {Chars: charset.All, NoDash: true},
		{Text: `^[\u2018]{1,5000}$`}:                                  {Chars: charset.Of("‘"), NoDash: true},
	} {
		if got := Analyse(source).Matched; got != want {
			t.Errorf("%+v: got %+v, want %+v", source, got, want)
		}
	}
}

// Go's own engine says which strings match. Each must keep to the bounds for its side.
func TestBoundsHoldOfEveryString(t *testing.T) {
	pieces := []string{"^", "$", "a", "-", ";", " ", `\n`, ".", `\w`, `\s`, "[^-]", "[a;]", "(a|-)", "(;|)", "*", "+", "?", "{2}", "|"}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pattern"), "")
		engine, err := regexp.Compile(source)
		if err != nil {
			return
		}
		p := Analyse(Source{Text: source})
		for range 30 {
			text := rapid.StringOfN(rapid.SampledFrom([]rune("a-; \n")), 0, 4, -1).Draw(t, "text")
			bounds := p.Unmatched
			if engine.MatchString(text) {
				bounds = p.Matched
			}
			if bounds.Chars.Overlaps(charset.FinalNewline) {
				text = strings.TrimSuffix(text, "\n")
			}
			if charset.Of(text).Without(bounds.Chars) != (charset.Set{}) || bounds.NoDash && strings.HasPrefix(text, "-") {
				t.Fatalf("%q is outside %+v", text, bounds)
			}
		}
	})
}
