package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

// A call that isn't followed is not forgotten. Whatever input goes in is taken to come out, and the call is
// deferred: one run, on arguments that cover those of all such calls, shows what else the function may do.

// skip stands in for a call that isn't followed.
func (m *Machine) skip(f *domain.Function, c *domain.Call) domain.Value {
	s := f.Summary
	s.Skipped = true
	m.Steps += 4
	result := domain.Value(domain.Unknown)
	// A function that gave an instance or a shared object may give it again.
	if last, ok := s.LastResult.(*domain.Object); ok && last.Kind == domain.RecordObject && len(last.Bases) > 0 && !domain.Tainted(last) {
		result = domain.Join(last, result)
	} else if domain.Some(s.LastResult, isReference) {
		result = m.NewInstance(domain.Anonymous)
	}
	// So too one that starts a process. Those that run code are in bundles' tables of built-ins, and would spread everywhere.
	result = domain.Join(result, domain.Filter(s.LastResult, func(v domain.Value) bool {
		e, ok := v.(*domain.External)
		return ok && e.Exact && e.Model.Sink != nil && !e.Model.Sink.RunsCode()
	}))
	hasInput := m.heldBy(f, c)&domain.HoldsInput != 0
	deferred := m.Request != nil || hasInput
	domain.EachElement(c.All(), func(v domain.Value) {
		if o, ok := v.(*domain.Object); ok {
			o.Escaped = true
		} else if domain.IsCode(v) {
			result = domain.Join(result, v)
		}
		if !deferred && offersCode(v) {
			m.expose(v, exposed{why: "is handed to a call that was past a limit", depth: 1})
		}
	})
	if o, ok := c.This.(*domain.Object); ok && f.Prototype != nil {
		o.Escaped = true
	}
	if !deferred {
		m.exposeResultOf(f)
		return result
	}
	if !s.ReachesSink && m.solver.InDependency(f.Code) && !m.solver.LeadsToSink(f.Code) {
		return domain.Join(result, m.CallUnknown(nil, c))
	}
	if m.suspicion != nil && (!s.ReachesSink || m.suspects&callers != 0) {
		m.Unfollowed = m.Unfollowed || s.ReachesSink && hasInput
		return domain.Join(result, m.suspectCall(f, c))
	}
	d := m.deferCall(f, c)
	m.Fallible = m.Fallible || hasInput
	if m.Touch(&d.Leads); s.ReachesSink {
		m.sinks++
	}
	// A deferred call doesn't run again when this one turns out to lead somewhere.
	if !d.Undecides && hasInput && (s.ReachesSink && m.root.reportsArguments() || m.root != nil && m.root.Kind == DeferredRoot && m.root.Deferred.Limit) {
		d.Undecides = true
		m.solver.Schedule(m.deferred[d])
	}
	return domain.Join(domain.Join(result, m.passOnOwn(c)), m.effectsOf(d, f, c))
}

func isReference(v domain.Value) bool { return !domain.IsTextual(v) }

// passOnOwn gives the input in the arguments that isn't shared state, which the deferred call sees for itself.
func (m *Machine) passOnOwn(c *domain.Call) (input domain.Value) {
	domain.EachElement(c.All(), func(v domain.Value) {
		if t, ok := m.Refresh(v).(*domain.Taint); ok && t.Source.Named && t.Source.Param == "" && t.Source.Written == nil {
			// What is made of all the arguments most likely keeps their names.
			t = m.Derive(t, domain.Constraint{Chars: t.Chars})
			t.Source.Named, input = true, domain.Join(input, t)
		} else if domain.Tainted(v) {
			input = domain.Join(input, m.PassOn(domain.Filter(v, m.isOwn)))
		}
	})
	if this := domain.Filter(c.This, m.isOwn); domain.Tainted(this) {
		input = domain.Join(input, m.Doubt(domain.Doubt{Reason: "a method of an object that holds input was past a limit", Limit: true}, c.Pos()))
	}
	return input
}

// isOwn reports whether v is no object, and no closure, of shared state.
func (m *Machine) isOwn(v domain.Value) bool {
	switch v := v.(type) {
	case *domain.Object:
		return !m.IsShared(v.Born)
	case *domain.Function:
		return !m.IsShared(v.Born())
	case *domain.External:
		return !m.IsShared(v.State.Given.Born)
	}
	return true
}

func (m *Machine) isWritable(v domain.Value) bool {
	e, isExternal := v.(*domain.External)
	return isExternal && m.isOwnInstance(e) || (domain.IsList(v) || domain.IsRecord(v)) && m.isOwn(v)
}

func isUnconstrained(v domain.Value) bool {
	t, ok := v.(*domain.Taint)
	return ok && t.Constraint == domain.Unconstrained && t.Escaping == (domain.Escaping{})
}

// effectsOf does what a deferred call is known to, and gives the input that it may give besides its arguments.
func (m *Machine) effectsOf(d *domain.Deferred, f *domain.Function, c *domain.Call) domain.Value {
	m.Publish()
	m.modifyOperands(f, c, func() domain.Value {
		if m.Touch(&d.Modifies); d.Modifies.Value == nil && c.Discarded && f.Summary.InputRuns == 0 && c.Holds()&domain.HoldsKnownInput != 0 {
			// It is called for its effects, and nothing is known of them yet.
			return m.Doubt(domain.Doubt{Reason: "a call of " + describe(f) + " was past a limit", Limit: true}, c.Pos())
		}
		return m.PassOn(d.Modifies.Value)
	})
	open := false
	domain.EachElement(append([]domain.Value{c.This}, c.Args...), func(v domain.Value) { open = open || domain.Some(v, isUnconstrained) })
	// A result that may be any input already can't be worse.
	if c.Discarded || open {
		return nil
	}
	m.Touch(&d.Leaks)
	return m.PassOn(d.Leaks.Value)
}

// modifyOperands stores a doubt, if there is one, wherever in the request's own state a call that isn't followed may write:
// in its operands, and in the variables that it and they close over.
func (m *Machine) modifyOperands(f *domain.Function, c *domain.Call, doubt func() domain.Value) {
	var modify func(v domain.Value, depth int)
	modify = func(v domain.Value, depth int) {
		for _, a := range domain.Alts(v) {
			if m.isWritable(a.Value) {
				m.Absorb(a.Value, doubt())
			}
			o, isObject := a.Value.(*domain.Object)
			if closure := domain.ClosureOf(a.Value); closure != nil && depth > 0 && m.isOwn(closure) && doubt() != nil {
				m.eachCaptured(closure, func(cell *domain.Cell) {
					if modify(cell.Value, 0); cell.Kind == domain.VolatileCell {
						m.Put(cell, nil, domain.Join(cell.Value, doubt()), false)
					}
				})
			} else if isObject && depth > 1 && o.Holds&domain.HoldsCode != 0 && m.isOwn(o) {
				o.EachContent(func(part domain.Value) { modify(domain.Filter(part, domain.IsCode), 1) })
			}
		}
	}
	domain.EachElement(append([]domain.Value{f, c.This}, c.All()...), func(v domain.Value) { modify(v, 2) })
}

// eachCaptured visits the request's own variables that a closure mentions.
func (m *Machine) eachCaptured(f *domain.Function, visit func(*domain.Cell)) {
	for frame := f.Scope; !frame.IsStatic(); frame = frame.Parent {
		m.Steps += len(frame.Cells) / 4
		for i, v := range frame.Scope.Vars {
			if cell := &frame.Cells[i]; v.Captured && !m.IsShared(cell.Born) && m.solver.Captures(f.Code, v) {
				visit(cell)
			}
		}
	}
}

// leaveOut gives what a call that needs no run of its own may give besides its result, and defers it.
func (m *Machine) leaveOut(f *domain.Function, c *domain.Call) domain.Value {
	if m.suspicion != nil {
		return m.suspectCall(f, c)
	}
	return m.effectsOf(m.deferCall(f, c), f, c)
}

// maxCovered caps the kinds of object that one deferred call tells apart.
const maxCovered = 64

// deferCall widens the deferred call of f to cover c.
func (m *Machine) deferCall(f *domain.Function, c *domain.Call) *domain.Deferred {
	d := f.Summary.Deferred
	if d == nil {
		d = &domain.Deferred{Site: m.Site(c.Pos()), Covers: map[[2]any]bool{}, Args: make([]domain.Operand, len(f.Code.Params)+1)}
		f.Summary.Deferred, m.deferred[d] = d, m.deferredRoot(f, d)
	}
	callee := domain.Operand{Objects: d.Callee}
	grew := m.cover(d, -1, &callee, f)
	d.Callee = callee.Objects
	if f.UsesReceiver() {
		grew = m.cover(d, -2, &d.This, c.This) || grew
	}
	if c.Named != nil {
		c.Named.EachContent(func(v domain.Value) { grew = m.cover(d, -3, &d.Named, v) || grew })
	}
	args := c.Args
	for i := 0; len(args) > 0 && i < len(d.Args); i, args = i+1, domain.DropFirst(args) {
		v := args[0]
		if i == len(d.Args)-1 || !domain.IsPlain(v) {
			v = domain.AnyElement(args)
		}
		grew = m.cover(d, i, &d.Args[i], v) || grew
	}
	if grew {
		m.solver.Schedule(m.deferred[d])
	}
	return d
}

// cover widens an operand by v, and reports whether that changed it.
func (m *Machine) cover(d *domain.Deferred, slot int, operand *domain.Operand, v domain.Value) (grew bool) {
	for _, a := range domain.Alts(v) {
		v := a.Value
		m.Steps++
		if kind := m.kindOf(v); kind != nil && !d.Covers[[2]any{slot, kind}] {
			if len(d.Covers) < maxCovered {
				d.Covers[[2]any{slot, kind}], operand.Objects, grew = true, domain.Join(operand.Objects, v), true
				d.Borrows = d.Borrows || m.isOwn(v)
			} else {
				m.expose(v, exposed{why: "is handed to a call that was past a limit", depth: 1, direct: true})
			}
		}
		if !domain.Tainted(v) || !m.isOwn(v) || domain.IsCode(v) || (d.Limit || domain.ContentsOf(v)&domain.HoldsKnownInput == 0 && !d.Undecides) && operand.Input != nil && *operand.Input == domain.Unconstrained {
			continue
		}
		for _, t := range m.TaintsIn(v) {
			if now, ok := m.RefreshTaint(t).(*domain.Taint); ok {
				wider, limit := operand.Input.Either(domain.Constraint{Chars: now.Chars, NoDash: now.NoDash}), t.Doubt() == nil || t.Doubt().Limit
				if operand.Input != nil && *wider != *operand.Input {
					wider = &domain.Unconstrained
				}
				grew = grew || operand.Input == nil || *wider != *operand.Input || limit && !d.Limit
				operand.Input, d.Limit = wider, d.Limit || limit
			}
		}
	}
	return grew
}

// kindOf gives what tells v from other operands that may lead to other code, or nil if it can't lead to any.
func (m *Machine) kindOf(v domain.Value) any {
	type closure struct {
		summary *domain.Summary
		input   bool
		wraps   int
	}
	switch v := domain.UnbindAll(v).(type) {
	case *domain.Function:
		kind := closure{summary: v.Summary, input: domain.Tainted(v)}
		v.EachWrapped(func(f *domain.Function) { kind.wraps = 31*kind.wraps + f.Summary.ID })
		return kind
	case *domain.External:
		if v.Exact || !v.IsInstance() {
			return v.Symbol
		}
	case *domain.Object:
		switch class := domain.ActiveClassOf(v); {
		case !m.isOwn(v):
			return v
		case class != nil:
			return class.Summary
		case v.Holds&domain.HoldsCode != 0 || slices.ContainsFunc(v.Fields, func(f domain.Field) bool { return domain.ActiveClassOf(f.Cell.Value) != nil }):
			return len(v.Fields)
		}
	}
	return nil
}

func (m *Machine) deferredRoot(f *domain.Function, d *domain.Deferred) *Root {
	root := &Root{Kind: DeferredRoot, Function: f, Deferred: d, Site: siteOf(f)}
	root.body = func() {
		*m.Request = domain.Request{Doubt: &domain.Doubt{Reason: "a call of " + describe(f) + " was past a limit", Limit: d.Limit}}
		var blanks []domain.Value
		operand := func(o domain.Operand) domain.Value {
			if o.Input != nil {
				return domain.Join(o.Objects, m.Request.NewDoubt(d.Site).Within(*o.Input))
			}
			blanks = append(blanks, m.NewInstance(domain.Anonymous))
			return domain.Join(o.Objects, blanks[len(blanks)-1])
		}
		c := &domain.Call{This: operand(d.This), Blind: true}
		var named domain.Value
		if d.Named != (domain.Operand{}) {
			named, c.Named = operand(d.Named), m.NewObject(domain.MapObject)
			m.SetLoose(c.Named, domain.Unknown, named)
		}
		for _, o := range d.Args {
			c.Args = append(c.Args, domain.Join(operand(o), named))
		}
		c.Args[len(c.Args)-1] = &domain.Repeat{Value: c.Args[len(c.Args)-1]}
		m.runDeferred(d, c, blanks)
	}
	return root
}

// runDeferred runs a deferred call, and notes its effects where the calls that it covers look for them.
func (m *Machine) runDeferred(d *domain.Deferred, c *domain.Call, blanks []domain.Value) {
	sinks := m.inputSinks
	result := m.Fork(domain.Alts(domain.Filter(d.Callee, domain.IsCode)), func(callee domain.Value) domain.Value {
		return m.runAndCount(callee.(*domain.Function), c, true)
	})
	if m.Dead = false; m.suspicion != nil {
		return
	}
	note := func(effect *domain.Cell, v domain.Value, growth domain.Growth) {
		if effect.Value == nil {
			m.Run.Effects = append(m.Run.Effects, domain.Write{Cell: effect, Growth: growth})
			effect.Value, effect.Written = v, true
		}
	}
	doubt := func() domain.Value { return (&domain.Request{Doubt: m.Request.Doubt}).NewDoubt(d.Site) }
	if slices.ContainsFunc(m.TaintsIn(result), func(t *domain.Taint) bool { return t.Source.Request != m.Request }) {
		note(&d.Leaks, doubt(), domain.NewDoubt)
	}
	if m.Request.Modified || slices.ContainsFunc(blanks, domain.Tainted) || d.Borrows && m.Run.Stores > 0 {
		note(&d.Modifies, doubt(), domain.NewDoubt)
	}
	if m.inputSinks > sinks && d.Limit && !d.Undecides {
		note(&d.Leads, domain.True, domain.NewShape)
	}
	m.expose(domain.Filter(result, offersCode), exposed{why: "is returned by a call that was past a limit", depth: 1, direct: true})
}
