package guard

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Hash gives the call's canonical hash, which covers Command, Args, Cwd and Env. Calls that differ only by Unicode
// compatibility forms or invisible characters have the same hash. A call with Params is recorded as the arguments and
// the input that they come to, whose hash [Guard.Check] gives.
func (c Call) Hash() string { return c.hash(nil) }

// hash streams the canonical text, which normalising can make eleven times as long as the call.
func (c Call) hash(stdin *string) string {
	sum := sha256.New()
	w := newCanonicalWriter(sum)
	w.write(`{"executable":`, c.Command)
	w.syntax(`,"args":[`)
	for i, arg := range c.Args {
		w.write(comma(i), arg)
	}
	if c.Cwd != "" {
		w.write(`],"cwd":`, c.Cwd)
	} else {
		w.syntax(`],"cwd":null`)
	}
	w.syntax(`,"env":[`)
	for i, name := range slices.Sorted(maps.Keys(c.Env)) {
		w.write(comma(i)+"[", name)
		w.write(",", c.Env[name])
		w.syntax("]")
	}
	if w.syntax("]"); stdin != nil {
		w.write(`,"stdin":`, *stdin)
	}
	w.syntax("}")
	return hex.EncodeToString(sum.Sum(nil))
}

func comma(index int) string { return ","[:min(index, 1)] }

// A canonicalWriter spells strings as JSON.stringify does: with no HTML escapes, and U+2028 and U+2029 are stripped.
type canonicalWriter struct {
	to      hash.Hash
	quoted  bytes.Buffer
	encoder *json.Encoder
}

func newCanonicalWriter(to hash.Hash) *canonicalWriter {
	w := &canonicalWriter{to: to}
	w.encoder = json.NewEncoder(&w.quoted)
	w.encoder.SetEscapeHTML(false)
	return w
}

func (w *canonicalWriter) syntax(text string) { w.to.Write([]byte(text)) }

func (w *canonicalWriter) write(before, text string) {
	const pieceBytes = 16 << 10
	for w.syntax(before + `"`); text != ""; {
		end := min(len(text), pieceBytes)
		for end < len(text) && (!utf8.RuneStart(text[end]) || !norm.NFKC.PropertiesString(text[end:]).BoundaryBefore()) {
			end++
		}
		w.quoted.Reset()
		_ = w.encoder.Encode(normalize(text[:end])) // strings always encode
		w.to.Write(w.quoted.Bytes()[len(`"`) : w.quoted.Len()-len("\"\n")])
		text = text[end:]
	}
	w.syntax(`"`)
}

func normalize(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 0x200B <= r && r <= 0x200D, 0x2028 <= r && r <= 0x202E, 0x2061 <= r && r <= 0x2064, 0x2066 <= r && r <= 0x2069, r == 0xFEFF:
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}
