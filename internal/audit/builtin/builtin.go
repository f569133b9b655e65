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
	"github.com/mcp-shellguard/shellguard/internal/audit/regex"
	"github.com/mcp-shellguard/shellguard/internal/audit/store"
)

// Machine is the interpreter with its built-ins.
type Machine struct {
	*interp.Machine
	stores   *store.Machine
	patterns map[regex.Source]*regex.Pattern
	// searches holds the latest that were made in input.
	searches  []search
	listeners map[channel]*domain.Cell
	symbols   int
	// scoped holds what tools have kept while they called a function, by what keeps it.
	scoped map[*domain.Opaque]*scoped
	// failures holds the errors with input that the latest request made.
	failures []*domain.Sequence
	// answers holds, for each place that makes a promise, the input that another request resolved it with.
	answers map[*ir.Call]*domain.Cell
}

// New returns the built-ins of a machine.
func New(m *interp.Machine, stores *store.Machine) *Machine {
	return &Machine{Machine: m, stores: stores, patterns: map[regex.Source]*regex.Pattern{}, listeners: map[channel]*domain.Cell{}, answers: map[*ir.Call]*domain.Cell{}, scoped: map[*domain.Opaque]*scoped{}}
}

// builtin implements a model.Builtin. Its subject is c.this.
type builtin func(m *Machine, c *domain.Call) domain.Value

var builtins [model.BuiltinCount]builtin

// The tables are filled in late, since their functions refer back to them.
func init() {
	for _, table := range []map[model.Builtin]builtin{valueBuiltins(), typeBuiltins(), formatBuiltins(), textBuiltins(), listBuiltins(), orderBuiltins(), objectBuiltins(), carrierBuiltins()} {
		for name, run := range table {
			builtins[name] = run
		}
	}
	for name, run := range store.Builtins {
		builtins[name] = func(m *Machine, c *domain.Call) domain.Value { return run(m.stores, c) }
	}
}

// RunBuiltin runs the built-in of a row.
func (m *Machine) RunBuiltin(row model.Model, outer *domain.Call) domain.Value {
	if row.With != nil {
		plain := row
		plain.With = nil
		return m.Branch(m.IsSet(outer, row.With.Option),
			func() domain.Value { return m.RunBuiltin(row.With.Row, outer) },
			func() domain.Value { return m.RunBuiltin(plain, outer) })
	}
	c := *outer
	if c.Row = &row; row.Params != "" && c.Named != nil {
		m.byPosition(&c)
	} else if row.Subject == 1 && len(c.Args) == 0 && c.Named != nil && len(c.Named.Fields) == 1 && !row.TakesNamed() {
		// The only argument is the subject, whatever its name.
		c.Args, c.Named = []domain.Value{c.Named.Fields[0].Cell.Value}, nil
	}
	if at := row.Subject - 1; at >= 0 {
		c.This = m.Arg(&c, at)
		if at < len(c.Args) && domain.AllPlain(c.Args[:at]) {
			before := c.Args[:at]
			if row.Builtin == model.Invoke {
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
	m.Fallible = m.Fallible || domain.Tainted(c.This) && (row.Builtin == model.Decode || row.Builtin == model.Parse || row.Builtin == model.ParseURL || row.Builtin == model.NewRegexp)
	result := builtins[row.Builtin](m, &c)
	if row.Builtin == model.Identity || row.Builtin == model.Decode || row.Builtin == model.Encode {
		result = domain.Join(result, m.showTo(&c, c.This))
	}
	if c.Named != nil && domain.Tainted(c.Named) && !row.TakesNamed() {
		return domain.Join(result, m.PassOn(c.Named))
	}
	return result
}

// showTo calls the functions among a call's arguments on parts of v, and gives the input that they return.
func (m *Machine) showTo(c *domain.Call, v domain.Value) (result domain.Value) {
	if c.Holds()&domain.HoldsCode == 0 {
		return nil
	}
	show := func(argument domain.Value) {
		if f := domain.ClosureOf(argument); f != nil && f.Class == nil && m.Request != nil {
			part := &domain.Repeat{Value: domain.OrUnknown(domain.Join(v, m.PassOn(domain.Filter(v, domain.IsList))))}
			result = domain.Join(result, domain.Filter(m.Maybe(func() domain.Value { return m.Callback(argument, part) }), domain.Tainted))
		}
	}
	if domain.EachElement(c.Args, show); c.Named != nil {
		c.Named.EachContent(show)
	}
	return result
}

// byPosition moves the named arguments that the row has parameters for among the positional ones.
func (m *Machine) byPosition(c *domain.Call) {
	named := c.Named
	c.Named, c.Args = m.NewObject(domain.MapObject), slices.Clip(c.Args)
	m.Spread(c.Named, named)
	for i, name := range strings.Fields(c.Row.Params) {
		if v := named.OwnValue(name); v != nil && i >= len(c.Args) && domain.AllPlain(c.Args) {
			for len(c.Args) < i {
				c.Args = append(c.Args, domain.Undefined)
			}
			c.Args, c.Named.Own(name).Value = append(c.Args, v), nil
		}
	}
}

// IsSet tests an option of a call: a named argument, or a property of the last of several.
func (m *Machine) IsSet(c *domain.Call, option string) domain.Condition {
	options := c.Options()
	if options == nil && len(c.Args) > 1 {
		options = domain.Filter(m.Arg(c, -1), func(v domain.Value) bool { return !domain.IsNamed(v) })
	}
	if options == nil {
		return domain.Decided(false)
	}
	if o, ok := options.(*domain.Object); ok && o == c.Named && o.Bases == nil && o.OwnValue(option) == nil {
		return domain.Decided(false)
	}
	return m.Truth(m.Get(options, option))
}

// modify runs a built-in that stores its arguments in its subject, which may be of a kind that it doesn't know.
func (m *Machine) modify(row model.Model, subject domain.Value, c domain.Call) domain.Value {
	c.This = subject
	e, isExternal := subject.(*domain.External)
	merges := row.Builtin == model.Merge && (domain.IsRecord(subject) || isExternal && !e.IsInstance())
	if keyed := row.Builtin == model.SetKey || row.Builtin == model.SetDefault; !keyed && !merges && !domain.IsList(subject) {
		m.Absorb(subject, m.PassOn(c.All()...))
	}
	return builtins[row.Builtin](m, &c)
}

func gives(v domain.Value) builtin { return func(*Machine, *domain.Call) domain.Value { return v } }

func valueBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Identity:    func(_ *Machine, c *domain.Call) domain.Value { return c.This },
		model.GivesNumber: gives(domain.AnyNumber),
		model.GivesInput:  func(m *Machine, c *domain.Call) domain.Value { return m.ReadInput(*c.Row.Input, c.Name, c) },
		model.ReadRequest: func(m *Machine, c *domain.Call) domain.Value { return m.ReadRequest(c) },
		model.Length:      func(_ *Machine, c *domain.Call) domain.Value { return domain.Map(c.This, domain.LengthOf) },
		model.ToNumber: func(_ *Machine, c *domain.Call) domain.Value {
			if !domain.Tainted(c.This) {
				return domain.AnyNumber
			}
			return domain.PassesIf(domain.Constrain(c.This, domain.Constraint{Only: domain.AnyNumber})).Choose(domain.AnyNumber, domain.NotANumber)
		},
		model.GivesBool: gives(domain.AnyBool),
		model.GivesPath: func(m *Machine, c *domain.Call) domain.Value { return m.Global(c.Row.Path) },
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
			m.symbols++
			return domain.Join(symbol(c.This, strconv.Itoa(m.symbols)), m.PassOn(c.This))
		},
		model.SharedSymbol: func(_ *Machine, c *domain.Call) domain.Value { return symbol(c.This, "") },
		model.NewRegexp:    (*Machine).newRegexp,
		model.Lookup:       (*Machine).lookUp,
		model.Decode:       (*Machine).Decode,
		model.BuildSchema:  func(m *Machine, c *domain.Call) domain.Value { return m.BuildSchema(nil, c) },

		model.Bind: func(m *Machine, c *domain.Call) domain.Value {
			return &domain.Bound{Callee: domain.Map(c.This, domain.Unbind), This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)}
		},
		model.Partial: func(_ *Machine, c *domain.Call) domain.Value {
			return &domain.Bound{Callee: c.This, Args: c.Args, Named: c.Named}
		},
		model.Invoke: func(m *Machine, c *domain.Call) domain.Value {
			return m.Call(c.This, &domain.Call{Node: c.Node, Args: c.Args, Named: c.Named})
		},
		model.CallWith: func(m *Machine, c *domain.Call) domain.Value {
			return m.Call(domain.Map(c.This, domain.Unbind), &domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: domain.DropFirst(c.Args)})
		},
		model.ApplyWith: func(m *Machine, c *domain.Call) domain.Value {
			return m.Call(domain.Map(c.This, domain.Unbind), &domain.Call{Node: c.Node, This: m.Arg(c, 0), Args: m.ItemsOf(m.Arg(c, 1))})
		},
		model.NewPromise: (*Machine).newPromise,
		model.Then: func(m *Machine, c *domain.Call) domain.Value {
			if next := domain.Filter(m.Arg(c, 0), domain.NotNull); next != nil {
				if later, ok := domain.First[*domain.External](c.This); ok {
					m.Retain(later, domain.Filter(next, domain.IsCode))
				}
				return domain.OrUnknown(m.Maybe(func() domain.Value { return m.Callback(next, c.This) }))
			}
			return c.This
		},
		model.Catch: func(m *Machine, c *domain.Call) domain.Value {
			return domain.Join(c.This, domain.Filter(m.Arg(c, 0), domain.NotNull))
		},
		model.Wraps: func(m *Machine, outer *domain.Call) domain.Value {
			return &domain.Native{Run: func(c *domain.Call) domain.Value {
				if wrapper, original := domain.ClosureOf(m.Arg(c, 0)), domain.ClosureOf(domain.Filter(outer.This, domain.IsCode)); wrapper != nil && original != nil {
					wrapper.Wrapped = cmp.Or(original.Wrapped, original)
				}
				return m.Arg(c, 0)
			}}
		},
		model.Listen:     (*Machine).listen,
		model.Emit:       (*Machine).emit,
		model.Once:       (*Machine).once,
		model.OnceModule: (*Machine).once,
		model.RunSteps:   (*Machine).runLast,
		model.RunLast:    (*Machine).runLast,
		model.Decorate:   (*Machine).decorate,
	}
}

func symbol(name domain.Value, suffix string) domain.Value {
	text, _ := domain.StringOf(name)
	return &domain.Const{Kind: ir.Symbol, Text: "\x00symbol " + text + suffix}
}

func (m *Machine) require(c *domain.Call) domain.Value {
	if domain.ContentsOf(c.This)&domain.HoldsKnownInput != 0 {
		m.RunSink(&domain.External{Symbol: &domain.Symbol{Model: model.Model{Sink: &m.Library.Processes.Import}}}, &domain.Call{Node: c.Node, Args: []domain.Value{c.This}})
	}
	return domain.OrUnknown(domain.Map(c.This, func(v domain.Value) domain.Value {
		if specifier, ok := domain.StringOf(v); ok {
			return m.Import(specifier)
		}
		return m.UnresolvedImport("an import with a computed name isn't resolved", c.Pos())
	}))
}

func (m *Machine) newRegexp(c *domain.Call) domain.Value {
	source, ok := c.This.(*domain.Const)
	if !ok && domain.Tainted(c.This) {
		return domain.Join(domain.Unknown, m.Doubt(domain.Doubt{Reason: "it isn't known what a pattern that is made of input gives"}, c.Pos()))
	} else if !ok {
		return domain.Unknown
	}
	if source.Kind == ir.Regexp {
		return source
	}
	flags, _ := domain.StringOf(m.Arg(c, 0))
	if named, ok := m.Arg(c, 0).(*domain.External); ok {
		flags = map[string]string{"M": "m", "MULTILINE": "m", "X": "x", "VERBOSE": "x", "S": "s", "DOTALL": "s"}[named.LastName()]
	}
	return &domain.Const{Kind: ir.Regexp, Text: flags + "/" + source.Text}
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
		if input := m.PassOn(v); domain.Some(input, mayEscape) {
			return m.recode(v, domain.Unconstrained, false)
		} else if input != nil {
			return input
		}
		return m.NewInstance(domain.Anonymous)
	}))
}

// mayEscape reports whether v is input that can spell any character with a backslash.
func mayEscape(v domain.Value) bool {
	h, ok := v.(*domain.Taint)
	return ok && h.Chars.Has('\\')
}
