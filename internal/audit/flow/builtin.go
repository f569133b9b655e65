package flow

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// builtin implements an model.Builtin. Its subject is c.this.
type builtin func(m *machine, c *call) value

var builtins [model.BuiltinCount]builtin

// The tables are filled in late, since their functions refer back to them.
func init() {
	for _, table := range []map[model.Builtin]builtin{valueBuiltins(), typeBuiltins(), formatBuiltins(), textBuiltins(), listBuiltins(), objectBuiltins()} {
		for name, run := range table {
			builtins[name] = run
		}
	}
}

func (m *machine) runBuiltin(row model.Model, outer *call) value {
	c := *outer
	c.text = row.Text
	if at := row.Subject - 1; at >= 0 {
		c.this = m.arg(outer, at)
		if at < len(c.args) && allPlain(c.args[:at]) {
			before := c.args[:at]
			if row.Builtin == model.CallWith {
				before = nil
			}
			c.args = slices.Concat(before, dropFirst(c.args[at:]))
		}
	}
	c.this = orUnknown(c.this)
	m.steps += 2
	return builtins[row.Builtin](m, &c)
}

func gives(v value) builtin { return func(*machine, *call) value { return v } }

func valueBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Identity:     func(_ *machine, c *call) value { return c.this },
		model.GivesNumber:  gives(anyNumber),
		model.ValidateJSON: (*machine).validateJSON,
		model.Length:       func(_ *machine, c *call) value { return mapAlts(c.this, lengthOf) },
		model.ToNumber: func(_ *machine, c *call) value {
			if !tainted(c.this) {
				return anyNumber
			}
			return passesIf(limit(c.this, limits{only: anyNumber})).choose(anyNumber, notANumber)
		},
		model.GivesBool: gives(anyBool),
		model.GivesPath: func(m *machine, c *call) value { return m.global(c.text) },
		model.Truthy:    func(m *machine, c *call) value { return m.truth(c.this).value() },
		model.Opaque: func(m *machine, c *call) value {
			m.handOver(c, nil)
			return unknown
		},
		model.Exit: func(m *machine, _ *call) value {
			m.dead = true
			return nil
		},
		model.Assert: func(m *machine, c *call) value {
			m.assume(m.truth(c.this).pass)
			return ir.Undefined
		},
		model.Require: (*machine).require,
		model.NewSymbol: func(m *machine, c *call) value {
			name, _ := stringOf(c.this)
			if c.text == "" {
				m.symbols++
				name += strconv.Itoa(m.symbols)
			}
			return &ir.Const{Kind: ir.Symbol, Text: "\x00symbol " + name}
		},
		model.NewRegexp:   (*machine).newRegexp,
		model.Lookup:      (*machine).lookUp,
		model.Decode:      (*machine).decode,
		model.BuildSchema: func(m *machine, c *call) value { return m.buildSchema(nil, c) },

		model.Bind: func(m *machine, c *call) value {
			if c.text == "plain" {
				return &bound{callee: c.this, args: c.args, named: c.named}
			}
			return &bound{callee: mapAlts(c.this, unbind), this: m.arg(c, 0), args: dropFirst(c.args)}
		},
		model.CallWith: func(m *machine, c *call) value {
			if c.text == "plain" {
				return m.call(c.this, &call{node: c.node, args: c.args, named: c.named})
			}
			return m.call(mapAlts(c.this, unbind), &call{node: c.node, this: m.arg(c, 0), args: dropFirst(c.args)})
		},
		model.ApplyWith: func(m *machine, c *call) value {
			return m.call(mapAlts(c.this, unbind), &call{node: c.node, this: m.arg(c, 0), args: m.itemsOf(m.arg(c, 1))})
		},
		model.NewPromise: (*machine).newPromise,
		model.Then: func(m *machine, c *call) value {
			if next := keep(m.arg(c, 0), notNull); next != nil {
				return orUnknown(m.maybe(func() value { return m.callback(next, c.this) }))
			}
			return c.this
		},
		model.Catch: func(m *machine, c *call) value {
			return join(c.this, keep(m.maybe(func() value { return m.callback(m.arg(c, 0), unknown) }), notNull))
		},
		model.Wraps: func(m *machine, outer *call) value {
			return &native{func(c *call) value {
				if wrapper, original := closureOf(m.arg(c, 0)), closureOf(keep(outer.this, isCode)); wrapper != nil && original != nil {
					wrapper.wrapped = cmp.Or(original.wrapped, original)
				}
				return m.arg(c, 0)
			}}
		},
		model.Listen:   (*machine).listen,
		model.Emit:     (*machine).emit,
		model.Once:     (*machine).once,
		model.RunLast:  (*machine).runLast,
		model.Decorate: (*machine).decorate,
	}
}

func (m *machine) require(c *call) value {
	return orUnknown(mapAlts(c.this, func(v value) value {
		if specifier, ok := stringOf(v); ok {
			return m.load(specifier)
		}
		return unknown
	}))
}

func (m *machine) newRegexp(c *call) value {
	source, ok := c.this.(*ir.Const)
	if !ok {
		return unknown
	}
	if source.Kind == ir.Regexp {
		return source
	}
	flags, _ := stringOf(m.arg(c, 0))
	if named, ok := m.arg(c, 0).(*external); ok {
		flags = map[string]string{"M": "m", "MULTILINE": "m", "X": "x", "VERBOSE": "x", "S": "s", "DOTALL": "s"}[named.lastName()]
	}
	return &ir.Const{Kind: ir.Regexp, Text: flags + c.text + "/" + source.Text}
}

func (m *machine) lookUp(c *call) value {
	if class, ok := m.arg(c, 0).(*function); ok && class.class != nil {
		return m.receiverFor(&function{home: class.prototype})
	}
	return orUnknown(m.passOn(c.all()...))
}

// decode gives what parsing the subject as JSON does.
func (m *machine) decode(c *call) value {
	if r := m.request; r != nil && r.handler.model == m.library.Dispatcher && len(holesIn(c.this)) == 0 {
		return m.inputFor(r, r.handler.model.Inputs[0], "")
	}
	return orUnknown(mapAlts(c.this, func(v value) value {
		if holes := holesIn(v); len(holes) > 0 && holes[0].source.encodes != nil {
			return holes[0].source.encodes
		}
		if h, ok := v.(*hole); ok && h.source.named {
			parsed := m.derive(h, unlimited)
			parsed.source.named = true
			return parsed
		}
		if _, ok := v.(*envelope); ok {
			return v
		}
		return orUnknown(m.passOn(v))
	}))
}
