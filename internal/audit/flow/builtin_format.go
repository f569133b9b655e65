package flow

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func formatBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Encode:     (*machine).encode,
		model.Printf:     (*machine).printf,
		model.FillBraces: (*machine).fillBraces,
		model.WriteFormatted: func(m *machine, c *call) value {
			if pieces, ok := c.this.(*object); ok && isList(pieces) {
				m.push(pieces, m.printf(&call{node: c.node, this: m.arg(c, 0), args: dropFirst(c.args)}))
			}
			return unknown
		},
	}
}

// encode gives the subject as JSON, or with Text as a quoted literal, whose quote it names.
func (m *machine) encode(c *call) value {
	quote := `"`
	if c.text != "" {
		quote = c.text
	}
	return m.quoteLiteral(c.this, quote, c.pos())
}

func (m *machine) quoteLiteral(v value, quote string, pos ir.Pos) value {
	var inside unionBuilder
	for _, h := range holesIn(v) {
		if h, ok := m.refreshHole(h).(*hole); ok {
			escaped := m.derive(h, limits{chars: h.chars.Without(charset.Range(0, 31)), noDash: h.noDash})
			escaped.escaping = command.Escaping{Backslashed: charset.Of(quote + `\`)}
			escaped.source.encodes = v
			inside.add(m.mark(escaped, pos, "quoted as a string literal, which is not shell quoting"), nil)
		}
	}
	switch {
	case len(inside.alts) > 0:
		if !every(v, isTextual) {
			return newText([]value{ir.Str("{" + quote), inside.value(), ir.Str(quote + "}")})
		}
		return newText([]value{ir.Str(quote), inside.value(), ir.Str(quote)})
	case dynamic(v):
		return unknown
	}
	return anyConst
}

// printfVerb matches one verb of C's, Go's and Python's % formats.
var printfVerb = regexp.MustCompile(`%(?:\(([^)]*)\)|\[(\d+)\])?[-+ #0-9.*]*([a-zA-Z%])`)

// fillFormat applies fill to each constant that the subject may be. Any other format may show each argument anywhere.
func (m *machine) fillFormat(c *call, fill func(format string) []value) value {
	return mapAlts(c.this, func(v value) value {
		if format, ok := stringOf(v); ok {
			return newText(fill(format))
		}
		if input := m.passOn(c.all()...); input != nil && !isNumber(v) {
			return newText([]value{m.toText(v), ir.Str(" "), input})
		}
		return m.toText(v)
	})
}

func (m *machine) printf(c *call) value {
	if c.text == "tuple" {
		c.args = m.flatten(c.args)
	}
	return m.fillFormat(c, func(format string) []value {
		var parts []value
		next, end := 0, 0
		for _, at := range printfVerb.FindAllStringSubmatchIndex(format, -1) {
			parts, end = append(parts, ir.Str(format[end:at[0]])), at[1]
			verb := format[at[6]:at[7]]
			if verb == "%" {
				parts = append(parts, ir.Str(verb))
				continue
			}
			if at[4] >= 0 {
				next = max(int(format[at[5]-1]-'1'), 0)
			}
			operand := m.arg(c, next)
			if next++; at[2] >= 0 {
				operand = m.get(m.arg(c, 0), format[at[2]:at[3]])
			}
			parts = append(parts, m.mark(m.formatted(operand, verb, c.pos()), c.pos(), "built into a string"))
		}
		return append(parts, ir.Str(format[end:]))
	})
}

// braceField matches a doubled brace, or one field of Python's format: its argument, the path below it,
// its conversion and the type that its specification ends in.
var braceField = regexp.MustCompile(`\{\{|\}\}|\{(\w*)([.\[][^!:{}]*)?(?:!(\w))?(?::[^{}]*?([a-zA-Z]?))?\}`)

func (m *machine) fillBraces(c *call) value {
	return m.fillFormat(c, func(format string) []value {
		var parts []value
		next, end := 0, 0
		for _, at := range braceField.FindAllStringSubmatchIndex(format, -1) {
			group := func(i int) string { return format[max(at[2*i], 0):max(at[2*i+1], 0)] }
			parts, end = append(parts, ir.Str(format[end:at[0]])), at[1]
			if at[2] < 0 {
				parts = append(parts, ir.Str(group(0)[:1]))
				continue
			}
			var operand value
			if position, err := strconv.Atoi(group(1)); err == nil {
				operand = m.arg(c, position)
			} else if group(1) != "" {
				operand = m.get(cmp.Or(c.options(), m.arg(c, 0)), group(1))
			} else {
				operand = m.arg(c, next)
				next++
			}
			for name := range strings.FieldsFuncSeq(group(2), func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
				operand = m.get(operand, name)
			}
			parts = append(parts, m.mark(m.formatted(operand, cmp.Or(group(3), group(4)), c.pos()), c.pos(), "built into a string"))
		}
		return append(parts, ir.Str(format[end:]))
	})
}

func (m *machine) formatted(v value, verb string, pos ir.Pos) value {
	switch verb {
	case "d", "i", "f", "g", "e", "t", "b", "o":
		return anyNumber
	case "x", "X":
		return m.recode(v, encodings["hex"])
	case "q", "j":
		return m.quoteLiteral(v, `"`, pos)
	case "r", "a":
		return m.quoteLiteral(v, "'", pos)
	}
	return m.toText(v)
}
