package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

const (
	// maxPathDepth caps the properties that are told apart below one parameter.
	maxPathDepth = 5
	// maxGuardSize caps the facts that one verdict carries.
	maxGuardSize = 64

	// anyKey names the child that stands for every element or property; keysKey that for their names.
	anyKey  = "\x00*"
	keysKey = "\x00keys"
	// wordsKey names the child that stands for the words of a string, however often it is split.
	wordsKey = "\x00words"
)

// source is the identity of one piece of input. A check narrows the source, not a variable,
// so it holds for every alias, and out of a helper that throws.
type source struct {
	request *request
	// param is the name that reports give it; empty for the whole arguments object.
	param string
	// named is set where a property read from it extends param.
	named bool
	// text is set where a schema has made sure that it is a string.
	// textValues is set where it has made sure that all its properties are.
	text, textValues bool
	checked          cell
	parent           *source
	key              string
	depth            int
	children         map[string]*source
	// copyOf is the source whose checks hold for this one too, but not the other way round.
	copyOf *source
	// encodes is what it is the JSON of.
	encodes value
	whole   *splitOrigin
}

// hole is a value that the attacker chooses, as it was known when it was read.
type hole struct {
	source *source
	limits
	escaping command.Escaping
	trimmed  bool
	// tool is the name, or the names, of the tool that was being served.
	tool  value
	trace *event
}

// limits is what input can still be.
type limits struct {
	chars  charset.Set
	noDash bool
	// dashAfterSpace is set where noDash wouldn't survive trimming.
	dashAfterSpace bool
	// firstWord, if set, holds the constants that it begins with, before a space.
	firstWord value
	// only, if set, holds all that it can be, none of which is input.
	only value
}

var unlimited = limits{chars: charset.All}

func (l limits) and(other limits) limits {
	if other.only != nil {
		return other
	}
	if l.only != nil {
		return l
	}
	firm := l.noDash && !l.dashAfterSpace || other.noDash && !other.dashAfterSpace
	noDash := l.noDash || other.noDash
	return limits{chars: l.chars.Intersect(other.chars), noDash: noDash, dashAfterSpace: noDash && !firm, firstWord: cmp.Or(l.firstWord, other.firstWord)}
}

func (l *limits) or(other *limits) *limits {
	switch {
	case l.only != nil && other.only != nil:
		return &limits{only: join(l.only, other.only)}
	case *l == *other:
		return l
	case l.only != nil:
		return other.or(l)
	case other.only != nil:
		// Constants are no input. But those of one letter may be what a loop allows in a longer string.
		letters, _ := lettersOf(other.only)
		return &limits{chars: l.chars.Union(letters), noDash: l.noDash, dashAfterSpace: l.dashAfterSpace}
	}
	either := &limits{chars: l.chars.Union(other.chars), noDash: l.dashless() && other.dashless(), dashAfterSpace: l.dashAfterSpace || other.dashAfterSpace}
	if l.firstWord != nil && other.firstWord != nil {
		either.firstWord = join(l.firstWord, other.firstWord)
	}
	return either
}

// lettersOf gives the constants of one character that v may be, and whether it can be nothing else.
func lettersOf(v value) (letters charset.Set, all bool) {
	all = true
	for _, a := range alts(v) {
		if text, _ := stringOf(a.value); len(text) == 1 {
			letters = letters.Union(charset.Of(text))
		} else {
			all = false
		}
	}
	return letters, all
}

func (l *limits) dashless() bool { return l.noDash || !l.chars.Has('-') }

// fact says that the source with this cell keeps to limits.
type fact struct {
	cell   *cell
	limits *limits
}

// guard is facts that hold together.
type guard []fact

func (g guard) on(c *cell) *limits {
	for _, f := range g {
		if f.cell == c {
			return f.limits
		}
	}
	return nil
}

func (g guard) and(other guard) guard {
	if len(g) == 0 {
		return other
	}
	if len(other) == 0 {
		return g
	}
	both := make(guard, 0, len(g)+len(other))
	for _, f := range g {
		if l := other.on(f.cell); l != nil {
			met := l.and(*f.limits)
			f.limits = &met
		}
		both = append(both, f)
	}
	for _, f := range other {
		if g.on(f.cell) == nil && len(both) < maxGuardSize {
			both = append(both, f)
		}
	}
	return both
}

func (g guard) or(other guard) guard {
	var either guard
	for _, f := range g {
		if l := other.on(f.cell); l != nil {
			either = append(either, fact{f.cell, f.limits.or(l)})
		}
	}
	return either
}

// narrow gives v as it is where g holds.
func (g guard) narrow(v value) value {
	return mapAlts(v, func(v value) value {
		if h, ok := v.(*hole); ok {
			if l := g.on(&h.source.checked); l != nil {
				return h.within(*l)
			}
		}
		return v
	})
}

func (m *machine) assume(g guard) {
	for _, f := range g {
		l := f.limits
		if old, ok := f.cell.value.(*limits); ok {
			met := old.and(*l)
			if met == *old {
				continue
			}
			l = &met
		}
		m.store(f.cell, l)
	}
}

// limit gives the facts that follow where the string v keeps to l.
func limit(v value, l limits) guard {
	if !tainted(v) || l == unlimited {
		return nil
	}
	return limitInput(v, l)
}

// limitInput is apart from limit so that only a call with input allocates l.
func limitInput(v value, l limits) guard {
	var g guard
	switch v := v.(type) {
	case *hole:
		l.dashAfterSpace = l.dashAfterSpace && !v.trimmed
		g = guard{{&v.source.checked, &l}}
		// What holds for every piece of a string bounds the whole.
		if origin := v.source.whole; origin != nil && l.only == nil {
			g = g.and(limit(origin.whole, limits{chars: l.chars.Union(charset.Of(cmp.Or(origin.separator, " \t\n")))}))
		}
		// A URL with a scheme begins with a letter.
		if s := v.source; l.only != nil && strings.EqualFold(s.key, "scheme") && every(l.only, isWord) {
			g = append(g, fact{&s.parent.checked, &limits{chars: charset.All, noDash: true}})
		}
	case *union:
		for _, a := range v.alts {
			g = g.and(limit(a.value, l))
		}
	case *choice:
		for _, option := range v.options {
			g = g.and(limit(option, l))
		}
	case *sequence:
		if l.only != nil {
			l.only = anyConst
		}
		for _, part := range v.parts {
			g = g.and(limit(part, l))
			l.noDash, l.firstWord = false, nil
		}
	}
	return g
}

func isWord(v value) bool {
	text, _ := stringOf(v)
	return text != ""
}

// within gives h under further limits. Where those leave no choice, it is no longer input.
func (h *hole) within(l limits) value {
	if l.only != nil {
		return l.only
	}
	met := h.and(l)
	if met == h.limits {
		return h
	}
	narrowed := *h
	narrowed.limits = met
	return &narrowed
}

// alike reports whether h and other would give the same findings.
func (h *hole) alike(other *hole) bool {
	return h.source.request == other.source.request && h.source.param == other.source.param &&
		h.limits == other.limits && h.escaping == other.escaping && same(h.tool, other.tool)
}

// refresh writes into the holes of v what the current path has checked, so that it still
// holds for this copy after the path has merged with others.
func (m *machine) refresh(v value) value {
	switch v := v.(type) {
	case *hole:
		return m.refreshHole(v)
	case *union:
		if rest := m.request.forChosenTool(v); rest != nil {
			return m.refresh(rest)
		}
		if v.holds&holdsInput != 0 && some(v, func(v value) bool { return m.refresh(v) != v }) {
			return mapAlts(v, m.refresh)
		}
	}
	return v
}

func (m *machine) refreshHole(h *hole) value {
	s := h.source
	if s == s.request.name {
		return s.request.refreshName(h)
	}
	if s.request == m.request {
		if tool := s.request.chosenTool(); tool != nil && tool != h.tool {
			stamped := *h
			stamped.tool = tool
			h = &stamped
		}
	}
	l := unlimited
	if checked, ok := s.checked.value.(*limits); ok {
		l = *checked
	}
	if s.copyOf != nil {
		if checked, ok := s.copyOf.checked.value.(*limits); ok {
			l = l.and(*checked)
		}
	}
	// What holds for every element holds for each, and its characters for the whole.
	if each := s.parent.checkedElements(); each != nil && s.key != keysKey {
		l = l.and(*each)
	}
	if each := s.checkedElements(); each != nil && each.only == nil {
		l = l.and(limits{chars: each.chars})
	} else if each != nil {
		if letters, all := lettersOf(each.only); all {
			l = l.and(limits{chars: letters})
		}
	}
	return h.within(l)
}

// isLetter reports whether s stands for each character of a string.
func (s *source) isLetter() bool { return s.key == anyKey && s.parent.text }

func (s *source) checkedElements() *limits {
	if s == nil || s.children[anyKey] == nil {
		return nil
	}
	l, _ := s.children[anyKey].checked.value.(*limits)
	return l
}

// child gives a property or an element of h.
func (m *machine) child(h *hole, key string) value {
	parent := h.source
	if parent.depth >= maxPathDepth {
		return m.derive(h, limits{chars: h.chars})
	}
	s := parent.children[key]
	if s == nil {
		s = &source{request: parent.request, param: parent.param, parent: parent, key: key, depth: parent.depth + 1, text: parent.textValues}
		s.checked = cell{born: parent.checked.born, kind: limitsCell}
		if _, err := strconv.Atoi(key); parent.named && err != nil && key != anyKey && key != keysKey && key != wordsKey {
			s.named, s.param = true, key
			if parent.param != "" {
				s.param = parent.param + "." + key
			}
		}
		if parent.children == nil {
			parent.children = map[string]*source{}
		}
		parent.children[key] = s
	}
	l := limits{chars: h.chars, noDash: h.noDash && key == "0"}
	return m.refreshHole(&hole{source: s, limits: l, tool: h.tool, trace: h.trace})
}

// derive gives new input that was computed from h. A check of one says nothing of the other.
func (m *machine) derive(h *hole, l limits) *hole {
	s := &source{request: h.source.request, param: h.source.param, depth: h.source.depth}
	s.checked = cell{born: m.clock, kind: limitsCell}
	return &hole{source: s, limits: l, tool: h.tool, trace: h.trace}
}

// keepApart gives the input in a union an identity of its own, where a check of the union needn't be
// one of that input: `w || v` may be w. It is left as it is where the rest stands in for its absence.
func (m *machine) keepApart(v value) value {
	u, ok := v.(*union)
	if !ok || u.holds&holdsInput == 0 || m.request == nil {
		return v
	}
	return mapAlts(u, func(v value) value {
		h, ok := v.(*hole)
		if !ok || h.source == h.source.request.name || !slices.ContainsFunc(u.alts, h.mayReplace) {
			return v
		}
		original := cmp.Or(h.source.copyOf, h.source)
		copied := *h
		copied.source = m.derive(h, h.limits).source
		s := copied.source
		s.copyOf, s.named, s.text, s.textValues = original, original.named, original.text, original.textValues
		return &copied
	})
}

// mayReplace reports whether a union may be other while h is present.
func (h *hole) mayReplace(other alt) bool {
	if twin, ok := other.value.(*hole); ok && twin.source == h.source || !isTextual(other.value) || isNull(other.value) || isBool(other.value) {
		return false
	}
	l := other.guard.on(&h.source.checked)
	return l == nil || l.only == nil
}

// passOn gives the result of code that we can't see into: whatever input went in may come out.
func (m *machine) passOn(from ...value) value {
	var u unionBuilder
	for _, v := range from {
		for _, h := range holesIn(v) {
			if h, ok := m.refreshHole(h).(*hole); ok {
				u.add(m.derive(h, limits{chars: h.chars}), nil)
			}
		}
	}
	return u.value()
}

// mapText rewrites each constant, hole and unknown in the string v.
func (m *machine) mapText(v value, f func(value) value) value {
	m.steps += sizeOf(v)
	return mapAlts(v, func(v value) value {
		switch v := v.(type) {
		case *sequence:
			return newText(mapElements(v.parts, func(part value) value { return m.mapText(part, f) }))
		case *hole:
			return mapAlts(m.refreshHole(v), f)
		case *ir.Const:
			if v.Kind == ir.Null {
				return v
			}
		}
		return f(v)
	})
}
