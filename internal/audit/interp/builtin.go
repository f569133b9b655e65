package interp

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// builtin implements a model.Builtin. Its subject is c.this.
type builtin func(m *Machine, c *domain.Call) domain.Value

var builtins [model.BuiltinCount]builtin

// The tables are filled in late, since their functions refer back to them.
func init() {
	for _, table := range []map[model.Builtin]builtin{valueBuiltins(), typeBuiltins(), formatBuiltins(), textBuiltins(), listBuiltins(), objectBuiltins()} {
		for name, run := range table {
			builtins[name] = run
		}
	}
}

func (m *Machine) runBuiltin(row model.Model, outer *domain.Call) domain.Value {
	c := *outer
	c.Text = row.Text
	if at := row.Subject - 1; at >= 0 {
		c.This = m.Arg(outer, at)
		if at < len(c.Args) && domain.AllPlain(c.Args[:at]) {
			before := c.Args[:at]
			if row.Builtin == model.CallWith {
				before = nil
			}
			c.Args = slices.Concat(before, domain.DropFirst(c.Args[at:]))
		}
	}
	c.This = domain.OrUnknown(c.This)
	m.Steps += 2
	if row.Modifies() {
		return m.Fork(domain.Alts(domain.Filter(c.This, domain.NotNull)), func(subject domain.Value) domain.Value { return m.modify(row, subject, c) })
	}
	c.This = m.withKept(c.This)
	m.fallible = m.fallible || domain.Tainted(c.This) && (row.Builtin == model.Decode || row.Builtin == model.Parse || row.Builtin == model.ParseURL)
	result := builtins[row.Builtin](m, &c)
	if c.Named != nil && domain.Tainted(c.Named) && !row.TakesNamed() {
		return domain.Join(result, m.PassOn(c.Named))
	}
	return result
}

// modify runs a built-in that stores its arguments in its subject, which may be of a kind that it doesn't know.
func (m *Machine) modify(row model.Model, subject domain.Value, c domain.Call) domain.Value {
	c.This = subject
	_, isObject := subject.(*domain.Object)
	if keyed := row.Builtin == model.SetKey; !keyed && !domain.IsList(subject) && (!isObject || row.Builtin != model.Merge) {
		m.absorb(subject, m.PassOn(c.All()...))
	}
	return builtins[row.Builtin](m, &c)
}

func gives(v domain.Value) builtin { return func(*Machine, *domain.Call) domain.Value { return v } }

func valueBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Identity:     func(_ *Machine, c *domain.Call) domain.Value { return c.This },
		model.GivesNumber:  gives(domain.AnyNumber),
		model.ValidateJSON: (*Machine).validateJSON,
		model.Length:       func(_ *Machine, c *domain.Call) domain.Value { return domain.Map(c.This, domain.LengthOf) },
		model.ToNumber: func(_ *Machine, c *domain.Call) domain.Value {
			if !domain.Tainted(c.This) {
				return domain.AnyNumber
			}
			return domain.PassesIf(domain.Constrain(c.This, domain.Constraint{Only: domain.AnyNumber})).Choose(domain.AnyNumber, domain.NotANumber)
		},
		model.GivesBool: gives(domain.AnyBool),
		model.GivesPath: func(m *Machine, c *domain.Call) domain.Value { return m.Global(c.Text) },
		model.Truthy:    func(m *Machine, c *domain.Call) domain.Value { return m.Truth(c.This).Value() },
		model.Opaque: func(m *Machine, c *domain.Call) domain.Value {
			m.HandOver(c, nil)
			return domain.Unknown
		},
		model.Exit: func(m *Machine, _ *domain.Call) domain.Value {
			m.Dead = true
			return nil
		},
		model.Assert: func(m *Machine, c *domain.Call) domain.Value {
			m.Assume(m.Truth(c.This).Pass)
			return domain.Undefined
		},
		model.Require: (*Machine).require,
		model.NewSymbol: func(m *Machine, c *domain.Call) domain.Value {
			name, _ := domain.StringOf(c.This)
			if c.Text == "" {
				m.symbols++
				name += strconv.Itoa(m.symbols)
			}
			return &domain.Const{Kind: ir.Symbol, Text: "\x00symbol " + name}
		},
		model.NewRegexp:   (*Machine).newRegexp,
		model.Lookup:      (*Machine).lookUp,
		model.Decode:      (*Machine).decode,
		model.BuildSchema: func(m *Machine, c *domain.Call) domain.Value { return m.buildSchema(nil, c) },

		model.Bind: func(m *Machine, c *domain.Call) domain.Value {
			if c.Text == "plain" {
				return &domain.Bound{Callee: c.This, Args: c.Args, Named: c.Named}
			}
			return &domain.Bound{Callee: domain.Map(c.This, domain.Unbind), This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)}
		},
		model.CallWith: func(m *Machine, c *domain.Call) domain.Value {
			if c.Text == "plain" {
				return m.call(c.This, &domain.Call{Node: c.Node, Args: c.Args, Named: c.Named})
			}
			return m.call(domain.Map(c.This, domain.Unbind), &domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)})
		},
		model.ApplyWith: func(m *Machine, c *domain.Call) domain.Value {
			return m.call(domain.Map(c.This, domain.Unbind), &domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: m.ItemsOf(m.Arg(c, 1))})
		},
		model.NewPromise: (*Machine).newPromise,
		model.Then: func(m *Machine, c *domain.Call) domain.Value {
			if next := domain.Filter(m.Arg(c, 0), domain.NotNull); next != nil {
				return domain.OrUnknown(m.Maybe(func() domain.Value { return m.callback(next, c.This) }))
			}
			return c.This
		},
		model.Catch: func(m *Machine, c *domain.Call) domain.Value {
			return domain.Join(c.This, domain.Filter(m.Maybe(func() domain.Value { return m.callback(m.Arg(c, 0), m.caught()) }), domain.NotNull))
		},
		model.Wraps: func(m *Machine, outer *domain.Call) domain.Value {
			return &domain.Native{Run: func(c *domain.Call) domain.Value {
				if wrapper, original := domain.ClosureOf(m.Arg(c, 0)), domain.ClosureOf(domain.Filter(outer.This, domain.IsCode)); wrapper != nil && original != nil {
					wrapper.Wrapped = cmp.Or(original.Wrapped, original)
				}
				return m.Arg(c, 0)
			}}
		},
		model.Listen:   (*Machine).listen,
		model.Emit:     (*Machine).emit,
		model.Once:     (*Machine).once,
		model.RunLast:  (*Machine).runLast,
		model.Decorate: (*Machine).decorate,
	}
}

func (m *Machine) require(c *domain.Call) domain.Value {
	return domain.OrUnknown(domain.Map(c.This, func(v domain.Value) domain.Value {
		if specifier, ok := domain.StringOf(v); ok {
			return m.load(specifier)
		}
		return m.unresolvedImport("an import with a computed name isn't resolved", c.Pos())
	}))
}

func (m *Machine) newRegexp(c *domain.Call) domain.Value {
	source, ok := c.This.(*domain.Const)
	if !ok {
		return domain.Unknown
	}
	if source.Kind == ir.Regexp {
		return source
	}
	flags, _ := domain.StringOf(m.Arg(c, 0))
	if named, ok := m.Arg(c, 0).(*domain.External); ok {
		flags = map[string]string{"M": "m", "MULTILINE": "m", "X": "x", "VERBOSE": "x", "S": "s", "DOTALL": "s"}[named.LastName()]
	}
	return &domain.Const{Kind: ir.Regexp, Text: flags + c.Text + "/" + source.Text}
}

func (m *Machine) lookUp(c *domain.Call) domain.Value {
	if class, ok := m.Arg(c, 0).(*domain.Function); ok && class.Class != nil {
		return m.receiverFor(&domain.Function{Home: class.Prototype})
	}
	return domain.OrUnknown(m.PassOn(c.All()...))
}

// decode gives what parsing the subject as JSON does.
func (m *Machine) decode(c *domain.Call) domain.Value {
	if r := m.Request; m.serving() && r.Handler.Model == m.library.Dispatcher && len(m.TaintsIn(c.This)) == 0 {
		return m.inputFor(r, r.Handler.Model.Inputs[0], "")
	}
	return domain.OrUnknown(domain.Map(c.This, func(v domain.Value) domain.Value {
		if holes := m.TaintsIn(v); len(holes) > 0 && holes[0].Source.Encodes != nil {
			return holes[0].Source.Encodes
		}
		if h, ok := v.(*domain.Taint); ok && h.Source.Named {
			parsed := m.Derive(h, domain.Unconstrained)
			parsed.Source.Named = true
			return parsed
		}
		if _, ok := v.(*domain.Message); ok {
			return v
		}
		if input := m.PassOn(v); input != nil {
			return input
		}
		return m.NewInstance(domain.Anonymous)
	}))
}
