package builtin

import (
	"cmp"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/format"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func formatBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Encode: func(m *Machine, c *domain.Call) domain.Value {
			return m.quoteLiteral(domain.Join(m.CallHook(c.This, m.Library.Hooks.Serialise), c.This), `"`, c.Pos())
		},
		model.Repr: func(m *Machine, c *domain.Call) domain.Value {
			return m.quoteLiteral(domain.Join(m.CallHook(c.This, m.Library.Hooks.Text), c.This), "'", c.Pos())
		},
		model.Printf:     func(m *Machine, c *domain.Call) domain.Value { return m.fillFormat(c, format.Percent) },
		model.FillBraces: func(m *Machine, c *domain.Call) domain.Value { return m.fillFormat(c, format.Braces) },
		model.PrintfTuple: func(m *Machine, c *domain.Call) domain.Value {
			c.Args = m.Flatten(c.Args)
			return m.fillFormat(c, format.Percent)
		},
		model.WriteFormatted: func(m *Machine, c *domain.Call) domain.Value {
			if pieces, ok := c.This.(*domain.Object); ok && domain.IsList(pieces) {
				m.Push(pieces, m.fillFormat(&domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)}, format.Percent))
			}
			return domain.Unknown
		},
	}
}

func (m *Machine) quoteLiteral(v domain.Value, quote string, pos ir.Pos) domain.Value {
	var inside domain.UnionBuilder
	for _, h := range m.TaintsIn(v) {
		if h, ok := m.RefreshTaint(h).(*domain.Taint); ok {
			escaped := m.Derive(h, domain.Constraint{Chars: h.Chars.Without(charset.Range(0, 31)), NoDash: h.NoDash})
			escaped.Escaping = domain.Escaped(command.Escaping{Backslashed: charset.Of(quote + `\`)})
			escaped.Source.Encodes = v
			inside.Add(m.Mark(escaped, pos, "quoted as a string literal, which is not shell quoting"), nil)
		}
	}
	switch {
	case len(inside.Alts) > 0:
		if !domain.Every(v, domain.IsTextual) {
			return domain.NewText([]domain.Value{domain.Str("{" + quote), inside.Value(), domain.Str(quote + "}")})
		}
		return domain.NewText([]domain.Value{domain.Str(quote), inside.Value(), domain.Str(quote)})
	case domain.Dynamic(v):
		return domain.Unknown
	}
	return domain.AnyConst
}

// fillFormat fills each constant that the subject may be. Any other format may show each argument anywhere.
func (m *Machine) fillFormat(c *domain.Call, parse func(string) []format.Field) domain.Value {
	return domain.Map(c.This, func(v domain.Value) domain.Value {
		text, ok := domain.StringOf(v)
		if !ok {
			if input := m.PassOn(c.All()...); input != nil && !domain.IsNumber(v) {
				return domain.NewText([]domain.Value{m.ToText(v), domain.Str(" "), input})
			}
			return m.ToText(v)
		}
		var parts []domain.Value
		for _, field := range parse(text) {
			if parts = append(parts, domain.Str(field.Literal)); !field.HasValue() {
				continue
			}
			operand := cmp.Or(c.Options(), m.Arg(c, 0))
			if !field.Named {
				operand = m.Arg(c, field.Position)
			}
			for _, name := range field.Path {
				operand = m.Get(operand, name)
			}
			parts = append(parts, m.Mark(m.formatted(operand, field.Verb, c.Pos()), c.Pos(), "built into a string"))
		}
		return domain.NewText(parts)
	})
}

func (m *Machine) formatted(v domain.Value, verb string, pos ir.Pos) domain.Value {
	switch verb {
	case "d", "i", "f", "g", "e", "t", "b", "o":
		return domain.AnyNumber
	case "c":
		return m.fromCodes(v, pos)
	case "x", "X":
		return m.recode(v, domain.Constraint{Chars: encodings["hex"]}, false)
	case "q", "j":
		return m.quoteLiteral(v, `"`, pos)
	case "r", "a":
		return m.quoteLiteral(v, "'", pos)
	}
	return m.ToText(v)
}
