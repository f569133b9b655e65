package outline

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// formatted reads the use of a format, which may be a constant that is declared anywhere in the file.
// Where that can't be done, the result is opaque.
func (f *File) formatted(opaque Node, format *Node, operands []*Node, read func(Span, *Node, []*Node) *Node) *Node {
	if format.Kind == Literal {
		if n := read(opaque.Span, format, operands); n != nil {
			return n
		}
	}
	n := f.add(opaque)
	f.late = append(f.late, func() {
		v := format.Variable()
		if v == nil || v.Owner != nil || len(v.Writes) != 1 || v.Writes[0].Op != Set || v.Writes[0].Value.Kind != Literal {
			return
		}
		// An edit would change a quoting verb for all who use the constant.
		text := read(n.Span, v.Writes[0].Value, operands)
		if text != nil && !slices.ContainsFunc(text.Parts, func(part *Node) bool { return part.Kind == Slot && part.Text == AsLiteral }) {
			n.Kind, n.Of, n.Parts = Concat, nil, text.Parts
		}
	})
	return n
}

var percentVerb = regexp.MustCompile(`%[-+# 0-9.]*[^-+# 0-9.]`)

// percent reads Python's % and Go's Sprintf. It returns nil where it can't pair verbs with operands.
func (f *File) percent(at Span, format *Node, operands []*Node) *Node {
	verbs := percentVerb.FindAllStringIndex(format.Text, -1)
	written := percentVerb.FindAllStringIndex(format.Source(), -1)
	if len(verbs) != len(written) {
		return nil
	}
	var parts []*Node
	end := 0
	for i, match := range verbs {
		parts, end = append(parts, f.piece(format, format.Text[end:match[0]])), match[1]
		verb := format.Text[match[0]+1 : match[1]]
		if verb == "%" {
			parts = append(parts, f.piece(format, "%"))
			continue
		}
		if len(operands) == 0 || operands[0].Kind == Spread || strings.ContainsAny(verb, "(*[") {
			return nil
		}
		slot := f.slot(operands[0], verb)
		if slot.Verb, slot.Plain = (Span{format.Start + written[i][0], format.Start + written[i][1]}), "%s"; verb == "r" {
			slot.Text = AsLiteral
		}
		parts, operands = append(parts, slot), operands[1:]
	}
	if len(operands) > 0 {
		return nil
	}
	return f.add(Node{Kind: Concat, Span: at, Parts: append(parts, f.piece(format, format.Text[end:]))})
}

var braceField = regexp.MustCompile(`\{\{|\}\}|\{(\w*)(![rs])?\}|[{}]`)

// braces reads Python's str.format. It returns nil unless each operand fills plain fields.
func (f *File) braces(at Span, format *Node, operands []*Node) *Node {
	fields := braceField.FindAllStringSubmatchIndex(format.Text, -1)
	written := braceField.FindAllStringSubmatchIndex(format.Source(), -1)
	if len(fields) != len(written) {
		return nil
	}
	named := map[string]*Node{}
	for i, operand := range operands {
		if operand.Kind == Field {
			named[operand.Text] = operand.Of
		} else if operand.Kind != Spread {
			named[string(rune('0'+i))] = operand
		}
	}
	var parts []*Node
	end, automatic, unused := 0, '0', maps.Clone(named)
	for i, match := range fields {
		parts, end = append(parts, f.piece(format, format.Text[end:match[0]])), match[1]
		field := format.Text[match[0]:match[1]]
		if field == "{{" || field == "}}" {
			parts = append(parts, f.piece(format, field[:1]))
			continue
		}
		if match[2] < 0 {
			return nil
		}
		name := format.Text[match[2]:match[3]]
		if name == "" {
			name, automatic = string(automatic), automatic+1
		}
		if named[name] == nil || unused[name] == nil && strings.Contains(format.Text, "!r}") {
			return nil
		}
		slot := f.slot(named[name], AsText)
		if delete(unused, name); strings.HasSuffix(field, "!r}") {
			slot.Text, slot.Verb = AsLiteral, Span{format.Start + written[i][4], format.Start + written[i][5]}
		}
		parts = append(parts, slot)
	}
	if len(unused) > 0 {
		return nil
	}
	return f.add(Node{Kind: Concat, Span: at, Parts: append(parts, f.piece(format, format.Text[end:]))})
}

// piece is a part of a format's literal text.
func (f *File) piece(format *Node, text string) *Node {
	return f.add(Node{Kind: Literal, Span: format.Span, Text: text})
}
