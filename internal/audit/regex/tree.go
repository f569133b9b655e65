package regex

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// anchored reports whether every match begins, or ends, with the anchor.
func anchored(re *syntax.Regexp, anchor syntax.Op) bool {
	switch re.Op {
	case syntax.OpCapture:
		return anchored(re.Sub[0], anchor)
	case syntax.OpConcat:
		if anchor == syntax.OpBeginText {
			return anchored(re.Sub[0], anchor)
		}
		return anchored(re.Sub[len(re.Sub)-1], anchor)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			if !anchored(sub, anchor) {
				return false
			}
		}
		return true
	default:
		return re.Op == anchor
	}
}

func alphabetOf(re *syntax.Regexp) (set charset.Set) {
	switch re.Op {
	case syntax.OpLiteral:
		set = charset.Of(string(re.Rune))
		if re.Flags&syntax.FoldCase != 0 {
			set = set.Union(charset.Of(strings.ToLower(string(re.Rune)) + strings.ToUpper(string(re.Rune))))
		}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			set = set.Union(charset.Range(re.Rune[i], re.Rune[i+1]))
		}
	case syntax.OpAnyChar:
		set = charset.All
	case syntax.OpAnyCharNotNL:
		set = charset.All.Without(charset.Of("\n"))
	default:
		for _, sub := range re.Sub {
			set = set.Union(alphabetOf(sub))
		}
	}
	return set
}

func noteGroups(re *syntax.Regexp, groups []charset.Set) {
	if re.Op == syntax.OpCapture {
		groups[re.Cap] = alphabetOf(re)
	}
	for _, sub := range re.Sub {
		noteGroups(sub, groups)
	}
}

func nullable(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return re.Min == 0 || nullable(re.Sub[0])
	default:
		for _, sub := range re.Sub {
			if nullable(sub) == (re.Op == syntax.OpAlternate) {
				return re.Op == syntax.OpAlternate
			}
		}
		return re.Op != syntax.OpAlternate
	}
}

func firstChars(re *syntax.Regexp) (set charset.Set) {
	if re.Op == syntax.OpLiteral {
		return alphabetOf(&syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: re.Rune[:1]})
	}
	if len(re.Sub) == 0 {
		return alphabetOf(re)
	}
	for _, sub := range re.Sub {
		set = set.Union(firstChars(sub))
		if re.Op == syntax.OpConcat && !nullable(sub) {
			break
		}
	}
	return set
}

// loneChars gives the characters that match by themselves whatever is around them, or with
// atStart, whatever follows them at the start of a string.
func loneChars(re *syntax.Regexp, atStart bool) (set charset.Set) {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		if re.Op != syntax.OpLiteral || len(re.Rune) == 1 {
			set = alphabetOf(re)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpStar, syntax.OpQuest, syntax.OpRepeat, syntax.OpAlternate:
		for _, sub := range re.Sub {
			if re.Min <= 1 {
				set = set.Union(loneChars(sub, atStart))
			}
		}
	case syntax.OpConcat:
		var needed []*syntax.Regexp
		for _, sub := range re.Sub {
			optional := sub.Op == syntax.OpStar || sub.Op == syntax.OpQuest || sub.Op == syntax.OpRepeat && sub.Min == 0
			if !optional && (!atStart || needed != nil || sub.Op != syntax.OpBeginText && sub.Op != syntax.OpBeginLine) {
				needed = append(needed, sub)
			}
		}
		if len(needed) == 1 {
			set = loneChars(needed[0], atStart)
		}
	default:
	}
	return set
}

// withoutFinalNewline takes an optional line break off the end of an anchored pattern, and reports whether there was one.
func withoutFinalNewline(re *syntax.Regexp) bool {
	if re.Op != syntax.OpConcat || len(re.Sub) < 3 {
		return false
	}
	last := re.Sub[len(re.Sub)-2]
	if last.Op != syntax.OpQuest || last.Sub[0].Op != syntax.OpLiteral || string(last.Sub[0].Rune) != "\n" {
		return false
	}
	re.Sub = slices.Delete(re.Sub, len(re.Sub)-2, len(re.Sub)-1)
	return true
}

// endsInDollar reports whether a match may end at a $ with no \z after it.
func endsInDollar(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		return endsInDollar(re.Sub[len(re.Sub)-1])
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, endsInDollar)
	default:
		return re.Op == syntax.OpEndText && re.Flags&syntax.WasDollar != 0
	}
}
