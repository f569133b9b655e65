package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the types that exist at run time: those that a framework or a decoder enforces.

func typeBuiltins() map[model.Builtin]builtin {
	failure := &ir.Const{Kind: ir.Symbol, Text: "error"}
	return map[model.Builtin]builtin{
		model.NewError: gives(failure),
		model.Validate: func(m *machine, c *call) value {
			// With Text "raw", only input that has no type yet is checked.
			if c.text == "raw" && !isUntyped(m.arg(c, 0)) {
				return m.arg(c, 0)
			}
			return orUnknown(m.enforce(c.this, m.arg(c, 0)))
		},
		model.DecodeInto:   (*machine).decodeInto,
		model.DescribeTool: (*machine).describeTool,
		model.IsInstance:   func(m *machine, c *call) value { return m.isInstance(c.this, m.arg(c, 0)).value() },
		model.Either:       (*machine).either,
		model.EnforceSchemas: func(m *machine, _ *call) value {
			m.enforcesSchemas = true
			return unknown
		},
		model.Argument: func(m *machine, c *call) value {
			if e, ok := first[*envelope](c.this); ok {
				c.this = m.inputFor(e.request, model.Input{Role: model.Arguments}, "")
			}
			if len(c.args) == 0 {
				return c.this
			}
			return m.getKey(c)
		},
		model.Enter: (*machine).enterContext,
	}
}

// isUntyped reports whether v is a request's data, or a map that it was decoded into.
func isUntyped(v value) bool {
	if o, ok := v.(*object); ok && o.kind == mapObject && len(o.bases) > 0 {
		v = o.bases[0]
	}
	h, ok := v.(*hole)
	return ok && h.source.named
}

// enterContext gives what a generator yields, or what the first of the methods in Text that the subject has does.
func (m *machine) enterContext(c *call) value {
	if some(c.this, isList) {
		return orUnknown(anyElement(m.itemsOf(keep(c.this, isList))))
	}
	for name := range strings.FieldsSeq(c.text) {
		if method := keep(m.get(keep(c.this, isRecord), name), isCode); method != nil {
			// A call that isn't followed most likely gives the manager itself.
			return mapAlts(m.callback(method), func(v value) value {
				if v == unknown {
					return c.this
				}
				return v
			})
		}
	}
	return c.this
}

// evalAround evaluates a type or a default in the scope where f was defined.
func (m *machine) evalAround(f *function, module *ir.Module, n ir.Node) value {
	if n == nil {
		return nil
	}
	frame, stack := m.frame, m.stack
	m.frame, m.stack = f.scope, &activation{caller: stack, module: module, depth: stack.depth + 1}
	v := m.eval(n)
	m.frame, m.stack = frame, stack
	return v
}

// namedType gives the schema that a type such as int stands for, or nil.
func (m *machine) namedType(e *external) value {
	if _, known := m.library.Schemas[e.lastName()]; !known || e.isResult() {
		return nil
	}
	return m.buildSchema(nil, &call{name: e.lastName()})
}

// genericType gives the schema that a type such as list[int] stands for, or nil.
func (m *machine) genericType(e *external, parameters value) value {
	if _, known := m.library.Schemas[e.lastName()]; !known || e.depth > 2 || e.isResult() {
		return nil
	}
	return m.buildSchema(nil, &call{name: e.lastName(), args: m.flatten([]value{parameters}), text: "each"})
}

// injected gives what a framework supplies for a parameter of this type or default, if it does.
func (m *machine) injected(declared value) (input model.Input, found bool) {
	if s, ok := declared.(*schema); ok && (s.op == model.SchemaAll || s.op == model.SchemaUnion) {
		declared = anyElement(m.itemsOf(s.operand))
	} else if ok {
		declared = s.inner
	}
	for _, a := range alts(declared) {
		look := func(t value) {
			if e, ok := t.(*external); ok && !found {
				input, found = m.library.Injected[e.path]
			}
		}
		look(a.value)
		if class, ok := a.value.(*function); ok {
			eachAncestor(class.properties, maxInheritance, look)
		}
	}
	return input, found
}

func (m *machine) supplyByName(r *request, f *function, c *call) {
	arguments := m.inputFor(r, model.Input{Role: model.Arguments}, "")
	shown := cmp.Or(f.wrapped, f)
	c.named = m.newObject(mapObject)
	for i, param := range shown.code.Params {
		name := param.Var.Name
		if i == 0 && (f.receiverFirst || name == "self") {
			continue
		}
		declared := m.evalAround(shown, shown.code.Module, param.Type)
		fallback := m.evalAround(shown, shown.code.Module, param.Default)
		if converter, inPath := pathConverter(r.handler, name); inPath {
			declared = converter
		}
		input, injected := m.injected(declared)
		if !injected {
			input, injected = m.injected(fallback)
		}
		var v value
		if injected {
			v = join(m.inputFor(r, input, name), m.provided(declared, fallback))
		} else if v = m.enforce(declared, m.get(arguments, name)); isSchema(fallback) {
			v = join(m.enforce(fallback, v), ir.Nil)
		} else {
			v = join(v, fallback)
		}
		m.setField(c.named, name, orUnknown(v), true)
	}
	if shown.code.Keywords != nil {
		c.named.inherit(arguments)
	}
}

// provided gives what the function that an injected parameter names does, or nil.
func (m *machine) provided(declared, fallback value) value {
	if s, ok := declared.(*schema); ok && s.op == model.SchemaAll {
		fallback = anyElement(dropFirst(m.itemsOf(s.operand)))
	}
	provider := keep(fallback, isCode)
	if provider == nil {
		return nil
	}
	return m.maybe(func() value {
		made := m.call(provider, unknownArguments())
		if f := closureOf(provider); f != nil && f.code.Generator {
			made = anyElement(m.itemsOf(made))
		}
		return made
	})
}

// pathConverter gives what a route such as "/<int:id>" enforces for a variable. Its framework reads no annotation.
func pathConverter(h *handler, name string) (converter value, inPath bool) {
	has := func(prefix string) bool { return strings.Contains(h.name, prefix+name+">") }
	if has("<int:") || has("<float:") || has("<uuid:") {
		return &schema{op: model.SchemaNumber}, true
	}
	return nil, has("<") || has(":")
}

func isSchema(v value) bool {
	_, ok := v.(*schema)
	return ok
}

func (m *machine) supplyByType(r *request, f *function, c *call) {
	last := -1
	var declared value
	for i, param := range f.code.Params {
		if param.KeywordOnly {
			break
		}
		t := m.evalAround(f, f.code.Module, param.Type)
		input, injected := m.injected(t)
		if c.args = append(c.args, m.inputFor(r, input, param.Var.Name)); !injected {
			last, declared = i, t
		}
	}
	if last >= 0 && r.handler.model.Noun != "route" {
		c.args[last] = orUnknown(m.enforce(declared, m.inputFor(r, model.Input{Role: model.Arguments}, "")))
	}
}

func (m *machine) describeTool(c *call) value {
	tool, shape := m.newObject(recordObject), m.newObject(recordObject)
	eachElement(c.args, func(v value) { m.spread(shape, keep(v, isRecord)) })
	m.setField(tool, "Name", c.this, true)
	m.setField(tool, "Schema", &schema{op: model.SchemaOpen, inner: &schema{op: model.SchemaObject, operand: shape}}, true)
	return tool
}

func (m *machine) isInstance(v, types value) verdict {
	var text, list, other bool
	eachElement(m.flatten([]value{types}), func(t value) {
		var rule model.SchemaRule
		if e, ok := t.(*external); ok {
			rule = m.library.Schemas[e.lastName()]
		}
		text, list = text || rule.Op == model.SchemaText, list || rule.Op == model.SchemaList
		other = other || rule.Op != model.SchemaText && rule.Op != model.SchemaList && rule.Op != model.SchemaNumber && rule.Op != model.SchemaBool
	})
	return judge(v, func(v value) verdict {
		h, isInput := v.(*hole)
		_, isText := v.(*sequence)
		switch {
		case other:
		case isText || isNamed(v) || isInput && h.source.text:
			return decided(text)
		case isList(v):
			return decided(list)
		case isInput && !text && !list:
			return passesIf(limit(h, limits{only: anyNumber}))
		}
		return undecided
	})
}

func (m *machine) either(c *call) value {
	right := m.arg(c, 0)
	switch {
	case some(c.this, isRecord) || some(right, isRecord):
		merged := m.newObject(mapObject)
		m.spread(merged, c.this)
		m.spread(merged, right)
		return merged
	case some(c.this, isList):
		return m.newList(slices.Concat(m.itemsOf(c.this), m.itemsOf(right)))
	case isTextual(c.this) && notNull(c.this):
		return anyNumber
	}
	return &schema{op: model.SchemaUnion, operand: m.newList([]value{c.this, right})}
}
