package interp

import (
	"cmp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// callMethod calls receiver.name.
func (m *Machine) callMethod(receiver domain.Value, name string, c *domain.Call) domain.Value {
	c.Name = name
	u, ok := receiver.(*domain.Union)
	if ok && len(u.Alts) > domain.MaxAlternatives && (m.InDeadCode || m.givesUp()) {
		// Only a sink matters there.
		receiver = domain.OrUnknown(domain.Filter(u, func(v domain.Value) bool { return domain.IsExternal(v) && !domain.IsUnknown(v) }))
		u, ok = receiver.(*domain.Union)
	}
	if !ok {
		return m.callMethodOfOne(receiver, c)
	}
	// Strings go together, so that a check covers them all at once.
	var options []domain.Alt
	var texts domain.UnionBuilder
	for _, a := range u.Alts {
		if !domain.IsTextual(a.Value) {
			options = append(options, a)
		} else if domain.NotNull(a.Value) {
			texts.Add(a.Value, a.Facts)
		}
	}
	hasMethod := func(a domain.Alt) bool {
		return domain.IsRecord(a.Value) && domain.Some(m.Get(a.Value, name), domain.IsCode)
	}
	// What isn't known, beside an object that has the method, is most likely its like.
	if slices.ContainsFunc(options, hasMethod) {
		options = slices.DeleteFunc(options, func(a domain.Alt) bool {
			e, ok := a.Value.(*domain.External)
			return ok && domain.IsUnknown(e) && e.State.Folded == nil
		})
	}
	if text := texts.Value(); text != nil && (text != domain.Unknown || !slices.ContainsFunc(options, hasMethod)) {
		options = append(options, domain.Alt{Value: text})
	}
	each := *c
	return m.Fork(options, func(receiver domain.Value) domain.Value {
		result := m.callMethodOfOne(receiver, &each)
		each.Tried = each.Tried || domain.IsUnknown(receiver)
		return result
	})
}

func (m *Machine) callMethodOfOne(receiver domain.Value, c *domain.Call) domain.Value {
	if c.This != receiver {
		narrowed := *c
		narrowed.This, c = receiver, &narrowed
	}
	row := m.methodRow(receiver, c.Name)
	if (row.Builtin == 0 || len(c.Args) > 1) && m.isUndescribed(receiver, c.Name) && c.Holds()&domain.HoldsInput != 0 {
		m.PresumeSink(c)
	}
	switch r := receiver.(type) {
	case *domain.Schema:
		return m.BuildSchema(r, c)
	case *domain.External:
		return m.callExternalMethod(r, row, c)
	case *domain.Object:
		if r.Kind != domain.RecordObject && row.Builtin != 0 || row.Builtin == model.GivesInput && m.IsServer(r) {
			return m.RunBuiltin(row, c)
		}
		if row.Handler != nil && m.IsServer(r) {
			if result := m.Register(row.Handler, c); result != nil {
				return result
			}
		}
	case *domain.Message:
		switch input, known := r.Fields[c.Name]; {
		case !known && row.Builtin == model.GetKey:
			return m.RunBuiltin(row, c)
		case !known:
			return m.callMissingMethod(row, c)
		case input.Role == model.NoInput:
			return domain.Unknown
		case input.Role == model.Envelope:
			return m.InputFor(r.Request, input, c.Name)
		}
	case *domain.Bound:
		if m.presetMember(r, c.Name) == nil {
			return m.callMissingMethod(row, c)
		}
	case *domain.Function:
	default:
		return m.callMissingMethod(row, c)
	}
	method, _ := m.property(receiver, c.Name)
	_, isMessage := receiver.(*domain.Message)
	if domain.Some(method, m.isUnderstood) || isMessage && domain.Tainted(method) || domain.IsRecord(method) && m.Library.Invoker != "" {
		return m.Call(method, c)
	}
	if e, ok := domain.First[*domain.External](method); ok && row == (model.Model{}) {
		return m.CallExternal(e, c)
	}
	return m.callMissingMethod(row, c)
}

// isUndescribed reports whether neither the program nor a row says what a method of v does.
func (m *Machine) isUndescribed(v domain.Value, method string) bool {
	e, ok := v.(*domain.External)
	return (v == domain.Unknown || ok && e.IsResult() && m.Member(e, method).Model == model.Model{}) && m.methods[method] == nil
}

func (m *Machine) methodRow(receiver domain.Value, name string) model.Model {
	if domain.IsList(receiver) {
		if row, ok := m.Library.ListMethods[name]; ok {
			return row
		}
	}
	return m.Library.Methods[name]
}

// IsServer reports whether o has a field that marks an SDK's server.
func (m *Machine) IsServer(o *domain.Object) bool {
	// A constructor that has run before may be skipped, so a class's first instance speaks for the others.
	if class := domain.ClassOf(o); class != nil && class.Instance != nil {
		o = class.Instance
	}
	return slices.ContainsFunc(m.Library.ServerFields, func(name string) bool { return o.Own(name) != nil })
}

// callMissingMethod calls a method that the program isn't seen to give the receiver.
func (m *Machine) callMissingMethod(row model.Model, c *domain.Call) domain.Value {
	if row.Handler != nil && !domain.IsList(c.This) {
		if result := m.Register(row.Handler, c); result != nil {
			return result
		}
	}
	if methods := m.valueMethods[c.Name]; methods != nil && !isStruct(c.This) && !domain.IsUnknown(c.This) && row.Builtin == 0 {
		return m.Fork(methods, func(method domain.Value) domain.Value { return m.Call(method, c) })
	}
	// A built-in's name says little about a receiver that isn't known, unless the call isn't like the built-in's.
	unlikeBuiltin := row.Builtin == 0 || c.Node != nil && c.Node.Awaited || len(c.Args) > 1 && domain.IsRecord(c.Args[0])
	mayBeOwn := domain.Some(c.This, func(v domain.Value) bool {
		t, isTaint := v.(*domain.Taint)
		return domain.IsUnknown(v) || domain.IsNull(v) || domain.IsRecord(v) || isTaint && t.Doubt() != nil && t.Doubt().Limit
	})
	onFunction := row.Builtin == model.CallWith || row.Builtin == model.ApplyWith || row.Builtin == model.Bind
	var guessed domain.Value
	if mayBeOwn && !onFunction && !m.InDeadCode && !c.Tried {
		if guessed = m.callByName(c, unlikeBuiltin); guessed != nil && c.Holds()&domain.HoldsInput != 0 {
			// The receiver may be none of the program's.
			if own := domain.Filter(c.This, m.isWritable); c.Discarded && own != nil {
				m.Absorb(own, m.madeOf(m.PassOn(c.All()...), c))
			}
			if !domain.Tainted(guessed) && !c.Discarded {
				guessed = domain.Join(guessed, m.madeOf(m.PassOn(c.All()...), c))
			} else if !c.Discarded && !m.isSanitised(guessed) && (c.Node == nil || !c.Node.Awaited) {
				guessed = domain.Join(m.passOnOwn(&domain.Call{Args: c.Args, Named: c.Named}), guessed)
			}
			return guessed
		}
	}
	if row.Modifies() && !c.Discarded && domain.Some(c.This, domain.IsUnknown) {
		// It may give its receiver back.
		guessed = domain.Join(guessed, m.PassOn(c.All()...))
	}
	if row.Builtin != 0 {
		return domain.Join(m.RunBuiltin(row, c), guessed)
	}
	receiver, _ := c.This.(*domain.External)
	return domain.Join(m.CallUnknown(receiver, c), guessed)
}

func (m *Machine) noteMethod(name string, v domain.Value, home *domain.Object) {
	f, ok := domain.First[*domain.Function](v)
	if !ok || f.Home != nil || f.Code == nil || f.Class != nil {
		return
	}
	f.Home = home
	f.ReceiverFirst = m.Library.Receiver != "" && home.Class != nil && f.Code.Binding != ir.StaticMethod
	if class := home.Class; class != nil && class.Class != nil && class.Class.Underlying != nil {
		m.valueMethods[name] = append(m.valueMethods[name], domain.Alt{Value: f})
	}
	if !f.Summary.IsMethod {
		f.Summary.IsMethod, m.methods[name] = true, append(m.methods[name], f)
	}
}

// callByName tries the program's methods of the call's name, on a receiver that isn't known. It gives nil where it tried none.
// Those that it leaves out are exposed.
func (m *Machine) callByName(c *domain.Call, likely bool) domain.Value {
	candidates, hasInput := m.methods[c.Name], c.Holds()&domain.HoldsInput != 0
	if hasInput && (m.Serving() || m.root != nil && m.root.Kind == DeferredRoot) && m.isNew(c.Name, "method") {
		m.unresolved = append(m.unresolved, c.Name)
	}
	if !likely || !hasInput && !m.Serving() {
		return nil
	}
	m.Steps += len(candidates)
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(f *domain.Function) bool {
		// A guess on top of a doubt says nothing against the callers that a function is known to have.
		return hasInput && !takesArguments(f.Code) || !f.Summary.ReachesSink && m.solver.InDependency(f.Code) || f.Summary.SawInput && !m.hasKnownInput()
	})
	if len(candidates) > m.budgets.Candidates {
		candidates = slices.DeleteFunc(candidates, func(f *domain.Function) bool {
			return !hasInput || !f.Summary.ReachesSink && !m.solver.LeadsToSink(f.Code) || m.pressure() > 1 && !m.isNearSink(f)
		})
		// The budgets may run out on the way.
		slices.SortStableFunc(candidates, func(a, b *domain.Function) int {
			return cmp.Compare(m.solver.Nearness(b.Code), m.solver.Nearness(a.Code))
		})
	}
	var results domain.UnionBuilder
	for _, method := range candidates {
		inner := *c
		inner.This, inner.Guessed = m.ReceiverFor(method), true
		if hasInput {
			run := cmp.Or(m.Run, &domain.Run{})
			stores := run.Stores
			// A guess must not leave input in an object that the program never put it in: that is a doubt.
			results.Add(m.Tentatively(func() domain.Value { return m.guess(method, &inner) }), nil)
			method.Summary.Stores = method.Summary.Stores || run.Stores > stores
		}
		if !hasInput || method.Summary.Stores {
			results.Add(m.leaveOut(method, &inner), nil)
		}
	}
	return results.Value()
}

// isStruct reports whether v is an object whose keys aren't data.
func isStruct(v domain.Value) bool {
	o, ok := v.(*domain.Object)
	return ok && o.Kind == domain.RecordObject
}

func takesArguments(code *ir.Func) bool {
	return len(code.Params) > 0 || code.Rest != nil || code.Arguments != nil || code.Keywords != nil
}

// guess runs a function that may not be the one meant. It follows calls only for a while, unless it reaches a sink.
func (m *Machine) guess(f *domain.Function, c *domain.Call) domain.Value {
	if m.deadline != 0 || f.Summary.ReachesSink || m.leadsToSink(f) && slices.ContainsFunc(c.Args, m.isAllArguments) {
		return m.enter(f, c)
	}
	m.deadline = m.Steps + m.budgets.GuessSteps + 1
	defer func() { m.deadline = 0 }()
	return m.enter(f, c)
}
