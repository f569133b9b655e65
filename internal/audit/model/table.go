package model

import "strings"

// Expand joins tables and spells out their keys. A key may hold several names apart by spaces, and
// "a.{b,c}" stands for "a.b a.c".
func Expand[T any](tables ...map[string]T) map[string]T {
	expanded := make(map[string]T, 4*len(tables[0]))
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
	for _, table := range tables {
		for names, row := range table {
			for name := range strings.FieldsSeq(names) {
				add(name, row)
			}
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

// WithHandlers adds registrations to a table of methods, which may have the same names.
func WithHandlers(methods map[string]Model, handlers map[string]*Handler) map[string]Model {
	for name, handler := range Expand(handlers) {
		model := methods[name]
		model.Handler = handler
		methods[name] = model
	}
	return methods
}

// On gives a built-in whose subject is its first argument.
func On(builtin Builtin) Model { return Model{Builtin: builtin, Subject: 1} }

// OnWith is On with a parameter.
func OnWith(builtin Builtin, text string) Model {
	return Model{Builtin: builtin, Subject: 1, Text: text}
}

// SinkModel gives the model of a sink.
func SinkModel(sink Sink) Model { return Model{Sink: &sink} }
