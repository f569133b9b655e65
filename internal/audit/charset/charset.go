// Package charset holds sets of characters: what a piece of input may still contain. It tracks ASCII,
// and the curly quotation marks that end PowerShell's strings. No other character can run a command.
package charset

// Set is a set of characters. The zero value is empty.
type Set [3]uint64

// The curly quotation marks have the bits after ASCII's.
const (
	firstCurly = '\u2018'
	lastCurly  = '\u201e'
)

// FinalNewline stands for a line break that can only be the last character. A set that is
// made with a line break has it too.
var FinalNewline = Set{2: 1 << 63}

// Common sets.
var (
	All    = Range(0, lastCurly)
	Digits = Range('0', '9')
	Alnum  = Digits.Union(Range('a', 'z')).Union(Range('A', 'Z'))
	Space  = Of(" \t\n\v\f\r")
)

// Of returns the set of the characters in text.
func Of(text string) Set {
	var s Set
	for _, c := range text {
		s.add(c)
	}
	return s
}

func (s *Set) add(c rune) {
	switch {
	case c < 128:
		s[c/64] |= 1 << (c % 64)
		if c == '\n' {
			*s = s.Union(FinalNewline)
		}
	case firstCurly <= c && c <= lastCurly:
		s[2] |= 1 << (c - firstCurly)
	}
}

// Range returns the characters from lo to hi, both included.
func Range(lo, hi rune) Set {
	var s Set
	for c := max(lo, 0); c <= min(hi, 127); c++ {
		s.add(c)
	}
	for c := max(lo, firstCurly); c <= min(hi, lastCurly); c++ {
		s.add(c)
	}
	return s
}

// Has reports whether the ASCII character c is in s.
func (s Set) Has(c byte) bool { return c < 128 && s[c/64]&(1<<(c%64)) != 0 }

// Union returns the characters in either set.
func (s Set) Union(t Set) Set { return Set{s[0] | t[0], s[1] | t[1], s[2] | t[2]} }

// Intersect returns the characters in both sets.
func (s Set) Intersect(t Set) Set { return Set{s[0] & t[0], s[1] & t[1], s[2] & t[2]} }

// Without returns the characters of s that are not in t.
func (s Set) Without(t Set) Set { return Set{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2]} }

// Overlaps reports whether the sets share a character.
func (s Set) Overlaps(t Set) bool { return s.Intersect(t) != Set{} }
