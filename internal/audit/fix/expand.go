package fix

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// piece is a literal, a value that was not looked into, or, with no node, the start of an argument.
type piece struct {
	node *outline.Node
	// slot is what puts the value into a string, if something does so directly.
	slot *outline.Node
	// element is the item of a list in the source that the piece is, if another can be put before it.
	element *outline.Node
	// many marks a list, of which each element stands here.
	many bool
	// loose marks a value that is handed on as it is, so that it may be tested or be no string.
	loose bool
	// shared marks one that also goes somewhere else.
	shared bool
}

func (p piece) isValue() bool { return p.node != nil && p.node.Kind != outline.Literal }

// variant is one way in which a line, or a list of arguments, may come out.
type variant []piece

const (
	// maxVariants is the number past which only variants with a new pair of neighbours are kept.
	maxVariants = 32
	// maxExpansion bounds the work for one call.
	maxExpansion = 20_000
)

// expander spells out how a string or a list is built, looking into the values that are open.
type expander struct {
	*site
	opened map[*outline.Node]bool
	// active holds the nodes that are being expanded, against recursion, and seen all that were.
	active, seen map[*outline.Node]bool
	work         int
	pruned       bool
}

func (x *expander) either(alternatives ...[]variant) []variant {
	all := slices.Concat(alternatives...)
	x.work += len(all) / maxVariants
	if len(all) <= maxVariants {
		return all
	}
	x.pruned = true
	pairs := map[[2]*outline.Node]bool{}
	return slices.DeleteFunc(all, func(v variant) bool {
		count := len(pairs)
		var before *outline.Node
		for _, p := range v {
			if p.node != nil {
				pairs[[2]*outline.Node{before, p.node}], before = true, p.node
			}
		}
		return len(pairs) == count
	})
}

func (x *expander) then(first, second []variant) []variant {
	var all []variant
	if x.work += len(first) * len(second) / maxVariants; x.work > maxExpansion {
		return nil
	}
	for _, a := range first {
		for _, b := range second {
			all = append(all, slices.Concat(a, b))
		}
	}
	return x.either(all)
}

func (x *expander) enter(n *outline.Node) bool {
	if x.work++; x.active[n] || x.work > maxExpansion {
		return false
	}
	x.active[n], x.seen[n] = true, true
	return true
}

// text expands a string. how says what is known of its surroundings.
func (x *expander) text(n *outline.Node, how piece) []variant {
	how.node = n
	inline := n.Kind == outline.Concat && n.HasLiteral() && how.slot == nil
	if n.Kind == outline.Literal {
		return []variant{{{node: n, element: how.element}}}
	}
	if !inline && !x.opened[n] || !x.enter(n) {
		return []variant{{how}}
	}
	defer delete(x.active, n)
	inner := piece{loose: how.loose, shared: how.shared || isField(n)}
	switch n.Kind {
	case outline.Concat:
		all := []variant{nil}
		for i, part := range n.Parts {
			if inner = (piece{}); part.Kind == outline.Slot {
				inner.slot, part = part, part.Of
			}
			if i == 0 || i == 1 && n.Parts[0].Kind == outline.Literal && n.Parts[0].Text == "" {
				inner.element = how.element
			}
			all = x.then(all, x.text(part, inner))
		}
		return all
	case outline.Join:
		return x.join(n)
	case outline.Name:
		return x.variable(n, how, x.text)
	}
	var all []variant
	for i, from := range x.sources(n) {
		inner.loose = how.loose || n.Kind != outline.Choice || n.Text == "or" && i < len(n.Parts)-1
		all = x.either(all, x.text(from, inner))
	}
	return all
}

func (x *expander) join(n *outline.Node) (all []variant) {
	separator := piece{node: &outline.Node{Kind: outline.Literal, File: n.File, Text: n.Text}}
	// JavaScript joins undefined as nothing.
	for _, list := range x.list(n.Of, piece{loose: n.File.Language == source.JavaScript}) {
		var joined variant
		for i, p := range list {
			if p.node != nil {
				joined = append(joined, p)
			} else if i > 0 {
				joined = append(joined, separator)
			}
		}
		all = append(all, joined)
	}
	return all
}

// list expands a list. Each element begins with a piece that has no node.
func (x *expander) list(n *outline.Node, how piece) []variant {
	start := []variant{{{}}}
	how.node, how.many = n, true
	opaque := []variant{{{}, how}}
	if n.Kind == outline.Literal || n.Kind == outline.List && len(n.Parts) == 0 { // the former is a Go variable's zero value
		return []variant{nil}
	}
	if !x.builtAsList(n, map[*outline.Node]bool{}) || !x.enter(n) {
		return opaque
	}
	defer delete(x.active, n)
	inner := piece{loose: how.loose}
	var all []variant
	switch n.Kind {
	case outline.List, outline.Concat:
		all = []variant{nil}
		for _, part := range n.Parts {
			// Python's append takes one argument, and Go's spread must be alone.
			if inner.element = part; part.Len() == 0 || n.File.Language == source.Python && strings.HasSuffix(n.Source(), ")") && n.Source()[0] != '(' {
				inner.element = nil
			}
			if part.Kind != outline.Spread && part.Kind != outline.Slot {
				all = x.then(x.then(all, start), x.text(part, inner))
				continue
			}
			if part.Kind == outline.Slot || n.File.Language == source.Go {
				inner.element = nil
			}
			all = x.then(all, x.list(part.Of, inner))
		}
	case outline.Filter:
		all = x.list(n.Of, piece{loose: true})
	case outline.Each:
		for _, result := range n.Parts {
			all = x.either(all, x.then(start, x.text(result, piece{})))
		}
		all = x.either(all, x.then(all, all))
	case outline.Name:
		all = x.variable(n, inner, x.list)
		x.aliases = append(x.aliases, otherUses(n)...)
	default:
		if fn := x.callee(n); fn != nil {
			x.aliases = append(x.aliases, x.callsOf(fn)...)
		}
		for _, from := range x.sources(n) {
			all = x.either(all, x.list(from, inner))
		}
	}
	return all
}

// builtAsList reports whether the source shows any element of a list.
func (x *expander) builtAsList(n *outline.Node, seen map[*outline.Node]bool) bool {
	if seen[n] || isField(n) {
		return false
	}
	seen[n] = true
	next := x.sources(n)
	switch n.Kind {
	case outline.List, outline.Each:
		return len(n.Parts) > 0
	case outline.Concat:
		next = n.Parts
	case outline.Slot, outline.Filter:
		next = []*outline.Node{n.Of}
	}
	return slices.ContainsFunc(next, func(from *outline.Node) bool { return x.builtAsList(from, seen) })
}

var holdsAnyText = lazily(`\b(string|any|unknown)\b`)

// variable follows the writes that come before a use of a name.
func (x *expander) variable(use *outline.Node, how piece, expand func(*outline.Node, piece) []variant) []variant {
	v := use.Variable()
	if isTypeScript(use.File) && v.Type != "" && !holdsAnyText().MatchString(v.Type) {
		x.work = maxExpansion + 1 // quoted text would not be of its type
	}
	inner := piece{loose: true, shared: how.shared || v.Whole != nil || usedElsewhere(v, use)}
	if how.many = x.builtAsList(use, map[*outline.Node]bool{}); how.many {
		inner = piece{loose: how.loose}
	}
	var value []variant
	for _, argument := range x.arguments(v) {
		value = x.either(value, expand(argument, inner))
	}
	var fold func(value []variant, writes []outline.Write, certain outline.Span) []variant
	fold = func(value []variant, writes []outline.Write, certain outline.Span) []variant {
		for len(writes) > 0 {
			w, count := writes[0], 1
			switch {
			case !w.Block.Holds(certain):
				// The outermost block that is still conditional runs as a whole or not at all.
				for i, later := range writes {
					if later.Block.Holds(w.Block) && !later.Block.Holds(certain) {
						w.Block = later.Block
					}
					if w.Block.Holds(later.Block) {
						count = i + 1
					}
				}
				value = x.either(value, fold(value, writes[:count], w.Block))
			case w.Op == outline.Set:
				value = expand(w.Value, inner)
			case w.Op == outline.Append && how.many:
				value = x.then(value, expand(w.Value, inner))
			case w.Op == outline.Append:
				value = x.then(value, expand(w.Value, piece{}))
			default:
				x.work = maxExpansion + 1
			}
			writes = writes[count:]
		}
		return value
	}
	writes := writesBefore(v, use)
	if len(value) == 0 && (v.Owner != nil || v.Whole != nil || len(writes) > 0 && writes[0].Op == outline.Append) {
		// What it began as can't be seen. It stands as a value that is not to be edited.
		origin := piece{node: x.originOf(v, use), many: how.many, loose: true, shared: true}
		if value = []variant{{origin}}; how.many {
			value = []variant{{{}, origin}}
		}
	}
	return fold(value, writes, use.Span)
}

// originOf makes a node for the value with which a variable begins.
func (x *expander) originOf(v *outline.Variable, use *outline.Node) *outline.Node {
	if x.origins[v] == nil {
		x.origins[v] = &outline.Node{Span: use.Span, File: use.File}
	}
	return x.origins[v]
}

// writesBefore returns the writes that can decide a use's value: those since the last that surely set it.
func writesBefore(v *outline.Variable, use *outline.Node) (writes []outline.Write) {
	fn := use.File.FuncAt(use.Start)
	for _, w := range v.Writes {
		switch {
		case w.End > use.Start && (fn == nil || fn.Holds(w.Span)):
		case w.Op == outline.Set && w.Block.Holds(use.Span):
			writes = []outline.Write{w}
		default:
			writes = append(writes, w)
		}
	}
	return writes
}

// usedElsewhere reports whether a variable does more than go into strings and conditions.
func usedElsewhere(v *outline.Variable, use *outline.Node) bool {
	return slices.ContainsFunc(use.File.Named(v.Name), func(n *outline.Node) bool {
		return n.Kind == outline.Name && n != use && !n.InString && v.Scope.Has(n.Start) && n.Variable() == v &&
			!slices.ContainsFunc(v.Writes, func(w outline.Write) bool { return w.Start == n.Start }) &&
			!slices.ContainsFunc(n.File.Tests, func(t outline.Test) bool { return t.Condition == n.Span })
	})
}

var (
	onlyLooksAfter  = lazily(`^\??\.(length|join|includes|some|indexOf)\b`)
	onlyLooksBefore = lazily(`(\blen\(|\.[jJ]oin\(| in )$`)
	logging         = lazily(`(?i)^(console|log|logger|logging|slog|print\w*)$`)
)

// otherUses returns the mentions of a list that may hand its elements on.
func otherUses(use *outline.Node) []*outline.Node {
	v, file := use.Variable(), use.File
	return slices.DeleteFunc(slices.Clone(file.Named(v.Name)), func(n *outline.Node) bool {
		return n == use || n.Variable() != v || n.InString ||
			onlyLooksAfter().MatchString(file.Text[n.End:]) || onlyLooksBefore().MatchString(file.Text[max(0, n.Start-8):n.Start]) ||
			slices.ContainsFunc(v.Writes, func(w outline.Write) bool { return w.Holds(n.Span) }) ||
			slices.ContainsFunc(file.Tests, func(t outline.Test) bool { return t.Condition == n.Span }) ||
			slices.ContainsFunc(file.Nodes, func(call *outline.Node) bool {
				return call.Kind == outline.Call && call.Holds(n.Span) && slices.ContainsFunc(strings.Split(call.Of.Path(), "."), logging().MatchString)
			})
	})
}

func isKind(kind outline.Kind) func(*outline.Node) bool {
	return func(n *outline.Node) bool { return n.Kind == kind }
}

func field(fields []*outline.Node, name string) *outline.Node {
	if i := slices.IndexFunc(fields, func(n *outline.Node) bool { return n.Kind == outline.Field && n.Text == name }); i >= 0 {
		return fields[i]
	}
	return nil
}

func positional(call *outline.Node) []*outline.Node {
	return slices.DeleteFunc(slices.Clone(call.Parts), func(n *outline.Node) bool {
		return n.Kind == outline.Field || n.Kind == outline.Spread && strings.HasPrefix(n.Source(), "**")
	})
}

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
