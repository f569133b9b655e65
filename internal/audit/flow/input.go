package flow

import (
	"cmp"
	"slices"
	"strconv"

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
