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

// Named gives the row with the names of its parameters.
func (m Model) Named(params string) Model {
	m.Params = params
	return m
}

// Unless gives the row with another for the calls that set an option.
func (m Model) Unless(option string, row Model) Model {
	m.With = &Variant{option, row}
	return m
}

// Tests gives the row of a function that is true only where its first argument matches pattern.
func Tests(pattern string) Model { return Model{Builtin: Check, Subject: 1, Pattern: pattern} }

// Parses gives the row of a function that returns only where its first argument matches pattern.
func Parses(pattern string) Model { return Model{Builtin: Parse, Subject: 1, Pattern: pattern} }

// Encodes gives the row of a function that turns its first argument into what result matches.
func Encodes(result string) Model { return Model{Builtin: Recode, Subject: 1, Result: result} }

// Escapes is Encodes for a function that leaves harmless characters where they are.
func Escapes(result string) Model {
	return Model{Builtin: Recode, Subject: 1, Result: result, KeepsStart: true}
}

// Gives gives the row of a function that reads input.
func Gives(input Input) Model { return Model{Builtin: GivesInput, Input: &input} }

// Registers gives the row of a function that takes a handler.
func Registers(handler *Handler) Model { return Model{Handler: handler} }

// Runs gives the row of a sink.
func Runs(sink Sink) Model { return Model{Sink: &sink} }

// Format gives the rule for the strings that pattern matches.
func Format(pattern string) SchemaRule { return SchemaRule{Op: SchemaText, Pattern: pattern} }

// ContextOf gives a context with the given fields, whose keys are spelled out.
func ContextOf(fields ...map[string]Input) Input {
	return Input{Role: Context, Fields: Expand(fields...)}
}
