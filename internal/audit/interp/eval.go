package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Eval runs n. Where the path ends, it sets m.dead and the value means nothing.
func (m *Machine) Eval(n ir.Node) domain.Value {
	m.Steps++
	switch n := n.(type) {
	case nil:
		return domain.Undefined
	case *ir.Const:
		return (*domain.Const)(n)
	case *ir.Var:
		return m.read(n)
	case *ir.Get:
		from := m.Eval(n.Object)
		return m.access(n, from, m.Eval(n.Key))
	case *ir.Call:
		return m.evalCall(n, false)
	case *ir.Assign:
		v := m.Eval(n.Value)
		if !m.Dead {
			m.assign(n.Var, v)
		}
		return v
	case *ir.Set:
		target, key := withoutPointers(m.Eval(n.Object)), m.Eval(n.Key)
		v := m.Eval(n.Value)
		if !m.Dead {
			if domain.Tainted(v) {
				target = m.materialise(n.Object, target)
				m.noteAssigned(constantText(key))
			}
			m.update(n, target, key, v)
		}
		return v
	case *ir.Block:
		return m.evalBlock(n, (*Machine).Eval)
	case *ir.If:
		return m.evalIf(n, (*Machine).Eval)
	case *ir.Operator:
		return m.evalOperator(n)
	case *ir.Func:
		return m.newFunction(n)
	case *ir.Object:
		return m.evalObject(n)
	case *ir.List:
		if n.Results {
			results := m.NewList(m.evalItems(n.Items))
			results.Results = true
			return results
		}
		return m.NewList(m.MarkAll(m.evalItems(n.Items), n.Pos, "put in a list"))
	case *ir.Concat:
		return m.evalConcat(n)
	case *ir.Global:
		return m.withStored(m.Global(n.Path))
	}
	return m.evalControl(n)
}

func (m *Machine) evalItems(nodes []ir.Node) []domain.Value {
	parts := make([]domain.Value, 0, len(nodes))
	for _, n := range nodes {
		if spread, ok := n.(*ir.Spread); ok {
			items := m.Eval(spread.Value)
			if domain.Some(items, domain.IsList) {
				// Where it may be a list or a command line, only the list is meant to get here.
				items = domain.Filter(items, func(v domain.Value) bool { _, isText := v.(*domain.Sequence); return !isText })
			}
			parts = append(parts, m.ItemsOf(items)...)
		} else {
			parts = append(parts, domain.OrUnknown(m.Eval(n)))
		}
	}
	return parts
}

// MarkAll notes an event on the taints among the elements.
func (m *Machine) MarkAll(parts []domain.Value, pos ir.Pos, note string) []domain.Value {
	if domain.ContentsOfAll(parts)&domain.HoldsInput == 0 {
		return parts
	}
	return domain.MapElements(parts, func(v domain.Value) domain.Value { return m.Mark(v, pos, note) })
}

func (m *Machine) evalConcat(n *ir.Concat) domain.Value {
	parts := m.evalItems(n.Parts)
	if add := m.Library.Hooks.Add; n.Plus && (m.hasHook(add.Left) || m.hasHook(add.Right)) {
		sum := parts[0]
		for _, part := range parts[1:] {
			sum = m.overloaded(add, sum, part, func() domain.Value { return m.concat(n, []domain.Value{sum, part}) })
		}
		return sum
	}
	return m.concat(n, parts)
}

func (m *Machine) concat(n *ir.Concat, parts []domain.Value) domain.Value {
	if n.Plus {
		numeric := func(v domain.Value) bool { return domain.Every(v, domain.IsNumber) }
		if !slices.ContainsFunc(parts, func(v domain.Value) bool { return !numeric(v) }) {
			return domain.AnyNumber
		}
		if (m.Library.PlusJoinsLists || n.InPlace) && slices.ContainsFunc(parts, func(v domain.Value) bool { return domain.Some(v, domain.IsList) }) {
			var items []domain.Value
			for _, part := range parts {
				items = append(items, m.ItemsOf(part)...)
			}
			if list, ok := parts[0].(*domain.Object); ok && n.InPlace && domain.IsList(list) {
				m.SetItems(list, items)
				return list
			}
			return m.NewList(items)
		}
	}
	for i, part := range parts {
		parts[i] = m.Mark(m.ToText(part), n.Pos, "built into a string")
	}
	text := domain.NewText(parts)
	m.Steps += domain.SizeOf(text) / 8
	return text
}

// ToText gives v as it would appear in a string.
func (m *Machine) ToText(v domain.Value) domain.Value {
	if domain.Every(v, domain.IsTextual) {
		return v
	}
	return domain.Map(v, func(v domain.Value) domain.Value {
		switch {
		case domain.IsTextual(v):
			return v
		case domain.IsList(v) && !m.inList:
			m.inList = true
			defer func() { m.inList = false }()
			return m.JoinItems(m.ItemsOf(v), domain.Str(","))
		case domain.IsList(v) || domain.IsRecord(v):
			if own := m.hookOf(v, m.Library.Hooks.Text); own != nil && (domain.Tainted(v) || domain.Tainted(own)) {
				return domain.OrUnknown(domain.Filter(m.Maybe(func() domain.Value { return m.Call(own, &domain.Call{This: v}) }), domain.IsTextual))
			}
			return domain.OrUnknown(m.PassOn(v))
		}
		if e, ok := v.(*domain.External); ok && e.IsInstance() {
			return domain.OrUnknown(m.Kept(e))
		} else if _, ok := v.(*domain.Message); ok {
			return m.PassOn(v)
		}
		return domain.Unknown
	})
}

func (m *Machine) evalOperator(n *ir.Operator) domain.Value {
	if n.Op == ir.Address {
		return m.address(n.X)
	}
	x := m.Eval(n.X)
	switch n.Op {
	case ir.Dereference:
		return m.dereference(x)
	case ir.Not:
		return m.Truth(x).Not().Value()
	case ir.TypeOf:
		return domain.Map(x, compare.TypeName)
	case ir.And:
		return m.shortCircuit(m.Truth(x), n.Y, domain.Map(x, asFalse), func(v domain.Value) bool { return m.Truth(v).CanFail })
	case ir.Or:
		return m.shortCircuit(m.Truth(x).Not(), n.Y, domain.Map(x, asTrue), func(v domain.Value) bool { return m.Truth(v).CanPass })
	case ir.Coalesce:
		return m.shortCircuit(compare.Nullness(x, false), n.Y, x, domain.NotNull)
	case ir.OrDefault:
		return m.shortCircuit(compare.Nullness(x, true), n.Y, x, func(v domain.Value) bool { return v != domain.Undefined })
	}
	y := m.Eval(n.Y)
	switch n.Op {
	case ir.Equal:
		return m.compareEach(x, y, compare.Equal).Value()
	case ir.Less:
		return m.compareEach(x, y, compare.Less).Value()
	case ir.Greater:
		return m.compareEach(y, x, compare.Less).Value()
	case ir.In:
		return m.overloaded(m.Library.Hooks.Contains, x, y, func() domain.Value { return m.Contains(y, x).Value() })
	case ir.Result:
		return m.resultAt(x, y)
	case ir.Compare:
		return domain.AnyBool
	}
	if m.Library.LettersAreNumbers && (domain.Tainted(x) || domain.Tainted(y)) {
		return domain.Join(domain.AnyNumber, m.Doubt(domain.Doubt{Reason: "it isn't known what arithmetic makes of a character of input"}, -1))
	}
	return domain.AnyNumber
}

// asFalse and asTrue give v where it has failed a test, and passed one, so that a later test agrees.
func asFalse(v domain.Value) domain.Value {
	switch v.(type) {
	case *domain.Abstract, *domain.External, *domain.Message:
		return domain.False
	}
	return v
}

func asTrue(v domain.Value) domain.Value {
	if v == domain.AnyBool {
		return domain.True
	}
	return v
}

// shortCircuit gives the right operand where v passes, and else what remains of the left.
func (m *Machine) shortCircuit(v domain.Condition, right ir.Node, left domain.Value, remains func(domain.Value) bool) domain.Value {
	if !v.CanPass {
		m.visitDead(right)
	}
	return m.Branch(v,
		func() domain.Value { return m.Eval(right) },
		func() domain.Value { return m.Refresh(domain.Filter(left, remains)) })
}

// resultAt picks one result of a call. A modelled call gives only its first.
func (m *Machine) resultAt(results, position domain.Value) domain.Value {
	return domain.Map(results, func(v domain.Value) domain.Value {
		if o, ok := v.(*domain.Object); ok && o.Results {
			return m.Index(o, position)
		}
		if n, _ := compare.NumberOf(position); n == 0 {
			return v
		}
		return domain.Unknown
	})
}

func (m *Machine) evalObject(n *ir.Object) domain.Value {
	o := m.NewObject(domain.RecordObject)
	if n.Map {
		o.Kind = domain.MapObject
	}
	if n.Class != nil {
		return m.EvalComposite(n, o)
	}
	m.Fill(o, n.Fields)
	return m.Recognise(o)
}

// Fill evaluates a literal's fields into o.
func (m *Machine) Fill(o *domain.Object, fields []ir.Field) {
	for _, field := range fields {
		if field.Key == nil {
			m.Spread(o, m.Eval(field.Value))
			continue
		}
		key, v := m.Eval(field.Key), domain.OrUnknown(m.Eval(field.Value))
		if name, ok := domain.StringOf(key); ok {
			m.noteMethod(name, v, o)
		}
		if field.Getter {
			v = &domain.Getter{Function: v}
		}
		m.Set(o, key, v)
	}
}
