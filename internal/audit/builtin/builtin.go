// Package builtin runs the behaviours that a library's rows name: what a standard library does with text, lists, maps and functions.
package builtin

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Machine is the interpreter with its built-ins.
type Machine struct {
	*interp.Machine
	patterns  map[string]*pattern
	listeners map[channel]*domain.Cell
	symbols   int
}

// New returns the built-ins of a machine.
func New(m *interp.Machine) *Machine {
	return &Machine{Machine: m, patterns: map[string]*pattern{}, listeners: map[channel]*domain.Cell{}}
}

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

func (m *Machine) RunBuiltin(row model.Model, outer *domain.Call) domain.Value {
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
	c.This = m.WithKept(c.This)
	m.Fallible = m.Fallible || domain.Tainted(c.This) && (row.Builtin == model.Decode || row.Builtin == model.Parse || row.Builtin == model.ParseURL)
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
		m.Absorb(subject, m.PassOn(c.All()...))
	}
	return builtins[row.Builtin](m, &c)
}

func gives(v domain.Value) builtin { return func(*Machine, *domain.Call) domain.Value { return v } }

func valueBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Identity:     func(_ *Machine, c *domain.Call) domain.Value { return c.This },
		model.GivesNumber:  gives(domain.AnyNumber),
		model.ValidateJSON: (*Machine).ValidateJSON,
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
		model.Decode:      (*Machine).Decode,
		model.BuildSchema: func(m *Machine, c *domain.Call) domain.Value { return m.BuildSchema(nil, c) },

		model.Bind: func(m *Machine, c *domain.Call) domain.Value {
			if c.Text == "plain" {
				return &domain.Bound{Callee: c.This, Args: c.Args, Named: c.Named}
			}
			return &domain.Bound{Callee: domain.Map(c.This, domain.Unbind), This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)}
		},
		model.CallWith: func(m *Machine, c *domain.Call) domain.Value {
			if c.Text == "plain" {
				return m.Call(c.This, &domain.Call{Node: c.Node, Args: c.Args, Named: c.Named})
			}
			return m.Call(domain.Map(c.This, domain.Unbind), &domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)})
		},
		model.ApplyWith: func(m *Machine, c *domain.Call) domain.Value {
			return m.Call(domain.Map(c.This, domain.Unbind), &domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: m.ItemsOf(m.Arg(c, 1))})
		},
		model.NewPromise: (*Machine).newPromise,
		model.Then: func(m *Machine, c *domain.Call) domain.Value {
			if next := domain.Filter(m.Arg(c, 0), domain.NotNull); next != nil {
				return domain.OrUnknown(m.Maybe(func() domain.Value { return m.Callback(next, c.This) }))
			}
			return c.This
		},
		model.Catch: func(m *Machine, c *domain.Call) domain.Value {
			return domain.Join(c.This, domain.Filter(m.Maybe(func() domain.Value { return m.Callback(m.Arg(c, 0), m.Caught()) }), domain.NotNull))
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
			return m.Import(specifier)
		}
		return m.UnresolvedImport("an import with a computed name isn't resolved", c.Pos())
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
		return m.ReceiverFor(&domain.Function{Home: class.Prototype})
	}
	return domain.OrUnknown(m.PassOn(c.All()...))
}

// Decode gives what parsing the subject as JSON does.
func (m *Machine) Decode(c *domain.Call) domain.Value {
	if r := m.Request; m.Serving() && r.Handler.Model == m.Library.Dispatcher && len(m.TaintsIn(c.This)) == 0 {
		return m.InputFor(r, r.Handler.Model.Inputs[0], "")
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

func typeBuiltins() map[model.Builtin]builtin {
	failure := &domain.Const{Kind: ir.Symbol, Text: "error"}
	return map[model.Builtin]builtin{
		model.NewError: gives(failure),
		model.Validate: func(m *Machine, c *domain.Call) domain.Value {
			// With Text "raw", only input that has no type yet is checked.
			if c.Text == "raw" && !isUntyped(m.Arg(c, 0)) {
				return m.Arg(c, 0)
			}
			return domain.OrUnknown(m.Enforce(c.This, m.Arg(c, 0)))
		},
		model.DecodeInto:   (*Machine).DecodeInto,
		model.DescribeTool: (*Machine).DescribeTool,
		model.IsInstance:   func(m *Machine, c *domain.Call) domain.Value { return m.IsInstance(c.This, m.Arg(c, 0)).Value() },
		model.Either:       (*Machine).either,
		model.EnforceSchemas: func(m *Machine, _ *domain.Call) domain.Value {
			m.EnforceSchemas()
			return domain.Unknown
		},
		model.Argument: func(m *Machine, c *domain.Call) domain.Value {
			if e, ok := domain.First[*domain.Message](c.This); ok {
				c.This = m.InputFor(e.Request, model.Input{Role: model.Arguments}, "")
			}
			if len(c.Args) == 0 {
				return c.This
			}
			return m.getKey(c)
		},
		model.Enter: (*Machine).enterContext,
	}
}

// isUntyped reports whether v is a request's data, or a map that it was decoded into.
func isUntyped(v domain.Value) bool {
	if o, ok := v.(*domain.Object); ok && o.Kind == domain.MapObject && len(o.Bases) > 0 {
		v = o.Bases[0]
	}
	h, ok := v.(*domain.Taint)
	return ok && h.Source.Named
}

// enterContext gives what a generator yields, or what the first of the methods in Text that the subject has does.
func (m *Machine) enterContext(c *domain.Call) domain.Value {
	if domain.Some(c.This, domain.IsList) {
		return domain.OrUnknown(domain.AnyElement(m.ItemsOf(domain.Filter(c.This, domain.IsList))))
	}
	for name := range strings.FieldsSeq(c.Text) {
		if method := domain.Filter(m.Get(domain.Filter(c.This, domain.IsRecord), name), domain.IsCode); method != nil {
			// A call that isn't followed most likely gives the manager itself.
			return domain.Map(m.Callback(method), func(v domain.Value) domain.Value {
				if v == domain.Unknown {
					return c.This
				}
				return v
			})
		}
	}
	return c.This
}

func (m *Machine) either(c *domain.Call) domain.Value {
	right := m.Arg(c, 0)
	switch {
	case domain.Some(c.This, domain.IsRecord) || domain.Some(right, domain.IsRecord):
		merged := m.NewObject(domain.MapObject)
		m.Spread(merged, c.This)
		m.Spread(merged, right)
		return merged
	case domain.Some(c.This, domain.IsList):
		return m.NewList(slices.Concat(m.ItemsOf(c.This), m.ItemsOf(right)))
	case domain.IsTextual(c.This) && domain.NotNull(c.This):
		return domain.AnyNumber
	}
	return &domain.Schema{Op: model.SchemaUnion, Operand: m.NewList([]domain.Value{c.This, right})}
}
