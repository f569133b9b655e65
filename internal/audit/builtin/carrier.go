package builtin

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers what carries a value from one place to another: errors, iterators, pointers, slots and numbers.

// slot is the property in which Keep leaves a value.
var slot = domain.Str("\x00slot")

func carrierBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.NewError: (*Machine).newError,
		model.MayRepeatInput: func(m *Machine, c *domain.Call) domain.Value {
			if domain.Some(c.This, func(v domain.Value) bool { return v == domain.Unknown || v == wrappedError || domain.IsExternal(v) }) {
				return domain.Join(c.This, domain.Filter(m.Caught(), domain.Tainted))
			}
			return c.This
		},
		model.Recover: func(m *Machine, _ *domain.Call) domain.Value { return domain.Join(domain.Null, m.Caught()) },
		model.Leave:   (*Machine).leaveContext,
		model.Super: func(m *Machine, c *domain.Call) domain.Value {
			if class, ok := m.Arg(c, 0).(*domain.Function); ok && class.Class != nil {
				return m.Beyond(c.This, class)
			}
			return domain.Unknown
		},
		model.GetFor: func(m *Machine, c *domain.Call) domain.Value {
			name, _ := domain.StringOf(m.Arg(c, 0))
			if o, ok := c.This.(*domain.Object); ok {
				if v, _ := m.Find(m.Arg(c, 1), o, name, interp.MaxInheritance); v != nil && !domain.IsCode(v) {
					return v
				} else if v != nil {
					return &domain.Bound{Callee: v, This: m.Arg(c, 1)}
				}
			}
			return m.Get(c.This, name)
		},
		model.Next: func(m *Machine, c *domain.Call) domain.Value {
			// What a generator returns is in the error that ends it.
			m.Fallible = m.Fallible || domain.Tainted(c.This)
			return domain.OrUnknown(domain.Join(m.Refresh(domain.AnyElement(m.ItemsOf(c.This))), domain.AnyElement(c.Args)))
		},
		model.Resume:       (*Machine).resume,
		model.LaterResult:  (*Machine).laterResult,
		model.StoreThrough: (*Machine).storeThrough,
		model.Own: func(_ *Machine, c *domain.Call) domain.Value {
			return domain.Map(c.This, func(v domain.Value) domain.Value {
				if e, ok := v.(*domain.External); ok && e.IsInstance() {
					return &domain.External{Symbol: domain.Anonymous, State: e.State}
				} else if ok {
					return domain.Unknown
				}
				return v
			})
		},
		model.Wrap: func(m *Machine, c *domain.Call) domain.Value {
			wrapper := m.NewInstance(domain.Anonymous)
			m.Retain(wrapper, domain.Filter(c.This, func(v domain.Value) bool { return !domain.IsTextual(v) }))
			return m.CallUnknown(wrapper, &domain.Call{Name: c.Name, Args: []domain.Value{c.This}})
		},
		model.Keep: (*Machine).keep,
		model.Enqueue: func(m *Machine, c *domain.Call) domain.Value {
			m.Set(holder(c), slot, domain.Join(m.Index(holder(c), slot), m.Arg(c, -1)))
			return domain.Unknown
		},
		model.Kept:      (*Machine).kept,
		model.FromCodes: func(m *Machine, c *domain.Call) domain.Value { return m.fromCodes(c.This, c.Pos()) },
	}
}

// An error is kept as its text. These are the ones without input.
var (
	plainError   = domain.NewText([]domain.Value{domain.Failure, domain.AnyConst})
	wrappedError = domain.NewText([]domain.Value{domain.Failure, domain.Unknown})
)

func (m *Machine) newError(c *domain.Call) domain.Value {
	input := m.PassOn(c.All()...)
	if input == nil && slices.ContainsFunc(c.Args, domain.Dynamic) {
		return wrappedError
	} else if input == nil {
		return plainError
	}
	// A function may fail in more ways than a union holds, so errors with like input are one.
	if t, ok := domain.First[*domain.Taint](input); ok {
		m.failures = slices.DeleteFunc(m.failures, func(old *domain.Sequence) bool {
			earlier, _ := domain.First[*domain.Taint](old.Parts[1])
			return earlier.Source.Request != t.Source.Request
		})
	}
	for _, old := range m.failures {
		if domain.HasLike(old.Parts[1], input) && domain.HasLike(input, old.Parts[1]) {
			return old
		}
	}
	failure := domain.NewSequence([]domain.Value{domain.Failure, m.Mark(input, c.Pos(), "put in an error")})
	m.failures = append(m.failures, failure)
	return failure
}

func (m *Machine) leaveContext(c *domain.Call) domain.Value {
	failure, swallows := m.Arg(c, 0), false
	for _, a := range domain.Alts(c.This) {
		if generator, ok := a.Value.(*domain.Object); ok && generator.View != nil {
			generator.View.Read(failure)
			swallows = swallows || generator.View.Swallows
		}
	}
	var kind domain.Value = domain.Unknown
	if domain.IsNull(failure) {
		kind = failure
	}
	if domain.Some(m.CallHook(c.This, m.Library.Hooks.Exit, kind, failure, kind), func(v domain.Value) bool { return v == domain.True || v == domain.AnyBool }) || swallows {
		return domain.AnyBool
	}
	return domain.False
}

func (m *Machine) resume(c *domain.Call) domain.Value {
	list := c.This.(*domain.Object)
	items := m.ItemsOf(list)
	if sent := m.Arg(c, 0); list.View != nil && domain.Tainted(sent) {
		items = list.View.Read(sent)
		m.SetItems(list, items)
	}
	element := domain.OrUnknown(m.Refresh(domain.AnyElement(items)))
	if m.Library.Hooks.NextValue == "" {
		return element
	}
	step := m.NewObject(domain.RecordObject)
	step.Escaped = true
	m.SetField(step, m.Library.Hooks.NextValue, domain.Join(element, domain.Undefined), true)
	return step
}

func (m *Machine) laterResult(c *domain.Call) domain.Value {
	return domain.Map(c.This, func(v domain.Value) domain.Value {
		if o, ok := v.(*domain.Object); ok && o.Results {
			return m.Index(o, m.Arg(c, 0))
		}
		if e, ok := v.(*domain.External); ok && e.IsInstance() {
			return e
		}
		return domain.Join(domain.Unknown, m.PassOn(v))
	})
}

func (m *Machine) storeThrough(c *domain.Call) domain.Value {
	v := m.Arg(c, 0)
	m.Fork(domain.Alts(domain.Filter(interp.Targets(c.This), domain.NotNull)), func(target domain.Value) domain.Value {
		switch o, isObject := target.(*domain.Object); {
		case target == v:
		case domain.IsPointer(target):
			m.Set(target, domain.Str(domain.Pointee), v)
		case domain.IsList(target):
			m.SetItems(o, m.ItemsOf(v))
		case isObject:
			m.Spread(o, v)
		default:
			m.Absorb(target, m.PassOn(v))
		}
		return nil
	})
	if domain.Some(c.This, func(v domain.Value) bool { return domain.IsList(v) || domain.IsRecord(v) }) {
		return c.This
	}
	return v
}

// holder gives the object of a library that a method is called on.
func holder(c *domain.Call) domain.Value {
	return domain.OrUnknown(domain.Filter(c.This, func(v domain.Value) bool { return !domain.IsTextual(v) }))
}

// scoped is what roots have kept while they called a function. No tool runs within another's call,
// so each sees only its own. What they have started, and goes on later, sees all.
type scoped struct {
	all domain.Cell
	own domain.Value
	// root is when the one that kept own began.
	root int32
}

func (m *Machine) scopedIn(c *domain.Call) *scoped {
	e, ok := holder(c).(*domain.External)
	if !ok {
		return nil
	}
	if m.scoped[e.State] == nil {
		m.scoped[e.State] = &scoped{}
	}
	s := m.scoped[e.State]
	if s.root != m.RootStart {
		s.own, s.root = nil, m.RootStart
	}
	return s
}

func (m *Machine) keep(c *domain.Call) domain.Value {
	v := m.Arg(c, 0)
	if len(c.Args) < 2 {
		m.Set(holder(c), slot, v)
		return domain.Unknown
	}
	call := func() domain.Value { return m.Callback(m.Arg(c, 1), domain.DropFirst(domain.DropFirst(c.Args))...) }
	// In either case, what the function has started may still see it afterwards.
	if s := m.scopedIn(c); s != nil && !m.MayEncloseTools() && !m.InDeadCode {
		outer := s.own
		s.own = v
		m.Put(&s.all, nil, domain.Join(s.all.Value, v), true)
		defer func() { s.own = domain.Join(outer, v) }()
		return call()
	}
	outer := m.Index(holder(c), slot)
	m.Set(holder(c), slot, v)
	defer m.Set(holder(c), slot, domain.Join(outer, v))
	return call()
}

func (m *Machine) kept(c *domain.Call) domain.Value {
	// Where nothing was kept, there is no object that all requests would then share.
	v := domain.Map(m.Index(holder(c), slot), func(v domain.Value) domain.Value {
		if e, ok := v.(*domain.External); ok && strings.HasSuffix(e.Path, slot.Text) {
			return domain.Unknown
		}
		return v
	})
	v = domain.Join(v, domain.AnyElement(c.Args))
	if s := m.scopedIn(c); s != nil && (m.Serving() || m.Request == nil) {
		return domain.Join(s.own, v)
	} else if s != nil {
		return domain.Join(m.ReadCell(&s.all), v)
	}
	return v
}

// fromCodes gives text. A number is never input, but it may have been computed from some, and then picks any character.
func (m *Machine) fromCodes(v domain.Value, pos ir.Pos) domain.Value {
	letter := func(v domain.Value) domain.Value {
		if _, isConstant := v.(*domain.Const); domain.IsNumber(v) && !isConstant && m.Request != nil {
			return m.Doubt(domain.Doubt{Reason: "a character is made from a number, which may be input"}, pos)
		}
		return v
	}
	return domain.Map(v, func(v domain.Value) domain.Value {
		if domain.IsList(v) {
			return m.JoinItems(domain.MapElements(m.ItemsOf(v), func(v domain.Value) domain.Value { return domain.Map(v, letter) }), domain.EmptyText)
		}
		return letter(v)
	})
}
