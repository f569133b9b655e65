package interp

import (
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// set writes target[key]. Where either is in doubt, the old value may remain.
func (m *machine) set(target, key, v domain.Value) {
	v = domain.OrUnknown(v)
	targets, keys := domain.Alts(domain.Filter(target, domain.NotNull)), domain.Alts(key)
	certain := len(targets) == 1 && len(keys) == 1
	m.Steps += len(targets) * len(keys)
	for _, t := range targets {
		if h, ok := t.Value.(*domain.Taint); ok {
			m.overwriteInput(h, key, v)
		}
		o := m.writable(t.Value)
		if o == nil {
			continue
		}
		if method, ok := v.(*domain.Function); ok && method.Home == nil && domain.IsCode(t.Value) {
			method.Home = t.Value
		}
		for _, k := range keys {
			name, known := m.keyName(k.Value)
			switch {
			case o.Kind == domain.ListObject && (!known || name != "" && name[0] <= '9'):
				m.setElement(o, name, v, certain)
			case known:
				m.SetField(o, name, v, certain)
			default:
				m.setLoose(o, k.Value, v)
			}
		}
	}
}

// overwriteInput handles `args.x = clean(args.x)`: the property now keeps to the limits of its new value.
func (m *machine) overwriteInput(h *domain.Taint, key, v domain.Value) {
	name, ok := domain.StringOf(key)
	if !ok {
		return
	}
	old, ok := m.Child(h, name).(*domain.Taint)
	if !ok {
		return
	}
	if !domain.Tainted(v) {
		m.Store(&old.Source.Checked, &domain.Constraint{Only: v})
	} else if cleaned, ok := v.(*domain.Taint); ok {
		m.Store(&old.Source.Checked, &cleaned.Constraint)
	}
}

func (m *machine) writable(v domain.Value) *domain.Object {
	switch v := v.(type) {
	case *domain.Object:
		return v
	case *domain.Function:
		return m.propertiesOf(v)
	}
	return nil
}

func (m *machine) SetField(o *domain.Object, name string, v domain.Value, certain bool) {
	c := o.Own(name)
	if c == nil {
		c = &domain.Cell{Born: o.Born}
		o.AddField(name, c)
		m.noteToolObject(o, name, v)
	}
	if !certain {
		v = domain.JoinCell(c, c.Value, v)
	}
	if o.Class != nil {
		m.noteMethod(name, v, o)
	}
	if inner, ok := v.(*domain.Object); ok && inner.Owner == nil {
		inner.Owner = o
	}
	o.Gain(domain.ContentsOf(v))
	m.noteStored(nil, name, v)
	m.Store(c, v)
}

func (m *machine) setLoose(o *domain.Object, key, v domain.Value) {
	if o.Loose == nil {
		o.Loose = &domain.LooseFields{domain.Cell{Born: o.Born}, domain.Cell{Born: o.Born}}
	}
	o.Gain(domain.ContentsOf(key)&domain.HoldsInput | domain.ContentsOf(v))
	m.Store(&o.Loose.Keys, domain.Join(o.Loose.Keys.Value, key))
	m.Store(&o.Loose.Values, domain.Join(o.Loose.Values.Value, v))
}

func (m *machine) setElement(o *domain.Object, position string, v domain.Value, certain bool) {
	parts := o.Parts()
	at, err := strconv.Atoi(position)
	if err != nil || at < 0 || at >= len(parts) || !domain.AllPlain(parts[:at+1]) {
		if !slices.ContainsFunc(parts, func(part domain.Value) bool { return domain.Same(part, &domain.Repeat{v}) }) {
			m.Push(o, &domain.Repeat{v})
		}
		return
	}
	parts = slices.Clone(parts)
	if !certain {
		v = domain.Join(parts[at], v)
	}
	parts[at] = v
	m.SetItems(o, parts)
}

// spread copies the properties of from into o.
func (m *machine) spread(o *domain.Object, from domain.Value) {
	options := domain.Alts(from)
	for _, a := range options {
		switch from := a.Value.(type) {
		case *domain.Const, *domain.Sequence, *domain.Function:
		case *domain.Object:
			m.Steps += len(from.Fields)
			for _, f := range from.Fields {
				if f.Cell.Value != nil {
					m.SetField(o, f.Name, m.get(from, f.Name), len(options) == 1)
				}
			}
			if from.Loose != nil && from.Loose.Values.Value != nil {
				m.setLoose(o, from.Loose.Keys.Value, from.Loose.Values.Value)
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
func (m *machine) spreadOpen(o *domain.Object, from domain.Value) {
	if _, known := from.(*domain.Object); !known {
		for _, f := range o.Fields {
			if f.Cell.Value != nil {
				m.SetField(o, f.Name, m.get(from, f.Name), false)
			}
		}
	}
	o.Inherit(from)
}

// eachEntry visits the keys and values of o. An entry that isn't certain stands for any number.
func (m *machine) eachEntry(o *domain.Object, visit func(key, v domain.Value, certain bool)) {
	m.entriesWithin(o, domain.MaxSearchDepth, visit)
}

func (m *machine) entriesWithin(o *domain.Object, depth int, visit func(key, v domain.Value, certain bool)) {
	m.Steps += len(o.Fields)
	for _, f := range o.Fields {
		if f.Cell.Value != nil && f.Name != "__esModule" && f.Name != "__proto__" {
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
		case *domain.Abstract, *domain.External:
			visit(domain.Unknown, domain.Unknown, false)
		}
	}
}

// EntriesOf gives a list's worth of what f makes of each entry of v.
func (m *machine) EntriesOf(v domain.Value, f func(key, v domain.Value) domain.Value) []domain.Value {
	var options [][]domain.Value
	for _, a := range domain.Alts(v) {
		var parts []domain.Value
		switch from := a.Value.(type) {
		case *domain.Const:
		case *domain.Object:
			if from.Kind == domain.ListObject {
				parts = domain.MapElements(m.ItemsOf(from), func(v domain.Value) domain.Value { return f(domain.AnyIndex, v) })
				break
			}
			m.eachEntry(from, func(key, v domain.Value, certain bool) {
				if entry := f(domain.OrUnknown(key), v); certain {
					parts = append(parts, entry)
				} else {
					parts = append(parts, &domain.Repeat{entry})
				}
			})
			if len(parts) == 0 && m.mayHaveMore(from) {
				parts = []domain.Value{&domain.Repeat{f(domain.Unknown, domain.Unknown)}}
			}
		case *domain.Sequence:
			parts = []domain.Value{&domain.Repeat{f(domain.AnyIndex, m.substring(from))}}
		case *domain.Taint:
			key := domain.Value(domain.AnyIndex)
			if !from.Source.Text {
				key = m.Child(from, domain.KeysKey)
			}
			parts = []domain.Value{&domain.Repeat{f(key, m.Child(from, domain.AnyKey))}}
		default:
			parts = []domain.Value{&domain.Repeat{f(domain.Unknown, domain.Unknown)}}
		}
		options = append(options, parts)
	}
	if len(options) == 1 {
		return options[0]
	}
	return domain.NewChoice(options...)
}

func (m *machine) pair(key, v domain.Value) domain.Value { return m.NewList([]domain.Value{key, v}) }

// ItemsOf gives the elements that a loop over v sees.
func (m *machine) ItemsOf(v domain.Value) []domain.Value {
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
		m.Steps += len(options) * len(options)
		return domain.NewItems(domain.NewChoice(options...)).Parts
	case *domain.Object:
		switch {
		case v.Kind == domain.ListObject && len(v.Parts()) == 0 && m.mayHaveMore(v) && !m.settingUp():
			return []domain.Value{&domain.Repeat{domain.Unknown}}
		case v.Kind == domain.ListObject:
			return v.Parts()
		case v.Kind == domain.MapObject && m.library.MapsYieldKeys:
			return m.EntriesOf(v, func(key, _ domain.Value) domain.Value { return key })
		case v.Kind == domain.MapObject:
			return m.EntriesOf(v, m.pair)
		}
		return []domain.Value{&domain.Repeat{domain.OrUnknown(m.PassOn(v))}}
	case *domain.Taint:
		return []domain.Value{&domain.Repeat{m.Child(v, domain.AnyKey)}}
	case *domain.Sequence:
		return []domain.Value{&domain.Repeat{m.substring(v)}}
	case *domain.Const:
		if v.Kind != ir.String {
			return nil
		}
		if len(v.Text) > maxUnrolled {
			return []domain.Value{&domain.Repeat{domain.AnyConst}}
		}
		var letters []domain.Value
		for _, letter := range v.Text {
			letters = append(letters, domain.Str(string(letter)))
		}
		return letters
	}
	return []domain.Value{&domain.Repeat{domain.Unknown}}
}

// recognise gives the package that o is a bundled copy of, or else o.
func (m *machine) recognise(v domain.Value) domain.Value {
	o, _ := v.(*domain.Object)
	if f, ok := v.(*domain.Function); ok {
		o = f.Properties
	}
	if o == nil {
		return v
	}
	for _, signature := range m.library.Signatures {
		if len(o.Fields) >= len(signature.Properties) &&
			!slices.ContainsFunc(signature.Properties, func(name string) bool { return o.Own(name) == nil }) {
			return m.global(signature.Path)
		}
	}
	return v
}
