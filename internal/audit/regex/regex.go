// Package regex works out what a regular expression says of the strings that it does and doesn't match.
// It reads the syntax that JavaScript, Python and Go share. Of a pattern that it can't read, it says nothing.
package regex

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// Source is a regular expression as a call applies it.
type Source struct {
	Text, Flags string
	// AtStart and AtEnd are the anchors that the call adds.
	AtStart, AtEnd bool
	// LooseDollar is set where $ also matches before a final line break.
	LooseDollar bool
}

// Bounds is what a string can be.
type Bounds struct {
	Chars  charset.Set
	NoDash bool
	// DashAfterSpace is set where NoDash wouldn't survive trimming.
	DashAfterSpace bool
}

// Pattern is what is known of a regular expression.
type Pattern struct {
	Global bool
	// Matched and Unmatched bound a string in which a search succeeds, and fails.
	Matched, Unmatched Bounds
	// Alphabet is all that a match can hold; Lone the characters that are a match by themselves.
	Alphabet, Lone charset.Set
	// Groups holds the alphabet of each capture by number, and Names their names.
	Groups []charset.Set
	Names  []string
	// StripsDashes is set where a match takes all the dashes that a string begins with.
	StripsDashes bool

	// exact is the pattern in RE2's syntax, unless a lookaround was left out of that.
	exact    string
	compiled *regexp.Regexp
}

// maxSize caps a regular expression that is looked into.
const maxSize = 4096

// Analyse looks into a regular expression.
func Analyse(from Source) *Pattern {
	anything := Bounds{Chars: charset.All}
	p := &Pattern{Global: strings.Contains(from.Flags, "g"), Matched: anything, Unmatched: anything, Alphabet: charset.All}
	if len(from.Text) > maxSize || strings.Contains(from.Flags, "x") {
		return p
	}
	source := from.Text
	if from.AtStart {
		source = `\A(?:` + source + ")"
	}
	if from.AtEnd {
		source += `\z`
	}
	source, lookarounds := translate(source)
	for _, flag := range "ims" {
		if strings.ContainsRune(from.Flags, flag) {
			source = "(?" + string(flag) + ")" + source
		}
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return p
	}
	p.Alphabet, p.Names, p.Groups = alphabetOf(tree), tree.CapNames(), make([]charset.Set, tree.MaxCap()+1)
	p.Groups[0] = p.Alphabet
	noteGroups(tree, p.Groups)
	if len(lookarounds) == 0 {
		p.exact, p.Lone = source, loneChars(tree, false)
		p.Unmatched = Bounds{Chars: charset.All.Without(p.Lone), NoDash: loneChars(tree, true).Has('-')}
		if p.Unmatched.NoDash && p.Compiled() != nil {
			p.StripsDashes = p.Compiled().FindString("---") == "---"
			p.Unmatched.DashAfterSpace = !p.Compiled().MatchString(" -")
		}
	}
	if anchored(tree, syntax.OpBeginText) {
		p.Matched = matchedBy(tree, lookarounds, from.LooseDollar)
	}
	return p
}

// matchedBy bounds the strings that an anchored pattern matches.
func matchedBy(tree *syntax.Regexp, lookarounds []string, looseDollar bool) Bounds {
	b := Bounds{Chars: charset.All}
	whole := anchored(tree, syntax.OpEndText)
	if whole {
		endsLine := withoutFinalNewline(tree) || looseDollar && endsInDollar(tree)
		if b.Chars = alphabetOf(tree); endsLine {
			b.Chars = b.Chars.Union(charset.FinalNewline)
		}
	}
	b.NoDash = !firstChars(tree).Has('-') && (whole || !nullable(tree))
	skipsSpace := false
	for _, look := range lookarounds {
		if refusal := refusesDash.FindStringSubmatch(look); refusal != nil {
			b.NoDash, skipsSpace = true, skipsSpace || refusal[1] != ""
		}
	}
	b.DashAfterSpace = b.NoDash && !skipsSpace && firstChars(tree).Overlaps(charset.Space)
	return b
}

// Compiled gives the pattern in a form that runs, or nil.
func (p *Pattern) Compiled() *regexp.Regexp {
	if p.compiled == nil && p.exact != "" {
		p.compiled, _ = regexp.Compile(p.exact)
	}
	return p.compiled
}
