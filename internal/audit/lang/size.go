package lang

import (
	"fmt"
	"strings"
)

// MaxTokens caps a file's tokens. A syntax tree takes about 100 bytes for each, so that a file
// of nothing but short ones would need gigabytes.
const MaxTokens = 8_000_000

// CheckTokens refuses a text with more than about limit names, numbers, strings and punctuation marks.
func CheckTokens(text string, limit int) error {
	if len(text) <= limit {
		return nil
	}
	tokens := 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c > ' ' && c < 0x80 && (!isNameByte(c) || i == 0 || !isNameByte(text[i-1])) {
			tokens++
			i += InertLength(text[i:])
		}
	}
	if tokens > limit {
		return fmt.Errorf("more than %d million tokens, which is the limit", limit/1_000_000)
	}
	return nil
}

// InertLength gives the bytes after the first of the one-line string or the C-style comment that
// text begins with, or 0.
func InertLength(text string) int {
	var length int
	switch quote := text[0]; {
	case strings.HasPrefix(text, "//"):
		length = strings.IndexByte(text, '\n') - 1
	case strings.HasPrefix(text, "/*"):
		length = strings.Index(text, "*/") + 1
	case quote == '"' || quote == '\'':
		for length = 1; length < len(text) && text[length] != quote && text[length] != '\n'; length++ {
			if text[length] == '\\' {
				length++
			}
		}
		if length < len(text) && text[length] == '\n' {
			// An apostrophe, in a template or in markup.
			return 0
		}
	default:
		return 0
	}
	if length <= 0 {
		// It runs to the end of the text.
		return len(text)
	}
	return length
}
