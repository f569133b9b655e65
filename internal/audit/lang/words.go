package lang

import "strings"

// Words finds any of several words in one pass over a text.
type Words struct {
	words []string
	// begins has a bit for the first two bytes of each.
	begins [1 << 16 / 64]uint64
}

// NewWords takes words of at least two bytes.
func NewWords(words ...string) *Words {
	w := &Words{words: words}
	for _, word := range words {
		pair := uint(word[0])<<8 | uint(word[1])
		w.begins[pair/64] |= 1 << (pair % 64)
	}
	return w
}

// In reports whether text holds one of the words, other than as part of a longer name, that counts there.
func (w *Words) In(text string, counts func(word string, at int) bool) bool {
	var pair uint16
	for i := range len(text) {
		pair = pair<<8 | uint16(text[i])
		if w.begins[pair/64]&(1<<(pair%64)) != 0 && (i < 2 || !isNameByte(text[i-2])) && w.at(text[i-1:], func(word string) bool { return counts(word, i-1) }) {
			return true
		}
	}
	return false
}

func (w *Words) at(text string, counts func(string) bool) bool {
	for _, word := range w.words {
		if word[0] == text[0] && strings.HasPrefix(text, word) &&
			(len(text) == len(word) || !isNameByte(word[len(word)-1]) || !isNameByte(text[len(word)])) && counts(word) {
			return true
		}
	}
	return false
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
