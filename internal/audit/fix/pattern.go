package fix

import (
	"regexp"
	"sync"
)

// lazily compiles a pattern at its first use, since most starts of the program make no edits.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
