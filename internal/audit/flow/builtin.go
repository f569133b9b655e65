package flow

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// builtin implements an ir.Builtin. Its subject is c.this.
type builtin func(m *machine, c *call) value

var builtins [ir.BuiltinCount]builtin

// The tables are filled in late, since their functions refer back to them.
func init() {
	for _, table := range []map[ir.Builtin]builtin{valueBuiltins(), typeBuiltins(), formatBuiltins(), textBuiltins(), listBuiltins(), objectBuiltins()} {
		for name, run := range table {
			builtins[name] = run
		}
	}
}

func (m *machine) runBuiltin(model ir.Model, outer *call) value {
	c := *outer
	c.text = model.Text
	if at := model.Subject - 1; at >= 0 {
		c.this = m.arg(outer, at)
		if at < len(c.args) && allPlain(c.args[:at]) {
			before := c.args[:at]
			if model.Builtin == ir.CallWith {
				before = nil
			}
			c.args = slices.Concat(before, dropFirst(c.args[at:]))
		}
	}
	c.this = orUnknown(c.this)
	m.steps += 2
	return builtins[model.Builtin](m, &c)
}

func gives(v value) builtin { return func(*machine, *call) value { return v } }

func valueBuiltins() map[ir.Builtin]builtin {
	return map[ir.Builtin]builtin{
		ir.Identity:     func(_ *machine, c *call) value { return c.this },
		ir.GivesNumber:  gives(anyNumber),
		ir.ValidateJSON: (*machine).validateJSON,
		ir.Length:       func(_ *machine, c *call) value { return mapAlts(c.this, lengthOf) },
		ir.ToNumber: func(_ *machine, c *call) value {
			if !tainted(c.this) {
				return anyNumber
			}
			return passesIf(limit(c.this, limits{only: anyNumber})).choose(anyNumber, notANumber)
		},
		ir.GivesBool: gives(anyBool),
		ir.GivesPath: func(m *machine, c *call) value { return m.global(c.text) },
		ir.Truthy:    func(m *machine, c *call) value { return m.truth(c.this).value() },
		ir.Opaque: func(m *machine, c *call) value {
			m.handOver(c, nil)
			return unknown
		},
		ir.Exit: func(m *machine, _ *call) value {
			m.dead = true
			return nil
		},
		ir.Assert: func(m *machine, c *call) value {
			m.assume(m.truth(c.this).pass)
			return ir.Undefined
		},
		ir.Require: (*machine).require,
		ir.NewSymbol: func(m *machine, c *call) value {
			name, _ := stringOf(c.this)
			if c.text == "" {
				m.symbols++
				name += strconv.Itoa(m.symbols)
			}
			return &ir.Const{Kind: ir.Symbol, Text: "\x00symbol " + name}
		},
		ir.NewRegexp:   (*machine).newRegexp,
		ir.Lookup:      (*machine).lookUp,
		ir.Decode:      (*machine).decode,
		ir.BuildSchema: func(m *machine, c *call) value { return m.buildSchema(nil, c) },

		ir.Bind: func(m *machine, c *call) value {
			if c.text == "plain" {
				return &bound{callee: c.this, args: c.args, named: c.named}
			}
			return &bound{callee: mapAlts(c.this, unbind), this: m.arg(c, 0), args: dropFirst(c.args)}
		},
		ir.CallWith: func(m *machine, c *call) value {
			if c.text == "plain" {
				return m.call(c.this, &call{node: c.node, args: c.args, named: c.named})
			}
			return m.call(mapAlts(c.this, unbind), &call{node: c.node, this: m.arg(c, 0), args: dropFirst(c.args)})
		},
		ir.ApplyWith: func(m *machine, c *call) value {
			return m.call(mapAlts(c.this, unbind), &call{node: c.node, this: m.arg(c, 0), args: m.itemsOf(m.arg(c, 1))})
		},
		ir.NewPromise: (*machine).newPromise,
		ir.Then: func(m *machine, c *call) value {
			if next := keep(m.arg(c, 0), notNull); next != nil {
				return orUnknown(m.maybe(func() value { return m.callback(next, c.this) }))
			}
			return c.this
		},
		ir.Catch: func(m *machine, c *call) value {
			return join(c.this, keep(m.maybe(func() value { return m.callback(m.arg(c, 0), unknown) }), notNull))
		},
		ir.Wraps: func(m *machine, outer *call) value {
			return &native{func(c *call) value {
				if wrapper, original := closureOf(m.arg(c, 0)), closureOf(keep(outer.this, isCode)); wrapper != nil && original != nil {
					wrapper.wrapped = cmp.Or(original.wrapped, original)
				}
				return m.arg(c, 0)
			}}
		},
		ir.Listen:   (*machine).listen,
		ir.Emit:     (*machine).emit,
		ir.Once:     (*machine).once,
		ir.RunLast:  (*machine).runLast,
		ir.Decorate: (*machine).decorate,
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
