package interp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/symbols"
)

// Code that isn't there to be read keeps what it is given. Input that is passed to it, or stored in one of
// its objects, may come out of its result, of that object, of its other arguments, and into its callbacks.

// CallUnknown calls such code. callee is nil where it has no name.
func (m *Machine) CallUnknown(callee *domain.External, c *domain.Call) domain.Value {
	if m.InDeadCode || m.givesUp() {
		return domain.OrUnknown(m.resultOf(callee, c))
	}
	given := m.PassOn(c.All()...)
	input, foreign := given, isForeign(c.This)
	if !isStruct(c.This) || foreign {
		input = domain.Join(m.PassOn(domain.Filter(c.This, func(v domain.Value) bool { return !domain.IsExternal(v) })), input)
	}
	if callee != nil {
		input = domain.Join(input, m.Kept(callee))
		m.expose(callee, exposed{why: "is one of more functions than the analysis tells apart, which is a limit", depth: 2, direct: true})
	}
	if receiver, ok := c.This.(*domain.External); ok && (callee == nil || receiver.State != callee.State) {
		input = domain.Join(input, m.Kept(receiver))
	}
	domain.EachElement(c.All(), func(v domain.Value) {
		m.expose(v, exposed{why: "is handed to code that wasn't read, and never seen called", direct: c.Discarded})
	})
	returned := m.HandOver(c, input)
	if callee != nil && given != nil {
		returned = domain.Join(returned, m.callFolded(callee.State.Folded, c))
	}
	if o, ok := c.This.(*domain.Object); foreign {
		for _, f := range o.Fields {
			returned = domain.Join(returned, domain.Filter(m.HandOver(&domain.Call{Args: []domain.Value{f.Cell.Value}}, input), domain.IsTextual))
		}
	} else if ok && callee != nil && c.Node != nil && c.Node.This == nil && !m.Library.PromotesFields {
		m.callOverrides(o, given)
	}
	result := m.resultOf(callee, c)
	if input == nil {
		return domain.Join(domain.OrUnknown(result), returned)
	}
	m.Fallible = true
	if c.Node != nil && c.Node.Awaited {
		// It has most likely been read from somewhere, and is no longer what the caller sent.
		if input = m.madeOf(input, c); given != nil {
			given = input
		}
	}
	if m.spill(callee, c, given, input); callee != nil && callee.Symbol != domain.Anonymous && domain.Some(input, isConstrained) {
		// It may decode what was checked.
		input = domain.Join(input, m.madeOf(input, c))
	}
	if c.Name != "" {
		input = m.Mark(input, c.Pos(), "passed through "+c.Name+"()")
	}
	if message, ok := m.Arg(c, 0).(*domain.Message); ok {
		input = domain.Join(input, message)
	}
	return domain.Join(domain.Join(input, result), returned)
}

// isForeign reports whether v is a literal of a type that isn't read.
func isForeign(v domain.Value) bool {
	if o, ok := v.(*domain.Object); ok && len(o.Bases) > 0 && o.Class == nil {
		e, ok := o.Bases[0].(*domain.External)
		return ok && !e.IsInstance() && e.IsResult()
	}
	return false
}

func isConstrained(v domain.Value) bool {
	t, ok := v.(*domain.Taint)
	return ok && t.Chars != charset.All
}

// madeOf gives the doubt for what a call made of input. A doubt that went in stays the reason.
func (m *Machine) madeOf(input domain.Value, c *domain.Call) domain.Value {
	if t, ok := domain.First[*domain.Taint](input); ok && !domain.Some(input, domain.IsInput) {
		return m.Derive(t, domain.Unconstrained)
	}
	return m.Doubt(domain.Doubt{Reason: "it isn't known what " + cmp.Or(c.Name, "a dependency") + "() makes of input"}, c.Pos())
}

// resultOf gives the object that a call of callee may give, or nil. It remembers what it may write to.
func (m *Machine) resultOf(callee *domain.External, c *domain.Call) domain.Value {
	if callee == nil {
		return nil
	}
	result := m.Extend(callee, "()")
	if callee.IsInstance() && !result.Exact {
		result = &domain.External{Symbol: result.Symbol, State: callee.State}
	} else if !result.Exact {
		result = m.NewInstance(result.Symbol)
	}
	domain.EachElement(c.All(), func(v domain.Value) {
		m.Retain(result, domain.Filter(v, func(v domain.Value) bool {
			e, isExternal := v.(*domain.External)
			return domain.IsList(v) && m.isOwn(v) || domain.IsCode(v) || isExternal && m.isOwnInstance(e) && e.State != result.State
		}))
		if options, ok := v.(*domain.Object); ok && options.Holds&domain.HoldsCode != 0 && m.Request != nil && m.isOwn(options) {
			for _, f := range options.Fields {
				m.Retain(result, domain.Filter(f.Cell.Value, domain.IsCode))
			}
		}
	})
	return result
}

func (m *Machine) isOwnInstance(e *domain.External) bool {
	return e.IsInstance() && e.State.Folded == nil && m.Request != nil && !m.IsShared(e.State.Given.Born)
}

// Retain adds to what an object of the running request was given.
func (m *Machine) Retain(e *domain.External, v domain.Value) {
	if given := &e.State.Given; v != nil && m.isOwnInstance(e) {
		e.State.Hold(v)
		m.Put(given, nil, domain.Join(given.Value, v), true)
	}
}

// Kept gives the input that e may give back, or nil. What many requests share may give anyone's, so that is a doubt.
func (m *Machine) Kept(e *domain.External) domain.Value {
	state := e.State
	switch m.Touch(&state.Given); {
	case state.Doubt != nil:
		return m.Derive(state.Doubt, domain.Unconstrained)
	case m.isOwnInstance(e):
		return m.PassOn(e)
	case m.suspicion != nil && state.Given.Written:
		return m.suspected(nil, &state.Given, true)
	case domain.Tainted(e) || domain.Tainted(state.Given.Value):
		if t, ok := domain.First[*domain.Taint](state.Given.Value); ok && t.Doubt() != nil {
			return m.Derive(t, domain.Unconstrained)
		}
		return m.keptDoubt(e, -1)
	}
	return nil
}

func (m *Machine) keptDoubt(e *domain.External, pos ir.Pos) domain.Value {
	return m.Doubt(domain.Doubt{Reason: cmp.Or(strings.Trim(e.Path, "()"), "an object that isn't known") + " may give back input that it was given"}, pos)
}

// WithKept gives v, with the input that the external values among it may give back.
func (m *Machine) WithKept(v domain.Value) domain.Value {
	if !domain.Some(v, domain.IsExternal) {
		return v
	}
	return domain.Map(v, func(v domain.Value) domain.Value {
		if e, ok := v.(*domain.External); ok && e.IsInstance() {
			return domain.Join(v, m.Kept(e))
		}
		return v
	})
}

// spill puts input wherever a call may have: in its receiver, and in the arguments that the caller keeps.
func (m *Machine) spill(callee *domain.External, c *domain.Call, given, input domain.Value) {
	if given != nil {
		switch o, isRecord := c.This.(*domain.Object); {
		case isRecord && c.Node != nil && c.Node.This != nil:
			// A base class keeps it in the instance.
			o.Inherit(given)
		case isRecord && o.Kind == domain.RecordObject && (callee == nil || callee.IsResult()):
			m.Absorb(o, m.madeOf(given, c))
		case callee != nil && (callee.IsInstance() || c.Discarded && callee.Model.Builtin == 0):
			m.Absorb(callee, given)
		case domain.IsList(c.This) || c.Discarded:
			m.Absorb(c.This, given)
		}
	}
	if c.Node == nil || len(c.Args) != len(c.Node.Args) {
		return
	}
	for i, target := range c.Args {
		switch c.Node.Args[i].(type) {
		case *ir.Var, *ir.Get, *ir.Operator:
			others := slices.Delete(slices.Clone(c.All()), i, i+1)
			if domain.Some(target, isReference) && (domain.Tainted(c.This) || domain.ContentsOfAll(others)&domain.HoldsInput != 0 || !domain.Tainted(target)) {
				m.fillArgument(target, others, input, c, i == 0)
			}
		}
	}
}

// fillArgument puts input in one argument of a call. A first one is filled as a merge or a copy would.
func (m *Machine) fillArgument(target domain.Value, others []domain.Value, input domain.Value, c *domain.Call, first bool) {
	for _, a := range domain.Alts(target) {
		switch v := a.Value.(type) {
		case *domain.External:
			if m.isOwnInstance(v) {
				m.Absorb(v, input)
			}
		case *domain.Object:
			if domain.IsPointer(v) {
				m.Absorb(v, input)
				continue
			}
			if !c.Discarded && !m.isOwn(v) {
				continue
			}
			for _, other := range others {
				if from, ok := other.(*domain.Object); ok && first && c.Discarded && !domain.IsList(v) {
					m.EachEntry(from, func(key, entry domain.Value, _ bool) {
						if domain.Tainted(entry) {
							m.Set(v, key, domain.Join(m.Index(v, key), entry))
						}
					})
				}
			}
			m.Absorb(v, m.madeOf(input, c))
		}
	}
}

// Absorb stores input at some place in target.
func (m *Machine) Absorb(target, input domain.Value) {
	if input == nil {
		m.NoteUncalled(m.hookOf(target, m.Library.Hooks.Write))
	}
	if input == nil || m.Nesting > MaxNesting {
		return
	}
	m.Nesting += MaxNesting / domain.MaxSearchDepth
	defer func() { m.Nesting -= MaxNesting / domain.MaxSearchDepth }()
	for _, a := range domain.Alts(target) {
		switch v := a.Value.(type) {
		case *domain.Taint:
			if s := v.Source; !s.Text && s.Request == m.Request && (s.Named || v.Doubt() != nil) {
				m.StoreIn(v, domain.AnyKey, input, false)
			}
		case *domain.Object:
			switch {
			case hasAbsorbed(v, input):
			case domain.IsList(v):
				m.SetElement(v, domain.Int(len(v.Parts())+1), input, false)
			case domain.IsPointer(v):
				m.fillPointer(v, input)
			default:
				m.SetLoose(v, domain.Unknown, input)
				m.CallHook(v, m.Library.Hooks.Write, input)
			}
		case *domain.External:
			m.Give(v, input)
		}
	}
}

// hasAbsorbed reports whether input is a doubt whose like o holds already, at a place that isn't known.
func hasAbsorbed(o *domain.Object, input domain.Value) bool {
	var held domain.Value
	if o.Loose != nil && o.Class == nil && domain.ClassOf(o) == nil {
		held = o.Loose.Values.Value
	} else if domain.IsList(o) && o.Watch == nil && len(o.Parts()) > 0 {
		if last, ok := o.Parts()[len(o.Parts())-1].(*domain.Repeat); ok {
			held = last.Value
		}
	}
	unchecked := func(v domain.Value) bool { t, ok := v.(*domain.Taint); return !ok || t.Source.Checked.Value == nil }
	return !domain.Some(input, domain.IsInput) && domain.HasLike(held, input) && domain.Every(held, unchecked)
}

// Give hands input to an external object, which hands it on to all that it was given before.
func (m *Machine) Give(e *domain.External, input domain.Value) {
	given := &e.State.Given
	if domain.HasLike(given.Value, input) {
		return
	}
	if !m.isOwnInstance(e) {
		if !domain.Tainted(given.Value) {
			doubt := m.keptDoubt(e, -1)
			m.Put(given, nil, doubt, true)
			m.Steps += len(e.State.Folded)
			for _, folded := range e.State.Folded {
				m.Absorb(folded, doubt)
			}
		}
		return
	}
	earlier := given.Value
	m.Retain(e, input)
	for _, a := range domain.Alts(earlier) {
		if domain.IsCode(a.Value) {
			m.Maybe(func() domain.Value { return m.Callback(a.Value, &domain.Repeat{Value: input}) })
		} else if isReference(a.Value) {
			m.Absorb(a.Value, input)
		}
	}
}

// HandOver gives a call's arguments to code that isn't followed. Callbacks that can see input run now, and
// all may run later. It gives what they return, and the functions themselves, since a wrapper's result
// stands for what it wraps.
func (m *Machine) HandOver(c *domain.Call, input domain.Value) domain.Value {
	var results domain.UnionBuilder
	hand := func(argument domain.Value, isOperand bool) {
		for _, a := range domain.Alts(domain.Filter(argument, domain.IsCode)) {
			if isOperand {
				results.Add(a.Value, nil)
			}
			m.postpone(a.Value)
			if f, ok := a.Value.(*domain.Function); (input != nil || m.ownContents(a.Value)&domain.HoldsInput != 0) && (!ok || f.Class == nil) {
				result := m.Maybe(func() domain.Value { return m.Callback(a.Value, &domain.Repeat{Value: domain.OrUnknown(input)}) })
				results.Add(domain.Filter(result, domain.Tainted), nil)
			} else {
				m.NoteUncalled(a.Value)
			}
		}
	}
	domain.EachElement(c.All(), func(argument domain.Value) {
		hand(argument, true)
		for _, a := range domain.Alts(argument) {
			if o, ok := a.Value.(*domain.Object); ok && o.Kind != domain.ListObject {
				o.Escaped = true
				for i := 0; i < len(o.Fields) && o.Holds&domain.HoldsCode != 0 && (o == c.Named || m.Request != nil && m.isOwn(o)); i++ {
					hand(o.Fields[i].Cell.Value, o == c.Named)
				}
			}
		}
	})
	return results.Value()
}

// NoteUncalled is told of functions that would have been called if there had been input.
func (m *Machine) NoteUncalled(functions domain.Value) {
	if m.Run != nil && !m.InDeadCode && !m.Run.Latent {
		m.Run.Latent = domain.Some(functions, m.leadsToSink)
	}
}

// externalProperty reads a property of an external value: what the program stored there, or a part of it.
func (m *Machine) externalProperty(e *domain.External, name string) domain.Value {
	member := m.Member(e, name)
	state := e.State
	switch {
	case !e.IsInstance():
		return m.withStored(member)
	case member.Exact || member.Ambient != nil:
		return member
	case state.Folded != nil || state.Doubt != nil:
		return domain.Join(e, m.Kept(e))
	}
	fields := m.fieldsOf(e)
	c := fields.Own(name)
	if c == nil {
		part := m.NewInstance(member.Symbol)
		part.State.Given.Born = fields.Born
		c = &domain.Cell{Value: part, Born: fields.Born}
		fields.AddField(name, c)
		fields.Hold(part)
	}
	if m.Touch(&state.Given); domain.Tainted(state.Given.Value) {
		return domain.Join(m.ReadCell(c), m.Kept(e))
	}
	return m.ReadCell(c)
}

func (m *Machine) fieldsOf(e *domain.External) *domain.Object {
	if e.State.Fields == nil {
		e.State.Fields = domain.NewObjectAt(domain.RecordObject, e.State.Given.Born)
		e.State.Hold(e.State.Fields)
	}
	return e.State.Fields
}

// withStored gives a package's member, or what the program has assigned to it.
func (m *Machine) withStored(e *domain.External) domain.Value {
	if m.Touch(&e.Stored); e.Stored.Value == nil {
		return e
	}
	return m.suspected(domain.Join(m.Refresh(e.Stored.Value), e), &e.Stored, false)
}

// setExternal writes a property of an external value.
func (m *Machine) setExternal(e *domain.External, key, v domain.Value, certain bool) {
	name, known := m.keyName(key)
	if e.Path == m.Library.Processes.Environment {
		m.SetVariable(key, v)
	}
	if code := domain.Filter(v, domain.IsCode); code != nil {
		m.expose(code, exposed{why: "is stored in an object of code that wasn't read, and never seen called", direct: true})
		m.Retain(e, code)
		m.postpone(code)
	}
	switch {
	case !known || e.State.Folded != nil:
		m.Give(e, m.PassOn(v))
	case e.IsInstance():
		m.externalProperty(e, name)
		m.SetField(m.fieldsOf(e), name, v, certain)
	case e.Depth >= symbols.MaxDepth:
		// Its members aren't told apart.
		m.Give(e, m.PassOn(v))
	case isReference(v) || domain.Tainted(v):
		stored := &m.Member(e, name).Stored
		m.Put(stored, nil, domain.Join(stored.Value, v), true)
	}
}

// materialise gives an identity to a value that isn't known and is about to be given input, by storing
// a new object in the variable or property that n names.
func (m *Machine) materialise(n ir.Node, v domain.Value) domain.Value {
	if !domain.Some(v, domain.IsUnknown) || !domain.Every(v, func(v domain.Value) bool { return v == domain.Unknown || domain.IsNull(v) }) {
		return v
	}
	instance := m.NewInstance(domain.Anonymous)
	switch n := n.(type) {
	case *ir.Var:
		m.assign(n, instance)
	case *ir.Get:
		if isPlace(n) {
			m.Set(m.materialise(n.Object, m.Eval(n.Object)), m.Eval(n.Key), instance)
		}
	}
	return instance
}

// isPlace reports whether n is a variable or a path from one, which can be evaluated again.
func isPlace(n ir.Node) bool {
	switch n := n.(type) {
	case *ir.Var, *ir.Const:
		return true
	case *ir.Get:
		return isPlace(n.Object) && isPlace(n.Key)
	}
	return false
}

// callFolded calls those of the functions that a union had no room for which may lead to a sink. All are exposed besides,
// which stands for those that there is no time for.
func (m *Machine) callFolded(folded []domain.Value, c *domain.Call) (result domain.Value) {
	m.Steps += len(folded) / 4
	for _, f := range folded {
		if !m.leadsToSink(f) {
			continue
		}
		if m.outOfTime() {
			m.Unfollowed = true
		} else {
			result = domain.Join(result, m.Maybe(func() domain.Value { return m.callEntry(f, c) }))
		}
	}
	return result
}
