package interp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// keyName gives the property that key names, if it names exactly one.
func (m *Machine) keyName(key domain.Value) (string, bool) {
	switch key := key.(type) {
	case *domain.Const:
		return key.Text, true
	case *domain.Function:
		// Containers are keyed by class.
		return "\x00" + strconv.Itoa(key.Summary.ID), true
	}
	return "", false
}

func (m *Machine) isUnnamed(key domain.Value) bool {
	_, known := m.keyName(key)
	return !known
}

// access reads a property as the source does at n.
func (m *Machine) access(n *ir.Get, from, key domain.Value) domain.Value {
	if !n.Indexed {
		v := m.Index(withoutPointers(from), key)
		if o, ok := from.(*domain.Object); ok && o.Kind == domain.MapObject && domain.IsNumber(key) {
			// It is being taken apart.
			position, _ := compare.NumberOf(key)
			return domain.Join(m.ElementAt(m.ItemsOf(o), position), v)
		}
		if o, ok := from.(*domain.Object); ok && v == domain.Unknown && o.Kind != domain.RecordObject && m.methodRow(o, constantText(key)).Builtin != 0 {
			method := &domain.Native{Run: func(c *domain.Call) domain.Value { return m.callMethod(c.This, constantText(key), c) }}
			return domain.Join(v, &domain.Bound{Callee: method, This: o})
		}
		return v
	}
	switch from := from.(type) {
	case *domain.External:
		if m.Library.IndexesTypes {
			if s := m.GenericType(from, key); s != nil {
				return s
			}
		}
	case *domain.Function:
		if m.Library.Generics && (from.Class == nil || !domain.Every(key, domain.IsTextual)) {
			return from
		}
	case *domain.Object:
		m.Fallible = m.Fallible || domain.Tainted(key)
	}
	return domain.Join(m.CallHook(from, m.Library.Hooks.GetItem, key), m.Index(from, key))
}

// Index reads from[key].
func (m *Machine) Index(from, key domain.Value) domain.Value {
	if domain.ContentsOf(from)&domain.HoldsCode != 0 {
		if first := asFirstRead(key); first != key {
			key = first
			m.expose(from, exposed{why: "is in a table whose key may have been reassigned, and never seen called", depth: 2})
		}
	}
	if name, ok := m.keyName(key); ok {
		return m.Get(from, name)
	}
	if domain.Some(key, domain.Tainted) {
		// A word that may be missing is looked up only where it isn't.
		key = domain.Filter(key, domain.NotNull)
	}
	if len(domain.Alts(key)) > domain.MaxAlternatives && !domain.Tainted(key) {
		return m.indexByMany(from, key)
	}
	if input, several := domain.Filter(key, isTaint).(*domain.Union); several && len(input.Alts) > 2 {
		// Each would pick the same entries, and no check would hold for all of them.
		key = domain.Join(domain.Filter(key, func(v domain.Value) bool { return !isTaint(v) }), m.Derive(input.Alts[0].Value.(*domain.Taint), domain.Unconstrained))
	}
	return domain.OrUnknown(domain.Map(key, func(key domain.Value) domain.Value {
		if name, ok := m.keyName(key); ok {
			return m.Get(from, name)
		}
		return domain.Map(from, func(from domain.Value) domain.Value { return m.anyProperty(from, key) })
	}))
}

// asFirstRead gives a key as it was when the program was set up. Some assignment to a property such as
// name is in most programs, and would make every entry of a table of tools stand for all.
func asFirstRead(key domain.Value) domain.Value {
	if _, several := key.(*domain.Union); several {
		return domain.Filter(key, func(v domain.Value) bool { return v != domain.Reassigned })
	}
	return key
}

func isTaint(v domain.Value) bool {
	_, ok := v.(*domain.Taint)
	return ok
}

// indexByMany reads the entries of a table that the keys name. All other keys count as one.
func (m *Machine) indexByMany(from, keys domain.Value) domain.Value {
	table, ok := from.(*domain.Object)
	if !ok || table.Kind == domain.ListObject || table.Bases != nil {
		return domain.OrUnknown(domain.Map(from, func(from domain.Value) domain.Value { return m.anyProperty(from, keys) }))
	}
	var u domain.UnionBuilder
	for _, key := range domain.Alts(keys) {
		if name, ok := m.keyName(key.Value); ok {
			entry, _ := m.Find(table, table, name, 0)
			u.Add(m.Refresh(entry), key.Facts)
		}
	}
	if u.Add(m.Get(table, domain.AnyKey), nil); domain.Some(keys, m.isUnnamed) {
		for _, entry := range domain.Alts(m.anyProperty(table, domain.Unknown)) {
			if !slices.ContainsFunc(u.Alts, func(a domain.Alt) bool { return a.Value == entry.Value }) {
				u.Add(entry.Value, nil)
			}
		}
	}
	return u.Value()
}

// anyProperty reads a property whose name isn't known. Each entry carries the fact that the key is
// its name, so that a table of tools names the tool.
func (m *Machine) anyProperty(from, key domain.Value) domain.Value {
	switch from := from.(type) {
	case *domain.Object:
		if from.Kind == domain.ListObject {
			return domain.Join(m.Refresh(domain.AnyElement(m.ItemsOf(from))), domain.Undefined)
		}
		var u domain.UnionBuilder
		m.EachEntry(from, func(name, v domain.Value, certain bool) {
			if text, _ := domain.StringOf(name); certain || !domain.Tainted(name) && text != "" {
				u.Add(v, domain.Constrain(key, domain.Constraint{Only: name}))
			} else {
				u.Add(v, nil)
			}
		})
		// A class's methods are a table too, where input or the rest of a name picks one.
		if prefix := constantText(domain.PartsOf(key)[0]); domain.Tainted(key) || prefix != "" {
			m.eachMethod(from, func(name string, f domain.Value) {
				if !strings.HasPrefix(name, prefix) {
					return
				}
				u.Add(&domain.Bound{Callee: f, This: from}, domain.Constrain(key, domain.Constraint{Only: domain.Str(name)}))
			})
		}
		if u.Add(domain.Undefined, nil); m.mayHaveMore(from) && len(u.Alts) == 1 {
			return domain.Unknown
		}
		return u.Value()
	case *domain.Taint:
		return m.Child(from, domain.AnyKey)
	case *domain.External:
		return m.anyPart(from)
	case *domain.Message:
		return m.PassOn(from)
	case *domain.Function:
		if from.Properties != nil {
			return m.anyProperty(from.Properties, key)
		}
	case *domain.Sequence:
		return m.Substring(from)
	case *domain.Const:
		if from.Kind == ir.Null {
			return nil
		}
		return domain.AnyConst
	}
	return domain.Unknown
}

func (m *Machine) eachMethod(o *domain.Object, visit func(string, domain.Value)) {
	for _, base := range o.Bases {
		if prototype, ok := base.(*domain.Object); ok && prototype.Class != nil {
			for _, f := range prototype.Fields {
				if method, ok := f.Cell.Value.(*domain.Function); ok && method != prototype.Class {
					visit(f.Name, method)
				}
			}
		}
	}
}

// Get reads a property. A method comes bound to its receiver.
func (m *Machine) Get(from domain.Value, name string) domain.Value {
	if u, ok := from.(*domain.Union); ok {
		m.Steps += len(u.Alts)
		result := domain.Map(u, func(from domain.Value) domain.Value {
			if domain.IsNull(from) {
				return domain.Undefined
			}
			return m.Get(from, name)
		})
		return domain.OrUnknown(result)
	}
	v, inherited := m.property(from, name)
	if inherited && domain.Some(v, needsReceiver) {
		return domain.Map(v, func(v domain.Value) domain.Value {
			if needsReceiver(v) {
				return &domain.Bound{Callee: v, This: from}
			}
			return v
		})
	}
	if e, ok := v.(*domain.External); ok && e.Ambient != nil {
		return cmp.Or(m.ReadInput(*e.Ambient, name, nil), v)
	}
	return v
}

func needsReceiver(v domain.Value) bool {
	f, ok := v.(*domain.Function)
	return ok && f.UsesReceiver() && f.Prototype == nil
}

// anyPart gives an element or a property of an external value.
func (m *Machine) anyPart(e *domain.External) domain.Value {
	if !e.IsInstance() {
		return domain.Join(domain.Unknown, m.Kept(e))
	}
	return domain.Join(&domain.External{Symbol: domain.Anonymous, State: e.State}, m.Kept(e))
}

func (m *Machine) property(from domain.Value, name string) (v domain.Value, inherited bool) {
	switch from := from.(type) {
	case *domain.Object:
		return m.objectProperty(from, name)
	case *domain.Function:
		return m.functionProperty(from, name), false
	case *domain.External:
		return m.externalProperty(from, name), false
	case *domain.Bound:
		return domain.OrUnknown(m.presetMember(from, name)), false
	case *domain.Message:
		return m.MessageField(from, name), false
	case *domain.Schema:
		return m.SchemaProperty(from, name), false
	case *domain.Taint:
		if name == m.Library.Length {
			return domain.AnyIndex, false
		}
		if s := from.Source; s.Text || s.Parent == nil && !s.Named {
			if row, ok := m.Library.Properties[name]; ok {
				return m.RunBuiltin(row, &domain.Call{This: from}), false
			}
		}
		// Where a string's length is a property, it is the only one.
		if from.Source.Text && name > "9" && m.Library.Length != "" {
			return domain.Undefined, false
		}
		child := m.Child(from, name)
		if part, ok := child.(*domain.Taint); ok && part.Source.Parent == from.Source && slices.Contains(m.Library.Schemes, name) {
			part.Source.Leads = true
		}
		return child, false
	case *domain.Sequence, *domain.Const:
		switch {
		case domain.IsNull(from):
			return domain.Undefined, false
		case name == m.Library.Length:
			return domain.AnyIndex, false
		case name == m.Library.EnumValue && name != "":
			return from, false
		case m.Library.Properties[name].Builtin != 0:
			return m.RunBuiltin(m.Library.Properties[name], &domain.Call{This: from}), false
		case name != "" && name[0] <= '9', m.Library.Length == "" && domain.Tainted(from):
			return m.Substring(from), false
		}
	case *domain.Abstract:
		if from == domain.AnyConst {
			return from, false
		}
	}
	return domain.Unknown, false
}

func (m *Machine) objectProperty(o *domain.Object, name string) (domain.Value, bool) {
	if o.Kind == domain.ListObject {
		if name == m.Library.Length {
			return domain.LengthOf(o), false
		}
		if position, err := strconv.Atoi(name); err == nil && o.Shuffled && domain.Tainted(o) {
			return domain.Join(m.ElementAt(m.ItemsOf(o), position), m.Doubt(domain.Doubt{Reason: "it isn't known where in a list input lies"}, -1)), false
		} else if err == nil && m.suspicion != nil && m.mutated[name] {
			return m.suspected(m.ElementAt(m.ItemsOf(o), position), &o.Items, false), false
		} else if err == nil {
			return m.ElementAt(m.ItemsOf(o), position), false
		}
	}
	v, inherited := m.Find(o, o, name, MaxInheritance)
	if hooks := &m.Library.Hooks; v == nil && o.Kind == domain.RecordObject {
		v = m.missingProperty(o, name)
	} else if inherited && m.hasHook(hooks.DescribeGet) {
		v = cmp.Or(m.CallHook(v, hooks.DescribeGet, o, domain.Unknown), v)
	}
	if v == nil || o.Kind == domain.MapObject {
		m.TouchMissing(o, name)
		if m.suspicion != nil && m.mutated[name] {
			v = m.suspectedIn(name, v, &o.Items, true)
		} else {
			v = m.suspected(v, &o.Items, false)
		}
	}
	if o.Loose != nil {
		v = domain.Join(v, m.looseProperty(o, name))
	}
	if v == nil {
		switch {
		case name == m.Library.DefaultExport && o.Kind == domain.RecordObject:
			return o, false
		case o.Escaped || o.Kind != domain.RecordObject || m.mayHaveChanged(o, name):
			return domain.Unknown, false
		}
		return domain.Undefined, false
	}
	if m.Request == nil && domain.IsWord(v) && m.mayHaveChanged(o, name) {
		v = domain.Join(v, domain.Reassigned)
	} else if !domain.IsCode(v) && m.mayHaveChanged(o, name) {
		v = mayChange(v)
		m.stateReads++
	}
	return m.Refresh(v), inherited
}

// missingProperty gives what the hooks of o make of a property that it lacks, or nil.
func (m *Machine) missingProperty(o *domain.Object, name string) domain.Value {
	if name != "" && name[0] >= '0' && name[0] <= '9' && m.hookOf(o, m.Library.Hooks.Iterate) != nil {
		// It is being taken apart.
		position, _ := strconv.Atoi(name)
		return m.ElementAt(m.ItemsOf(o), position)
	}
	if !m.hasHook(m.Library.Hooks.GetMissing) {
		return nil
	}
	return m.CallHook(o, m.Library.Hooks.GetMissing, domain.Str(name))
}

// mayHaveChanged reports whether code that hasn't run yet may write this property.
func (m *Machine) mayHaveChanged(o *domain.Object, name string) bool {
	return o.Born < m.RootStart && m.mutated[name]
}

// mayHaveMore reports whether code that wasn't followed may have added entries to o.
func (m *Machine) mayHaveMore(o *domain.Object) bool { return o.Escaped || o.Born < m.RootStart }

// looseProperty reads what was stored under unknown keys. Where a loop copied all of
// an input's properties, that is the input's property of this name.
func (m *Machine) looseProperty(o *domain.Object, name string) domain.Value {
	if m.Touch(&o.Loose.Values); m.suspicion != nil && o.Loose.Values.Written {
		return m.suspected(o.Loose.Values.Value, &o.Loose.Values, true)
	}
	if o.Loose.Values.Value == nil {
		return nil
	}
	return domain.Join(domain.Undefined, domain.Map(o.Loose.Values.Value, func(v domain.Value) domain.Value {
		if h, ok := v.(*domain.Taint); ok && h.Source.Key == domain.AnyKey && h.Source.Parent.Named && h.Escaping == (domain.Escaping{}) {
			whole := *h
			whole.Source = h.Source.Parent
			return m.Child(&whole, name)
		}
		return v
	}))
}

// MaxInheritance caps the depth of a search through bases.
const MaxInheritance = 16

// Find looks name up in o and its bases, and gives nil where none has it.
func (m *Machine) Find(receiver domain.Value, o *domain.Object, name string, depth int) (v domain.Value, inherited bool) {
	if c := o.Own(name); c != nil && c.Value != nil {
		m.Touch(c)
		v := c.Value
		if c.Kind == domain.VolatileCell {
			v = mayChange(v)
		}
		if m.suspicion != nil && c.Kind == domain.VolatileCell && !m.mutated[name] {
			// It is an exported variable, which is assigned under its own name.
			v = m.suspected(v, c, true)
		} else if m.suspicion != nil {
			v = m.suspectedIn(name, v, c, c.Kind == domain.VolatileCell || m.mutated[name])
		}
		return m.Compute(v, receiver), false
	}
	if depth == 0 {
		return nil, false
	}
	m.Steps += len(o.Bases)
	if m.Exhausted() {
		depth = min(depth, 2)
	}
	if o.Lineage {
		depth = 1
	}
	var open domain.Value
	for _, base := range o.Bases {
		if f, ok := base.(*domain.Function); ok {
			base = m.propertiesOf(f)
		}
		if parent, ok := base.(*domain.Object); !ok {
			open = domain.Join(open, m.Get(base, name))
		} else if v, _ := m.Find(receiver, parent, name, depth-1); v != nil {
			if parent.OwnValue(name) == nil && (domain.Some(v, domain.IsTextual) || domain.Some(v, domain.IsExternal)) {
				// That may only be a guess of the parent's own bases.
				open = domain.Join(open, v)
				continue
			}
			return v, true
		} else if parent.Loose != nil {
			open = domain.Join(open, m.looseProperty(parent, name))
		}
	}
	return open, true
}

// Compute calls the getters among the alternatives of v.
func (m *Machine) Compute(v, receiver domain.Value) domain.Value {
	if _, ok := domain.First[*domain.Getter](v); !ok {
		return v
	}
	return domain.Map(v, func(v domain.Value) domain.Value {
		g, ok := v.(*domain.Getter)
		if !ok {
			return v
		}
		if variable := m.variableOf(g); variable != nil {
			return variable
		}
		return domain.OrUnknown(m.Maybe(func() domain.Value { return m.Call(g.Function, &domain.Call{This: receiver, Getter: true}) }))
	})
}

// variableOf gives the value of `() => variable`, as bundlers export, which needs no call. It gives nil for other getters.
func (m *Machine) variableOf(g *domain.Getter) domain.Value {
	if f, ok := g.Function.(*domain.Function); ok && f.Code != nil {
		if variable, ok := f.Code.Body.(*ir.Var); ok && variable.Scope != f.Code.Scope {
			outer := m.frame
			m.frame = f.Scope
			defer func() { m.frame = outer }()
			return m.read(variable)
		}
	}
	return nil
}

// Option gives what passes of the first of these properties of which something does. One that isn't known counts last.
func (m *Machine) Option(options domain.Value, keys []string, pass func(domain.Value) bool) (found domain.Value) {
	for _, key := range keys {
		if found = cmp.Or(domain.Filter(m.GetPath(options, key), pass), found); found != nil && found != domain.Unknown {
			break
		}
	}
	return found
}

// GetPath reads a dotted path of properties.
func (m *Machine) GetPath(v domain.Value, path string) domain.Value {
	if v == nil {
		return nil
	}
	for name := range strings.SplitSeq(path, ".") {
		v = m.Get(v, name)
	}
	return v
}
