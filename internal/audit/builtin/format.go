package builtin

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func formatBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Encode:     (*Machine).encode,
		model.Printf:     (*Machine).printf,
		model.FillBraces: (*Machine).fillBraces,
		model.WriteFormatted: func(m *Machine, c *domain.Call) domain.Value {
			if pieces, ok := c.This.(*domain.Object); ok && domain.IsList(pieces) {
				m.Push(pieces, m.printf(&domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)}))
			}
			return domain.Unknown
		},
	}
}

// encode gives the subject as JSON, or with Text as a quoted literal, whose quote it names.
func (m *Machine) encode(c *domain.Call) domain.Value {
	quote := `"`
	if c.Text != "" {
		quote = c.Text
	}
	return m.quoteLiteral(c.This, quote, c.Pos())
}

func (m *Machine) quoteLiteral(v domain.Value, quote string, pos ir.Pos) domain.Value {
	var inside domain.UnionBuilder
	for _, h := range m.TaintsIn(v) {
		if h, ok := m.RefreshTaint(h).(*domain.Taint); ok {
			escaped := m.Derive(h, domain.Constraint{Chars: h.Chars.Without(charset.Range(0, 31)), NoDash: h.NoDash})
			escaped.Escaping = command.Escaping{Backslashed: charset.Of(quote + `\`)}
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

// printfVerb matches one verb of C's, Go's and Python's % formats.
var printfVerb = regexp.MustCompile(`%(?:\(([^)]*)\)|\[(\d+)\])?[-+ #0-9.*]*([a-zA-Z%])`)

// fillFormat applies fill to each constant that the subject may be. Any other format may show each argument anywhere.
func (m *Machine) fillFormat(c *domain.Call, fill func(format string) []domain.Value) domain.Value {
	return domain.Map(c.This, func(v domain.Value) domain.Value {
		if format, ok := domain.StringOf(v); ok {
			return domain.NewText(fill(format))
		}
		if input := m.PassOn(c.All()...); input != nil && !domain.IsNumber(v) {
			return domain.NewText([]domain.Value{m.ToText(v), domain.Str(" "), input})
		}
		return m.ToText(v)
	})
}

func (m *Machine) printf(c *domain.Call) domain.Value {
	if c.Text == "tuple" {
		c.Args = m.Flatten(c.Args)
	}
	return m.fillFormat(c, func(format string) []domain.Value {
		var parts []domain.Value
		next, end := 0, 0
		for _, at := range printfVerb.FindAllStringSubmatchIndex(format, -1) {
			parts, end = append(parts, domain.Str(format[end:at[0]])), at[1]
			verb := format[at[6]:at[7]]
			if verb == "%" {
				parts = append(parts, domain.Str(verb))
				continue
			}
			if at[4] >= 0 {
				next = max(int(format[at[5]-1]-'1'), 0)
			}
			operand := m.Arg(c, next)
			if next++; at[2] >= 0 {
				operand = m.Get(m.Arg(c, 0), format[at[2]:at[3]])
			}
			parts = append(parts, m.Mark(m.formatted(operand, verb, c.Pos()), c.Pos(), "built into a string"))
		}
		return append(parts, domain.Str(format[end:]))
	})
}

// braceField matches a doubled brace, or one field of Python's format: its argument, the path below it,
// its conversion and the type that its specification ends in.
var braceField = regexp.MustCompile(`\{\{|\}\}|\{(\w*)([.\[][^!:{}]*)?(?:!(\w))?(?::[^{}]*?([a-zA-Z]?))?\}`)

func (m *Machine) fillBraces(c *domain.Call) domain.Value {
	return m.fillFormat(c, func(format string) []domain.Value {
		var parts []domain.Value
		next, end := 0, 0
		for _, at := range braceField.FindAllStringSubmatchIndex(format, -1) {
			group := func(i int) string { return format[max(at[2*i], 0):max(at[2*i+1], 0)] }
			parts, end = append(parts, domain.Str(format[end:at[0]])), at[1]
			if at[2] < 0 {
				parts = append(parts, domain.Str(group(0)[:1]))
				continue
			}
			var operand domain.Value
			if position, err := strconv.Atoi(group(1)); err == nil {
				operand = m.Arg(c, position)
			} else if group(1) != "" {
				operand = m.Get(cmp.Or(c.Options(), m.Arg(c, 0)), group(1))
			} else {
				operand = m.Arg(c, next)
				next++
			}
			for name := range strings.FieldsFuncSeq(group(2), func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
				operand = m.Get(operand, name)
			}
			parts = append(parts, m.Mark(m.formatted(operand, cmp.Or(group(3), group(4)), c.Pos()), c.Pos(), "built into a string"))
		}
		return append(parts, domain.Str(format[end:]))
	})
}

func (m *Machine) formatted(v domain.Value, verb string, pos ir.Pos) domain.Value {
	switch verb {
	case "d", "i", "f", "g", "e", "t", "b", "o":
		return domain.AnyNumber
	case "x", "X":
		return m.recode(v, encodings["hex"])
	case "q", "j":
		return m.quoteLiteral(v, `"`, pos)
	case "r", "a":
		return m.quoteLiteral(v, "'", pos)
	}
	return m.ToText(v)
}
