package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

var (
	backslashEscape = lazily("^\\\\([\"$`\\\\']|\\$[&1]|\\\\\\\\1)$|^'(\\\\'|\"'\")'$")
	escapedOnly     = lazily("^[][()|\"$`\\\\'!]+$")
	escaperName     = lazily(`(?i)escap|quot[ei]|shell|saniti[sz]e(input|arg\w*|string)?$|^(esc|q|sq|shq)$`)
)

// withoutEscapes returns a value without the escaping for quotes that was tried on it.
func withoutEscapes(n *outline.Node) *outline.Node {
	for n.Kind == outline.Word || n.Kind == outline.Replace && backslashEscape().MatchString(n.Text) {
		if n.Kind == outline.Replace {
			found := n.Parts[0].Text
			if n.Parts[0].Kind == outline.Pattern {
				found = found[1:strings.LastIndexByte(found, '/')]
			}
			if !escapedOnly().MatchString(found) {
				break
			}
		}
		n = n.Of
	}
	return n
}

// prepared says why a value can't be taken for plain text, if it was escaped or given syntax on its way.
// core is the value without the escaping that the edit removes.
func (s *site) prepared(v *value, core *outline.Node) error {
	suspect := func(n *outline.Node) bool {
		switch n.Kind {
		case outline.Concat:
			return slices.ContainsFunc(n.Parts, func(part *outline.Node) bool {
				return part.Kind == outline.Literal && strings.ContainsAny(part.Text, syntaxIn[v.quoting])
			})
		case outline.Join:
			return strings.ContainsAny(n.Text, syntaxIn[v.quoting])
		case outline.Quoted:
			return v.quoting != singleQuoted && (n != core || core == v.node)
		case outline.Call:
			fn := s.callee(n)
			return escaperName().MatchString(n.Of.Text) && !strings.HasPrefix(n.Of.Origin(), "urllib.") && (fn == nil || isHelper(fn))
		}
		return escapes(n)
	}
	seen := map[*outline.Node]bool{}
	var found *outline.Node
	var visit func(n *outline.Node)
	visit = func(n *outline.Node) {
		if n == nil || seen[n] || found != nil {
			return
		}
		if seen[n] = true; suspect(n) {
			found = n
		}
		next := s.sources(n)
		switch {
		case n.Kind == outline.Call && n.Of.Kind == outline.Member && len(n.Parts) == 0:
			next = append(next, n.Of.Of)
		case n.Kind == outline.Concat:
			next = n.Parts
		case n.Kind == outline.Slot || n.Kind == outline.Replace:
			next = []*outline.Node{n.Of}
		}
		for _, from := range next {
			visit(from)
		}
	}
	visit(core)
	for _, step := range v.passed {
		file := s.open(step.path).outline
		if file == nil {
			return errUnread
		}
		appended := file.AppendedAt(step.offset)
		for _, n := range file.Builders {
			if (n.Has(step.offset) || n == appended) && found == nil && (file != core.File || !n.Holds(core.Span)) && !s.built[n] && suspect(n) {
				found = n
			}
		}
	}
	if found != nil {
		return fmt.Errorf("%s was prepared for the shell by %s, which an edit might undo or repeat", quoteCode(v.node), quoteCode(found))
	}
	return nil
}
