package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func (m *Machine) evalCall(n *ir.Call, discarded bool) domain.Value {
	c := &domain.Call{Node: n, Construct: n.New, Discarded: discarded}
	var callee, key domain.Value
	method, isMethod := n.Callee.(*ir.Get)
	if isMethod {
		c.This = withoutPointers(m.Eval(method.Object))
		key = m.Eval(method.Key)
	} else {
		callee = m.Eval(n.Callee)
	}
	c.Args = m.evalItems(n.Args)
	if len(n.Args) == 1 && n.Pos >= 0 {
		c.Args = m.spreadResults(c.Args)
	}
	if n.Named != nil {
		c.Named = m.NewObject(domain.MapObject)
		m.Fill(c.Named, n.Named)
	}
	if m.Dead {
		return nil
	}
	if isMethod && c.Holds()&domain.HoldsInput != 0 && (discarded || m.Library.Methods[constantText(key)].Modifies()) {
		c.This = m.materialise(method.Object, c.This)
	}
	if n.Awaited {
		m.Wait(m.suspectLent)
		m.wake()
	}
	name, named := m.keyName(key)
	var result domain.Value
	switch {
	case isMethod && named && n.This == nil && !n.New && (!method.Indexed || m.hookOf(c.This, m.Library.Hooks.GetItem) == nil):
		result = m.callMethod(c.This, name, c)
	case isMethod:
		callee = m.access(method, c.This, key)
		fallthrough
	default:
		if n.This != nil {
			c.This = m.Eval(n.This)
			callee = domain.Map(callee, domain.Unbind)
		}
		result = m.Call(callee, c)
	}
	if n.Awaited && !m.Dead {
		result = m.settled(result)
	}
	if m.Dead && m.onOnlyPath() {
		// A call that ends every path is more likely misjudged than meant.
		m.Dead, result = false, domain.Unknown
	}
	return domain.OrUnknown(result)
}

// spreadResults makes each result of a call an argument, where that call is the only one.
func (m *Machine) spreadResults(args []domain.Value) []domain.Value {
	results, ok := domain.First[*domain.Object](domain.Sole(args))
	if !ok || !results.Results {
		return args
	}
	spread := make([]domain.Value, len(results.Parts()))
	for i := range spread {
		spread[i] = m.resultAt(args[0], domain.Int(i))
	}
	return spread
}

func (m *Machine) onOnlyPath() bool {
	return m.InDeadCode ||
		m.OpenBranches == 0 && !slices.ContainsFunc(m.Merges, func(g domain.Merge) bool { return len(g.Outcomes) > 0 })
}

// Callback calls a function that a builtin was given.
func (m *Machine) Callback(f domain.Value, args ...domain.Value) domain.Value {
	if m.Dead {
		return nil
	}
	return m.Call(f, &domain.Call{Args: args})
}

// Call calls any value, and gives its result.
func (m *Machine) Call(callee domain.Value, c *domain.Call) domain.Value {
	switch f := callee.(type) {
	case *domain.Union:
		return m.callEach(f, c)
	case *domain.Function:
		if c.Construct || f.Class != nil && m.Library.CallsConstruct {
			return m.construct(f, c)
		}
		if f.Code == nil {
			// A conversion to a named type.
			return m.Arg(c, 0)
		}
		if f.Code.Generator {
			return m.generate(f, c)
		}
		if c.Node != nil && (c.Node.Background || f.Code.Async && c.Discarded && !c.Node.Awaited) {
			return m.start(f, c)
		}
		return m.enter(f, c)
	case *domain.Bound:
		inner := *c
		inner.This, inner.Args = f.This, slices.Concat(f.Args, c.Args)
		if f.Named != nil {
			inner.Named = m.NewObject(domain.MapObject)
			m.Spread(inner.Named, f.Named)
			if c.Named != nil {
				m.Spread(inner.Named, c.Named)
			}
		}
		return m.Call(f.Callee, &inner)
	case *domain.Native:
		return f.Run(c)
	case *domain.External:
		return m.CallExternal(f, c)
	case *domain.Taint:
		if f.Doubt() != nil {
			return domain.Join(m.Derive(f, domain.Unconstrained), m.CallUnknown(nil, c))
		}
		// An accessor of a request, such as query("name").
		if name, ok := domain.StringOf(m.Arg(c, 0)); ok {
			return m.Child(f, name)
		}
		return f
	case *domain.Schema:
		return m.Enforce(f, m.Arg(c, 0))
	case *domain.Object:
		if method := m.hookOf(f, model.Hook{m.Library.Invoker}); method != nil {
			return m.Call(&domain.Bound{Callee: method, This: f}, c)
		}
		if domain.IsList(f) {
			// An iterator is kept as the list of what it yields.
			return m.HandOver(c, m.PassOn(f))
		}
	}
	return m.CallUnknown(nil, c)
}

// callEach calls each function that a union may be. Beside one that is read, what isn't known only adds a doubt.
func (m *Machine) callEach(callee *domain.Union, c *domain.Call) domain.Value {
	options := domain.Filter(callee, domain.NotNull)
	var doubt domain.Value
	if domain.Some(options, m.isUnderstood) {
		if domain.Some(options, domain.IsUnknown) && c.Holds()&domain.HoldsInput != 0 && !c.Discarded {
			doubt = m.madeOf(m.PassOn(c.All()...), c)
		}
		options = domain.Filter(options, func(v domain.Value) bool {
			e, ok := v.(*domain.External)
			return m.isUnderstood(v) || domain.IsRecord(v) || ok && (e.State.Folded != nil || !domain.IsUnknown(e) && !e.IsResult())
		})
	}
	call := m.Call
	if len(domain.Alts(options)) > domain.MaxAlternatives && c.Holds()&domain.HoldsKnownInput != 0 {
		call = m.callEntry
	}
	return domain.Join(m.Fork(domain.Alts(options), func(f domain.Value) domain.Value { return call(f, c) }), doubt)
}

// callEntry calls one of a large table's functions. One that leads to a sink has budgets of its own, as a tool has,
// until the package has taken very long: in a minified bundle, most functions may seem to.
func (m *Machine) callEntry(f domain.Value, c *domain.Call) domain.Value {
	if m.entry == nil && m.Serving() && !domain.IsNamed(m.Request.ChosenTool()) && m.wrapsNearSink(f) && m.Steps-m.otherSteps < 5*m.budgets.PackageSteps {
		m.entry = f
		defer func() { m.entry = nil }()
	}
	return m.Call(f, c)
}

func (m *Machine) wrapsNearSink(v domain.Value) (near bool) {
	if f := domain.ClosureOf(v); f != nil {
		f.EachWrapped(func(f *domain.Function) { near = near || m.isNearSink(f) })
	}
	return near
}

func constantText(v domain.Value) string {
	text, _ := domain.StringOf(v)
	return text
}

func (m *Machine) isUnderstood(v domain.Value) bool {
	e, ok := v.(*domain.External)
	return domain.IsCode(v) || ok && e.Exact
}
