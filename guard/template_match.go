package guard

import (
	"fmt"
	"slices"
	"strings"
)

// matchBudget bounds the bytes that one match may look at. Arguments that a template can split in very many ways, as
// "{a}{b}{c}" can a long one, are denied when it runs out.
const matchBudget = 32 << 20

// A matcher searches for the parameters from which a template gives a list of arguments. Each method tries the ways in
// which its part can match, and calls then for each until that reports success.
type matcher struct {
	args   []string
	within *scope
	// bound holds the parameters that are settled, with no text for one that is left out.
	bound values
	// settled holds the lists that can gain no more items.
	settled map[*parameter]bool
	// deadEnds are the pairs of a group and an argument from which no match goes on.
	deadEnds map[[2]int]bool
	budget   int

	// The furthest argument that did not fit, and why.
	failedAt int
	reason   string
}

// match gives the parameters, or the index of the argument that doesn't fit and a predicate that says why.
func (t *template) match(args []string, within *scope) (bound values, failedAt int, reason string) {
	m := &matcher{args: args, within: within, bound: values{}, settled: map[*parameter]bool{}, budget: matchBudget}
	// Where a parameter is used twice, what can follow depends on what went before.
	if !slices.ContainsFunc(t.params, func(p *parameter) bool { return p.uses > 1 }) {
		m.deadEnds = map[[2]int]bool{}
	}
	switch {
	case m.groups(t.groups, 0):
		return m.bound, 0, ""
	case m.budget < 0:
		return nil, m.failedAt, "can be read in too many ways; pass parameters instead"
	case m.failedAt == len(args):
		return nil, m.failedAt, "is missing"
	case m.reason == "":
		return nil, m.failedAt, "does not fit"
	}
	return nil, m.failedAt, m.reason
}

func (m *matcher) fail(at int, reason string) bool {
	if at > m.failedAt || at == m.failedAt && m.reason == "" {
		m.failedAt, m.reason = at, reason
	}
	return false
}

func (m *matcher) spend(bytes int) bool {
	const perStep = 32
	m.budget -= perStep + bytes
	return m.budget >= 0
}

func (m *matcher) groups(groups []group, at int) bool {
	if len(groups) == 0 {
		return at == len(m.args) || m.fail(at, "")
	}
	here := [2]int{len(groups), at}
	if m.deadEnds[here] || !m.spend(0) {
		return false
	}
	rest := func(at int) bool { return m.groups(groups[1:], at) }
	if m.present(&groups[0], 0, at, rest) || m.absent(&groups[0], at, rest) {
		return true
	}
	if m.deadEnds != nil {
		m.deadEnds[here] = true
	}
	return false
}

func (m *matcher) absent(g *group, at int, then func(at int) bool) bool {
	for _, p := range g.params {
		if texts, known := m.bound[p]; known && len(texts) == 0 {
			return then(at)
		}
	}
	for _, p := range g.params {
		if _, known := m.bound[p]; known || !p.omittable() {
			continue
		}
		if m.bound[p], m.settled[p] = nil, true; then(at) {
			return true
		}
		delete(m.bound, p)
		delete(m.settled, p)
	}
	return false
}

// present matches a group's arguments for one item of its list, and then for those that follow.
func (m *matcher) present(g *group, item, at int, then func(at int) bool) bool {
	return m.arguments(g.argumentsFor(item), item, at, func(at int) bool {
		switch {
		case g.list == nil:
			return then(at)
		case m.settled[g.list] && item+1 == len(m.bound[g.list]):
			return then(at)
		case item+1 < maxListItems && m.present(g, item+1, at, then):
			return true
		case m.settled[g.list]:
			return false
		}
		m.settled[g.list] = true
		defer delete(m.settled, g.list)
		return then(at)
	})
}

func (m *matcher) arguments(arguments []argument, item, at int, then func(at int) bool) bool {
	switch {
	case len(arguments) == 0:
		return then(at)
	case at == len(m.args):
		return m.fail(at, "")
	}
	return m.pieces(arguments[0], m.args[at], item, at, func() bool { return m.arguments(arguments[1:], item, at+1, then) })
}

func (m *matcher) pieces(pieces []piece, text string, item, at int, then func() bool) bool {
	if len(pieces) == 0 {
		return text == "" && then() || m.fail(at, "")
	}
	p, known := pieces[0].param, pieces[0].literal
	index := 0
	if p != nil && p.List {
		index = item
	}
	switch {
	case p == nil:
	case index < len(m.bound[p]):
		known = m.bound[p][index]
	case m.settled[p]:
		return m.fail(at, "")
	default:
		return m.placeholder(pieces, text, item, at, then)
	}
	rest, ok := strings.CutPrefix(text, known)
	return m.spend(len(known)) && ok && m.pieces(pieces[1:], rest, item, at, then) || m.fail(at, "")
}

// placeholder tries each start of text as the next value of the first piece's parameter.
func (m *matcher) placeholder(pieces []piece, text string, item, at int, then func() bool) bool {
	p, shortest := pieces[0].param, 0
	if len(pieces) == 1 {
		shortest = len(text)
	}
	earlier := m.bound[p]
	for end := len(text); end >= shortest; end-- {
		if len(pieces) > 1 && !strings.HasPrefix(text[end:], pieces[1].literal) {
			m.budget--
			continue
		}
		cost := end
		if p.Type == Path {
			cost += 256 * strings.Count(text[:end], "/")
		}
		if !m.spend(cost) {
			return false
		}
		if err := p.check(text[:end], m.within); err != nil {
			if p.Type != Boolean {
				m.fail(at, fmt.Sprintf("does not fit {%s}, which %v", p.name, err))
			}
			continue
		}
		if m.bound[p] = append(earlier, text[:end]); m.pieces(pieces[1:], text[end:], item, at, then) {
			return true
		}
		if m.bound[p] = earlier; earlier == nil {
			delete(m.bound, p)
		}
	}
	return m.fail(at, "")
}
