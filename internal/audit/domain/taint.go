package domain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

const (
	// MaxPathDepth caps the properties that are told apart below one parameter.
	MaxPathDepth = 5
	// maxFacts caps the facts that one verdict carries.
	maxFacts = 64

	// AnyKey names the child that stands for every element or property.
	AnyKey = "\x00*"
	// KeysKey names the one that stands for their names.
	KeysKey = "\x00keys"
	// WordsKey names the child that stands for the words of a string, however often it is split.
	WordsKey = "\x00words"
)

// Source is the identity of one piece of input. A check narrows the source, not a variable,
// so it holds for every alias, and out of a helper that throws.
type Source struct {
	Request *Request
	// Param is the name that reports give it; empty for the whole arguments object.
	Param string
	// Named is set where a property read from it extends param.
	Named bool
	// Text is set where a schema has made sure that it is a string.
	// TextValues is set where it has made sure that all its properties are.
	Text, TextValues bool
	// Leads is set where its parent begins with it, as a URL does with its scheme.
	Leads    bool
	Checked  Cell
	Parent   *Source
	Key      string
	Depth    int
	Children map[string]*Source
	// CopyOf is the source whose checks hold for this one too, but not the other way round.
	CopyOf *Source
	// Encodes is what it is the JSON of.
	Encodes Value
	Whole   *SplitOrigin
	// Written holds what the program has stored in it, under AnyKey where the key isn't known.
	Written *Object
	// merged is set where it stands for several that are alike.
	merged bool
}

// Taint is a value that the attacker chooses, as it was known when it was read.
type Taint struct {
	Source *Source
	Constraint
	Escaping Escaping
	Trimmed  bool
	// Tool is the name, or the names, of the tool that was being served.
	Tool  Value
	Trace *Event
}

// Escaping is an interned command.Escaping, which keeps a taint small. Its zero value is none.
type Escaping struct {
	handle unique.Handle[command.Escaping]
}

// Escaped interns e.
func Escaped(e command.Escaping) Escaping {
	if e == (command.Escaping{}) {
		return Escaping{}
	}
	return Escaping{unique.Make(e)}
}

// Value gives what was interned.
func (e Escaping) Value() command.Escaping {
	if e == (Escaping{}) {
		return command.Escaping{}
	}
	return e.handle.Value()
}

// Within gives h under a further constraint. Where that leaves no choice, it is no longer input.
func (h *Taint) Within(l Constraint) Value {
	if l.Only != nil {
		return l.Only
	}
	met := h.and(l)
	if met == h.Constraint {
		return h
	}
	narrowed := *h
	narrowed.Constraint = met
	return &narrowed
}

// alike reports whether h and other would give the same findings.
func (h *Taint) alike(other *Taint) bool {
	return h.Source.Request.Handler == other.Source.Request.Handler && h.Source.Param == other.Source.Param &&
		h.Escaping == other.Escaping && h.hasOriginOf(other) && h.Constraint == other.Constraint
}

// hasOriginOf reports whether both came from one tool, or are doubts of one weight.
func (h *Taint) hasOriginOf(other *Taint) bool {
	a, b := h.Source.Request, other.Source.Request
	return a.Handler == b.Handler && (a.Doubt != nil && a.Doubt.Limit == b.Doubt.Limit || a.Doubt == nil && Same(h.Tool, other.Tool))
}

// Refresh writes into the taints of v what the current path has checked, so that it still
// holds for this copy after the path has merged with others.
func (heap *Heap) Refresh(v Value) Value {
	switch v := v.(type) {
	case *Taint:
		return heap.RefreshTaint(v)
	case *Union:
		if rest := heap.Request.forChosenTool(v); rest != nil {
			return heap.Refresh(rest)
		}
		if v.taints+v.doubts > 0 && Some(v, func(v Value) bool { return heap.Refresh(v) != v }) {
			return Map(v, heap.Refresh)
		}
	case *Sequence:
		// A long string is refreshed only at a sink, since that is costly.
		if v.holds&HoldsInput != 0 && v.Size <= MaxAlternatives && slices.ContainsFunc(v.Parts, heap.isStale) {
			return NewText(MapElements(v.Parts, func(part Value) Value { return OrUnknown(heap.Refresh(part)) }))
		}
	}
	return v
}

// isStale reports whether v is a taint that the path has narrowed, and that is still input.
func (heap *Heap) isStale(v Value) bool {
	t, ok := v.(*Taint)
	if !ok || t.Source.Checked.Value == nil {
		return false
	}
	now, ok := heap.RefreshTaint(t).(*Taint)
	return ok && now.Constraint != t.Constraint
}

// RefreshTaint gives h narrowed by what the current path has checked of its source.
func (heap *Heap) RefreshTaint(h *Taint) Value {
	s := h.Source
	if s == s.Request.Name {
		return s.Request.refreshName(h)
	}
	if s.Request == heap.Request {
		if tool := s.Request.ChosenTool(); tool != nil && tool != h.Tool {
			stamped := *h
			stamped.Tool = tool
			h = &stamped
		}
	}
	l := Unconstrained
	if checked, ok := s.Checked.Value.(*Constraint); ok {
		l = *checked
	}
	if s.Request.Listed != nil {
		l = l.and(s.Request.listedFor(cmp.Or(s.CopyOf, s)))
	}
	if s.CopyOf != nil {
		if checked, ok := s.CopyOf.Checked.Value.(*Constraint); ok {
			l = l.and(*checked)
		}
	}
	// What holds for every element holds for each, and its characters for the whole.
	if each := s.Parent.checkedElements(); each != nil && s.Key != KeysKey {
		l = l.and(*each)
	}
	if each := s.checkedElements(); each != nil && each.Only == nil {
		l = l.and(Constraint{Chars: each.Chars})
	} else if each != nil {
		if letters, all := lettersOf(each.Only); all {
			l = l.and(Constraint{Chars: letters})
		}
	}
	return h.Within(l)
}

// IsLetter reports whether s stands for each character of a string.
func (s *Source) IsLetter() bool { return s.Key == AnyKey && s.Parent.Text }

func (s *Source) checkedElements() *Constraint {
	if s == nil || s.Children[AnyKey] == nil {
		return nil
	}
	l, _ := s.Children[AnyKey].Checked.Value.(*Constraint)
	return l
}

// Child gives a property or an element of h.
func (heap *Heap) Child(h *Taint, key string) Value {
	written := h.Source.Written
	if written == nil || key == KeysKey || key == WordsKey {
		return heap.RefreshTaint(heap.child(h, key))
	}
	v := written.OwnValue(key)
	if v == nil {
		v = heap.child(h, key)
	}
	for _, f := range written.Fields {
		if (f.Name == AnyKey) != (key == AnyKey) {
			v = Join(v, Filter(f.Cell.Value, Tainted))
		}
	}
	return heap.Refresh(v)
}

// StoreIn writes a property of input. That makes a new value: a copy of the old one is still input.
func (heap *Heap) StoreIn(h *Taint, key string, v Value, certain bool) {
	s := h.Source
	if s.Written == nil {
		s.Written = &Object{Born: s.Checked.Born}
	}
	c := s.Written.Own(key)
	if c == nil {
		c = &Cell{Value: heap.child(h, key), Born: s.Checked.Born}
		s.Written.AddField(key, c)
	}
	if s.Request == heap.Request && Tainted(v) {
		s.Request.Modified = true
	}
	if !certain || key == AnyKey {
		v = Join(c.Value, v)
	}
	s.Written.Hold(v)
	heap.Store(c, v)
}

// child gives the input under a key, with nothing that was checked of it yet.
func (heap *Heap) child(h *Taint, key string) *Taint {
	parent := h.Source
	if parent.Depth >= MaxPathDepth {
		return heap.Derive(h, Constraint{Chars: h.Chars})
	}
	s := parent.Children[key]
	if s == nil {
		s = &Source{Request: parent.Request, Param: parent.Param, Parent: parent, Key: key, Depth: parent.Depth + 1, Text: parent.TextValues}
		s.Checked = Cell{Born: parent.Checked.Born, Kind: ConstraintCell}
		if _, err := strconv.Atoi(key); parent.Named && err != nil && !strings.HasPrefix(key, "\x00") {
			s.Named, s.Param = true, key
			if parent.Param != "" {
				s.Param = parent.Param + "." + key
			}
		}
		if parent.Children == nil {
			parent.Children = map[string]*Source{}
		}
		parent.Children[key] = s
	}
	l := Constraint{Chars: h.Chars, NoDash: h.NoDash && key == "0"}
	return &Taint{Source: s, Constraint: l, Tool: h.Tool, Trace: h.Trace}
}

// Derive gives new input that was computed from h. A check of one says nothing of the other.
func (heap *Heap) Derive(h *Taint, l Constraint) *Taint {
	both := &struct {
		taint  Taint
		source Source
	}{source: Source{Request: h.Source.Request, Param: h.Source.Param, Depth: h.Source.Depth, Checked: Cell{Born: heap.Clock, Kind: ConstraintCell}}}
	both.taint = Taint{Source: &both.source, Constraint: l, Tool: h.Tool, Trace: h.Trace}
	return &both.taint
}

// keepApart gives the input in a union an identity of its own, where a check of the union needn't be
// one of that input: `w || v` may be w. It is left as it is where the rest stands in for its absence.
func (heap *Heap) keepApart(v Value) Value {
	u, ok := v.(*Union)
	if !ok || u.taints+u.doubts == 0 {
		return v
	}
	return Map(u, func(v Value) Value {
		h, ok := v.(*Taint)
		if !ok || h.Source == h.Source.Request.Name || !slices.ContainsFunc(u.Alts, h.mayReplace) {
			return v
		}
		original := cmp.Or(h.Source.CopyOf, h.Source)
		copied := *h
		copied.Source = heap.Derive(h, h.Constraint).Source
		s := copied.Source
		s.CopyOf, s.Named, s.Text, s.TextValues, s.Written = original, original.Named, original.Text, original.TextValues, original.Written
		return &copied
	})
}

// mayReplace reports whether a union may be other while h is present.
func (h *Taint) mayReplace(other Alt) bool {
	if twin, ok := other.Value.(*Taint); ok && twin.Source == h.Source || !IsTextual(other.Value) || IsNull(other.Value) || IsBool(other.Value) {
		return false
	}
	l := other.Facts.on(&h.Source.Checked)
	return l == nil || l.Only == nil
}

// PassOn gives the result of code that we can't see into: whatever input went in may come out.
func (heap *Heap) PassOn(from ...Value) Value {
	var u UnionBuilder
	for _, v := range from {
		for _, h := range heap.TaintsIn(v) {
			if h, ok := heap.RefreshTaint(h).(*Taint); ok {
				u.admitTaint(heap.Derive(h, Constraint{Chars: h.Chars}), nil)
			}
		}
	}
	return u.Value()
}

// MapText rewrites each constant, taint and unknown in the string v.
func (heap *Heap) MapText(v Value, f func(Value) Value) Value {
	heap.Steps += altCount(v)
	return Map(v, func(v Value) Value {
		switch v := v.(type) {
		case *Sequence:
			return NewText(MapElements(v.Parts, func(part Value) Value { return heap.MapText(part, f) }))
		case *Taint:
			return Map(heap.RefreshTaint(v), f)
		case *Const:
			if v.Kind == ir.Null {
				return v
			}
		}
		return f(v)
	})
}

// SplitOrigin says what a source is a piece of, so that joining the pieces again is seen as a replace.
type SplitOrigin struct {
	Whole     *Taint
	Separator string
}

// CopyInput gives input with the same parts and checks as h, in which a write is none to h.
func (heap *Heap) CopyInput(h *Taint) *Taint {
	original := h.Source
	if original.Children == nil {
		original.Children = map[string]*Source{}
	}
	copied, s := *h, *original
	s.Checked, s.CopyOf = Cell{Born: heap.Clock, Kind: ConstraintCell}, cmp.Or(original.CopyOf, original)
	if copied.Source, s.Written = &s, nil; original.Written != nil {
		for _, f := range original.Written.Fields {
			heap.StoreIn(&copied, f.Name, f.Cell.Value, true)
		}
	}
	return &copied
}
