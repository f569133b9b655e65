package interp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// update writes a property as the source does at n.
func (m *Machine) update(n *ir.Set, target, key, v domain.Value) {
	hooks := &m.Library.Hooks
	if n.Indexed {
		m.CallHook(target, hooks.SetItem, key, v)
	} else if m.CallHook(target, hooks.SetAny, key, v); m.hasHook(hooks.DescribeSet) {
		if o, ok := target.(*domain.Object); ok && domain.ClassOf(o) != nil {
			descriptor, _ := m.Find(o, domain.ClassOf(o).Prototype, constantText(key), MaxInheritance)
			if m.CallHook(descriptor, hooks.DescribeSet, o, v) != nil {
				return
			}
		}
	}
	m.Set(target, key, v)
}

// Set writes target[key]. Where either is in doubt, the old value may remain.
func (m *Machine) Set(target, key, v domain.Value) {
	if v = domain.OrUnknown(v); domain.ContentsOf(v)&domain.HoldsCode != 0 {
		key = asFirstRead(key)
	}
	targets, keys := domain.Alts(domain.Filter(target, domain.NotNull)), domain.Alts(key)
	certain := len(targets) == 1 && len(keys) == 1
	if unnamed := domain.Filter(key, m.isUnnamed); unnamed != nil && len(keys) > 1 {
		// These all go to one place.
		keys = append(slices.DeleteFunc(slices.Clone(keys), func(k domain.Alt) bool { return m.isUnnamed(k.Value) }), domain.Alt{Value: unnamed})
	}
	m.Steps += len(targets) * len(keys)
	for _, t := range targets {
		switch t := t.Value.(type) {
		case *domain.Taint:
			name, known := m.keyName(key)
			if !known || name != "" && name[0] <= '9' {
				name = domain.AnyKey
			}
			// A stream of input calls the listener that it is assigned.
			if m.StoreIn(t, name, v, certain); domain.IsCode(v) {
				m.HandOver(&domain.Call{Args: []domain.Value{v}}, m.PassOn(t))
			}
		case *domain.External:
			m.setExternal(t, key, v, certain)
		case *domain.Message:
			m.StoreInMessage(t, key, v)
		}
		o := m.Writable(t.Value)
		if o == nil {
			continue
		}
		if method, ok := v.(*domain.Function); ok && method.Home == nil && o.Class == nil && domain.IsCode(t.Value) {
			method.Home = t.Value
		}
		for _, k := range keys {
			name, known := m.keyName(k.Value)
			switch {
			case o.Kind == domain.ListObject && (!known || name != "" && name[0] <= '9'):
				m.SetElement(o, k.Value, v, certain)
			case known && m.setters[name] && m.callSetter(t.Value, o, name, v, certain):
			case known && m.Library.PromotesFields:
				m.SetField(cmp.Or(declaring(o, name, MaxInheritance), o), name, v, certain && !o.Many)
			case known:
				m.SetField(o, name, v, certain && !o.Many)
			default:
				m.SetLoose(o, k.Value, v)
			}
		}
	}
}

// declaring gives o, or the instance embedded in it, whose class has a member of this name, or nil.
func declaring(o *domain.Object, name string, depth int) *domain.Object {
	class := domain.ClassOf(o)
	if class == nil || depth == 0 {
		return nil
	}
	if slices.ContainsFunc(class.Class.Members, func(member ir.Member) bool { return member.Name == name }) {
		return o
	}
	for _, base := range o.Bases[1:] {
		if embedded, ok := base.(*domain.Object); ok {
			if found := declaring(embedded, name, depth/2); found != nil {
				return found
			}
		}
	}
	return nil
}

// callSetter calls the setter of a property, and reports whether there is one.
func (m *Machine) callSetter(receiver domain.Value, o *domain.Object, name string, v domain.Value, certain bool) bool {
	setter, _ := m.Find(receiver, o, ir.SetterOf(name), MaxInheritance)
	if setter = domain.Filter(setter, domain.IsCode); setter == nil {
		return false
	}
	call := func() domain.Value {
		return m.Call(setter, &domain.Call{This: receiver, Args: []domain.Value{v}, Discarded: true})
	}
	if certain {
		call()
	} else {
		m.Maybe(call)
	}
	return true
}

// Writable gives the object that takes v's properties, or nil.
func (m *Machine) Writable(v domain.Value) *domain.Object {
	switch v := v.(type) {
	case *domain.Object:
		return v
	case *domain.Function:
		if v.Class != nil && m.Library.ClassesShowMethods {
			return v.Prototype
		}
		return m.propertiesOf(v)
	}
	return nil
}

// SetField writes a named property. A write that isn't certain keeps the old value too.
func (m *Machine) SetField(o *domain.Object, name string, v domain.Value, certain bool) {
	c := o.Own(name)
	if c == nil {
		c = o.NewField(name)
		if m.NoteToolObject(o, name, v) {
			m.registrations++
		}
		if property, ok := strings.CutPrefix(name, ir.SetterPrefix); ok {
			m.setters[property] = true
		}
	}
	if !certain {
		v = domain.JoinCell(c, c.Value, v)
	}
	if o.Class != nil {
		m.noteMethod(name, v, o)
	}
	o.Hold(v)
	m.noteExternals(nil, name, v)
	m.Put(c, &o.Items, v, m.IsShared(o.Born) && (m.mutated[name] || c.Value == nil && o.Kind == domain.MapObject))
}

// SetLoose writes a property whose name isn't known.
func (m *Machine) SetLoose(o *domain.Object, key, v domain.Value) {
	o.Loosen()
	o.Hold(domain.Filter(key, domain.Tainted))
	o.Hold(v)
	m.Put(&o.Loose.Keys, &o.Items, domain.Join(o.Loose.Keys.Value, key), true)
	m.Put(&o.Loose.Values, &o.Items, domain.Join(o.Loose.Values.Value, v), o.Kind == domain.MapObject)
}

// SetElement stores v in a list, at a position that may not be known.
func (m *Machine) SetElement(o *domain.Object, position, v domain.Value, certain bool) {
	parts := o.Parts()
	name, _ := m.keyName(position)
	at, err := strconv.Atoi(name)
	if err == nil && at < 0 && len(parts)+at >= 0 && domain.AllPlain(parts) {
		at += len(parts)
	} else if err != nil {
		at = -1
	}
	m.WriteThrough(o, at, v)
	switch {
	case at == len(parts) && certain && domain.AllPlain(parts):
		m.Push(o, v)
	case at >= 0 && at < len(parts) && domain.AllPlain(parts[:at+1]):
		parts = slices.Clone(parts)
		if !certain {
			v = domain.Join(parts[at], v)
		}
		parts[at] = v
		m.SetItems(o, parts)
	default:
		// At a position that isn't known, it may also take the place of any element.
		from, until := 0, len(parts)
		if at >= 0 {
			// It is among those that follow the last whose position is known.
			from, until = slices.IndexFunc(parts, func(part domain.Value) bool { return !domain.IsPlain(part) }), min(at+1, until)
		}
		if from >= 0 && at < len(parts) && domain.Tainted(v) && until <= domain.MaxAlternatives {
			m.SetItems(o, slices.Concat(parts[:from], domain.MapElements(parts[from:until], func(old domain.Value) domain.Value { return domain.Join(old, v) }), parts[until:]))
		} else if at < 0 && domain.Tainted(v) {
			o.Shuffled = true
		}
		if !slices.ContainsFunc(parts, func(part domain.Value) bool { return domain.Same(part, &domain.Repeat{Value: v}) }) {
			m.Push(o, &domain.Repeat{Value: v})
		}
	}
}

// WriteThrough stores input in the lists that overlap o, for a position in o that is negative if it isn't known.
func (m *Machine) WriteThrough(o *domain.Object, at int, v domain.Value) {
	if len(o.Overlaps) == 0 || !domain.Tainted(v) {
		return
	}
	// A list without overlaps is one that the write has passed.
	overlaps := o.Overlaps
	o.Overlaps = nil
	for _, other := range overlaps {
		there, parts := at+other.Offset, other.With.Parts()
		switch {
		case other.With.Overlaps == nil:
		case !other.Known || at < 0:
			m.SetElement(other.With, domain.AnyIndex, v, false)
		case there >= 0 && (there < len(parts) || !domain.AllPlain(parts)):
			m.SetElement(other.With, domain.Int(there), v, false)
		}
	}
	o.Overlaps = overlaps
}

// Spread copies the properties of from into o.
func (m *Machine) Spread(o *domain.Object, from domain.Value) {
	options := domain.Alts(from)
	for _, a := range options {
		switch from := a.Value.(type) {
		case *domain.Const, *domain.Sequence, *domain.Function:
		case *domain.Object:
			m.Steps += len(from.Fields)
			if m.Touch(&from.Items); from.Kind == domain.ListObject && domain.Tainted(from) {
				m.SetLoose(o, domain.AnyIndex, domain.AnyElement(from.Parts()))
			}
			for _, f := range from.Fields {
				if f.Cell.Value == nil {
					continue
				}
				if v := m.Get(from, f.Name); !m.setters[f.Name] || !m.callSetter(o, o, f.Name, v, len(options) == 1) {
					m.SetField(o, f.Name, v, len(options) == 1)
				}
			}
			if from.Loose != nil && from.Loose.Values.Value != nil {
				m.SetLoose(o, from.Loose.Keys.Value, from.Loose.Values.Value)
			}
			for _, base := range from.Bases {
				if prototype, ok := base.(*domain.Object); !ok || prototype.Class == nil {
					m.spreadOpen(o, base)
				}
			}
			o.Escaped = o.Escaped || from.Escaped
		default:
			if h, ok := from.(*domain.Taint); from != domain.AnyBool && (!ok || !h.Source.Text) {
				m.spreadOpen(o, from)
			}
		}
	}
}

// spreadOpen spreads a value whose keys aren't known: it may replace any property so far.
func (m *Machine) spreadOpen(o *domain.Object, from domain.Value) {
	if _, known := from.(*domain.Object); !known {
		for _, f := range o.Fields {
			if f.Cell.Value != nil {
				m.SetField(o, f.Name, m.Get(from, f.Name), false)
			}
		}
	}
	o.Inherit(from)
}

// EachEntry visits the keys and values of o. An entry that isn't certain stands for any number.
func (m *Machine) EachEntry(o *domain.Object, visit func(key, v domain.Value, certain bool)) {
	m.entriesWithin(o, domain.MaxSearchDepth, visit)
}

func (m *Machine) entriesWithin(o *domain.Object, depth int, visit func(key, v domain.Value, certain bool)) {
	m.Steps += len(o.Fields)
	if m.Touch(&o.Items); m.suspicion != nil && o.Items.Written {
		doubt := m.suspected(domain.Unknown, &o.Items, true)
		visit(doubt, doubt, false)
	}
	for _, f := range o.Fields {
		if m.Touch(f.Cell); f.Cell.Value != nil && !slices.Contains(m.Library.Hidden, f.Name) && !strings.HasPrefix(f.Name, ir.SetterPrefix) {
			visit(domain.Str(f.Name), m.Refresh(m.Compute(f.Cell.Value, o)), true)
		}
	}
	if o.Loose != nil && o.Loose.Values.Value != nil {
		visit(m.Refresh(domain.Filter(o.Loose.Keys.Value, domain.NotNull)), m.Refresh(o.Loose.Values.Value), false)
	}
	for _, base := range o.Bases {
		switch base := base.(type) {
		case *domain.Object:
			if base.Class == nil && depth > 0 {
				m.entriesWithin(base, depth-1, visit)
			}
		case *domain.Taint:
			visit(m.Child(base, domain.KeysKey), m.Child(base, domain.AnyKey), false)
		default:
			part := m.anyProperty(base, domain.Unknown)
			visit(domain.Join(domain.Unknown, domain.Filter(part, domain.Tainted)), domain.OrUnknown(part), false)
		}
	}
}

// EntriesOf gives a list's worth of what f makes of each entry of v.
func (m *Machine) EntriesOf(v domain.Value, f func(key, v domain.Value) domain.Value) []domain.Value {
	var options [][]domain.Value
	for _, a := range domain.Alts(v) {
		var parts []domain.Value
		switch from := a.Value.(type) {
		case *domain.Const:
			if from.Kind == ir.Number {
				parts = []domain.Value{&domain.Repeat{Value: f(domain.AnyIndex, domain.AnyIndex)}}
			} else {
				parts = domain.MapElements(m.ItemsOf(from), func(v domain.Value) domain.Value { return f(domain.AnyIndex, v) })
			}
		case *domain.External, *domain.Message:
			part := m.anyProperty(from, domain.Unknown)
			parts = []domain.Value{&domain.Repeat{Value: f(domain.Join(domain.Unknown, domain.Filter(part, domain.IsTextual)), part)}}
		case *domain.Object:
			if from.Kind == domain.ListObject {
				parts = domain.MapElements(m.ItemsOf(from), func(v domain.Value) domain.Value { return f(KeyIn(from, v), v) })
				break
			}
			m.EachEntry(from, func(key, v domain.Value, certain bool) {
				// A key that is input may be any of the others, and take its place.
				if entry := f(domain.OrUnknown(key), v); certain && (from.Loose == nil || !domain.Tainted(from.Loose.Keys.Value)) {
					parts = append(parts, entry)
				} else {
					parts = append(parts, &domain.Repeat{Value: entry})
				}
			})
			if len(parts) == 0 && m.mayHaveMore(from) {
				parts = []domain.Value{&domain.Repeat{Value: f(domain.Unknown, domain.Unknown)}}
			}
		case *domain.Function, *domain.Bound:
			if parts = []domain.Value{&domain.Repeat{Value: f(domain.Unknown, domain.Unknown)}}; m.Library.IteratesFunctions {
				parts = m.yieldedBy(from, f)
			}
		case *domain.Sequence:
			parts = []domain.Value{&domain.Repeat{Value: f(domain.AnyIndex, m.Substring(from))}}
		case *domain.Taint:
			key := domain.Value(domain.AnyIndex)
			if !from.Source.Text {
				key = m.Child(from, domain.KeysKey)
			}
			parts = []domain.Value{&domain.Repeat{Value: f(key, m.Child(from, domain.AnyKey))}}
		default:
			parts = []domain.Value{&domain.Repeat{Value: f(domain.Unknown, domain.Unknown)}}
		}
		options = append(options, parts)
	}
	if len(options) == 1 {
		return options[0]
	}
	return domain.NewChoice(options...)
}

// KeyIn gives the key of an element of a list.
func KeyIn(list, element domain.Value) domain.Value {
	if o, ok := list.(*domain.Object); ok && o.Keyless {
		return element
	}
	return domain.AnyIndex
}

// Pair gives an entry as a list.
func (m *Machine) Pair(key, v domain.Value) domain.Value { return m.NewList([]domain.Value{key, v}) }

// ItemsOf gives the elements that a loop over v sees.
func (m *Machine) ItemsOf(v domain.Value) []domain.Value {
	switch v := v.(type) {
	case nil:
		return nil
	case *domain.Union:
		var options [][]domain.Value
		for _, a := range v.Alts {
			if domain.NotNull(a.Value) {
				options = append(options, m.ItemsOf(a.Value))
			}
		}
		m.Steps += len(options)
		return domain.NewItems(domain.NewChoice(options...)).Parts
	case *domain.External, *domain.Message:
		return []domain.Value{&domain.Repeat{Value: m.anyProperty(v, domain.Unknown)}}
	case *domain.Object:
		switch m.Touch(&v.Items); {
		case v.View != nil:
			return v.View.Read(nil)
		case m.suspicion != nil && v.Kind == domain.ListObject && v.Items.Written:
			return append(slices.Clip(v.Parts()), &domain.Repeat{Value: m.suspected(domain.Unknown, &v.Items, true)})
		case v.Kind == domain.ListObject && len(v.Parts()) == 0 && m.mayHaveMore(v) && !m.SettingUp():
			return []domain.Value{&domain.Repeat{Value: domain.Unknown}}
		case v.Kind == domain.ListObject:
			return v.Parts()
		case v.Kind == domain.MapObject && m.Library.MapsYieldKeys:
			return m.EntriesOf(v, func(key, _ domain.Value) domain.Value { return key })
		case v.Kind == domain.MapObject:
			return m.EntriesOf(v, m.Pair)
		}
		if items := m.iterate(v); items != nil {
			return items
		}
		return []domain.Value{&domain.Repeat{Value: domain.OrUnknown(m.PassOn(v))}}
	case *domain.Function, *domain.Bound:
		if m.Library.IteratesFunctions {
			return m.yieldedBy(v, func(first, _ domain.Value) domain.Value { return first })
		}
	case *domain.Taint:
		return []domain.Value{&domain.Repeat{Value: m.Child(v, domain.AnyKey)}}
	case *domain.Sequence:
		return []domain.Value{&domain.Repeat{Value: m.Substring(v)}}
	case *domain.Const:
		if v.Kind != ir.String {
			return nil
		}
		if len(v.Text) > MaxUnrolled {
			return []domain.Value{&domain.Repeat{Value: domain.AnyConst}}
		}
		var letters []domain.Value
		for _, letter := range v.Text {
			letters = append(letters, domain.Str(string(letter)))
		}
		return letters
	}
	return []domain.Value{&domain.Repeat{Value: domain.Unknown}}
}

// Recognise gives the package that o is a bundled copy of, or else o.
func (m *Machine) Recognise(v domain.Value) domain.Value {
	o, _ := v.(*domain.Object)
	if f, ok := v.(*domain.Function); ok {
		o = f.Properties
	}
	if o == nil {
		return v
	}
	for _, signature := range m.Library.Signatures {
		if len(o.Fields) >= len(signature.Properties) &&
			!slices.ContainsFunc(signature.Properties, func(name string) bool { return o.Own(name) == nil }) {
			return m.Global(signature.Path)
		}
	}
	return v
}
