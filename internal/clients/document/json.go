package document

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

func parseJSON(text string) (*Value, error) {
	// hujson wants a line break after a last comment.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err == nil {
		return fromJSON(&root), nil
	}
	if blank, err := hujson.Parse([]byte(text + "\n{}")); err == nil && blank.StartOffset > len(text) {
		return &Value{Kind: Table}, nil
	}
	failure := &SyntaxError{Line: 1, Message: errors.Unwrap(err).Error()}
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &failure.Line)
	failure.Line = min(failure.Line, strings.Count(strings.TrimRight(text, "\r\n"), "\n")+1)
	if literal, ok := strings.CutPrefix(failure.Message, "invalid literal: "); ok {
		failure.Message = "a key or a value that lacks its double quotes"
		if strings.HasPrefix(literal, `"`) {
			failure.Message = `a string with a line break, or with a backslash that is not doubled`
		}
	}
	failure.Message = "not valid JSON: " + failure.Message
	return nil, failure
}

func fromJSON(from *hujson.Value) *Value {
	v := &Value{Start: from.StartOffset, End: from.EndOffset}
	switch from := from.Value.(type) {
	case *hujson.Object:
		v.Kind = Table
		for i := range from.Members {
			name, member := &from.Members[i].Name, fromJSON(&from.Members[i].Value)
			member.Key, member.keyStart = name.Value.(hujson.Literal).String(), name.StartOffset
			v.Items = append(v.Items, member)
		}
	case *hujson.Array:
		v.Kind = List
		for i := range from.Elements {
			v.Items = append(v.Items, fromJSON(&from.Elements[i]))
		}
	case hujson.Literal:
		if from.Kind() == '"' {
			v.Kind, v.Text = String, from.String()
		} else if from.Kind() != 'n' {
			v.Kind, v.Text = Scalar, string(from)
		}
	}
	return v
}
