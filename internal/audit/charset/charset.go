// Package charset holds sets of ASCII characters: what a piece of input may still contain.
// Other characters mean nothing to a shell or an option parser, and are not tracked.
package charset

// Set is a set of ASCII characters. The zero value is empty.
type Set [2]uint64

// Common sets.
var (
	All    = Range(0, 127)
	Digits = Range('0', '9')
	Alnum  = Digits.Union(Range('a', 'z')).Union(Range('A', 'Z'))
	Space  = Of(" \t\n\v\f\r")
)

// Of returns the set of the characters in text.
func Of(text string) Set {
	var s Set
	for i := range len(text) {
		if c := text[i]; c < 128 {
			s[c/64] |= 1 << (c % 64)
		}
	}
	return s
}

// Range returns the characters from lo to hi, both included.
func Range(lo, hi rune) Set {
	var s Set
	for c := max(lo, 0); c <= min(hi, 127); c++ {
		s[c/64] |= 1 << (c % 64)
	}
	return s
}

// Has reports whether c is in s.
func (s Set) Has(c byte) bool { return c < 128 && s[c/64]&(1<<(c%64)) != 0 }

// Union returns the characters in either set.
func (s Set) Union(t Set) Set { return Set{s[0] | t[0], s[1] | t[1]} }

// Intersect returns the characters in both sets.
func (s Set) Intersect(t Set) Set { return Set{s[0] & t[0], s[1] & t[1]} }

// Without returns the characters of s that are not in t.
func (s Set) Without(t Set) Set { return Set{s[0] &^ t[0], s[1] &^ t[1]} }

// Overlaps reports whether the sets share a character.
func (s Set) Overlaps(t Set) bool { return s.Intersect(t) != Set{} }
