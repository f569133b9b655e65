package ir

import "strings"

// Expand spells out a table's keys. A key may hold several names apart by spaces, and
// "a.{b,c}" stands for "a.b a.c".
func Expand[T any](table map[string]T) map[string]T {
	expanded := make(map[string]T, 4*len(table))
	var add func(name string, row T)
	add = func(name string, row T) {
		prefix, rest, ok := strings.Cut(name, "{")
		if !ok {
			if _, taken := expanded[name]; taken {
				panic("two rows for " + name)
			}
			expanded[name] = row
			return
		}
		options, suffix, _ := strings.Cut(rest, "}")
		for option := range strings.SplitSeq(options, ",") {
			add(prefix+option+suffix, row)
		}
	}
	for names, row := range table {
		for name := range strings.FieldsSeq(names) {
			add(name, row)
		}
	}
	return expanded
}

// SelfEnvelope gives an envelope with the given fields, which it has again under each of the inner names.
func SelfEnvelope(inner []string, fields map[string]Input) Input {
	envelope := Input{Role: Envelope, Fields: fields}
	for _, name := range inner {
		fields[name] = envelope
	}
	return envelope
}
