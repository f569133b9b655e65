package outline

import (
	"regexp"
	"strings"
)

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

// braces reads Python's str.format. It returns nil unless each operand fills one plain field.
func (f *File) braces(at Span, format *Node, operands []*Node) *Node {
	fields := braceField.FindAllStringSubmatchIndex(format.Text, -1)
	written := braceField.FindAllStringSubmatchIndex(format.Source(), -1)
	if len(fields) != len(written) {
		return nil
	}
	unused := map[string]*Node{}
	for i, operand := range operands {
		if operand.Kind == Field {
			unused[operand.Text] = operand.Of
		} else if operand.Kind != Spread {
			unused[string(rune('0'+i))] = operand
		}
	}
	var parts []*Node
	end, automatic := 0, '0'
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
		if unused[name] == nil {
			return nil
		}
		slot := f.slot(unused[name], AsText)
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
