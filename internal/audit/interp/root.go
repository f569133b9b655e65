package interp

import (
	"fmt"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Root is code that may run at any time after the program was set up.
type Root struct {
	Kind     RootKind
	Site     ir.Site
	Function *domain.Function
	Handler  *domain.Handler
	Deferred *domain.Deferred
	// Tentative is set where a run stores nothing in shared state, but only shows where it would.
	Tentative bool
	// Request and lastCost, in steps, are those of its last run.
	Request  *domain.Request
	lastCost int
	body     func()
}

// RootKind says why a root runs.
type RootKind uint8

// The kinds of root.
const (
	// HandlerRoot runs a handler on input.
	HandlerRoot RootKind = iota
	// SweepRoot runs a function that nothing has called, on unknown arguments, for its handlers and sinks.
	SweepRoot
	// BackgroundRoot runs a callback or a loop that goes on after the handlers have stored input.
	BackgroundRoot
	// DeferredRoot runs the calls of a function that were skipped.
	DeferredRoot
	// ProbeRoot runs a function that unseen code may call, on arguments that may be input.
	ProbeRoot
)

// reportsArguments reports whether it counts that the root's own arguments reach a sink. The root may be nil.
func (r *Root) reportsArguments() bool {
	return r == nil || r.Kind != DeferredRoot || r.Deferred.Undecides
}

func (r *Root) servesTools() bool { return r.Handler != nil && r.Handler.Model.Noun != "route" }

func siteOf(f *domain.Function) ir.Site {
	if f.Code == nil {
		return ir.Site{Module: f.Module}
	}
	return ir.Site{Module: f.Code.Module, Pos: f.Code.Pos}
}

func describe(f *domain.Function) string {
	if f.Name() == "" {
		return "a function"
	}
	return f.Name() + "()"
}

// RunRoot runs a root, and gives what it did with shared state.
func (m *Machine) RunRoot(root *Root) *domain.Run {
	if root.Request = nil; root.Kind != SweepRoot {
		root.Request = &domain.Request{Handler: root.Handler, Sources: map[string]domain.Value{}}
	}
	m.context = m.newContext()
	m.root = root
	if start := m.Steps; !root.servesTools() {
		defer func() { m.otherSteps += m.Steps - start }()
	}
	if root.Kind >= DeferredRoot && root.reportsArguments() {
		m.lastCall = m.Steps + m.budgets.GuessSteps + 1
	} else if root.Kind == DeferredRoot {
		m.lastCall = m.Steps + m.budgets.IrrelevantSteps + 1
	} else if late := m.Steps / (m.budgets.PackageSteps/2 + 1); late > 0 && root.Kind != HandlerRoot {
		m.lastCall = m.Steps + m.budgets.GuessSteps>>min(2*late, 16) + 1
	} else if late >= 8 && root.lastCost > 0 {
		// By now shared state can hand a handler every callback of the program, each of which hands on the others.
		m.lastCall = m.Steps + root.lastCost + 1
	}
	defer func(start int) { root.lastCost = m.Steps - start }(m.Steps)
	// The checks that a closure's maker had passed are gone with its request.
	m.speculative = root.Kind >= DeferredRoot || root.Kind != HandlerRoot && root.Function != nil && !root.Function.Scope.IsStatic()
	run := m.Heap.RunRoot(root.Request, &domain.Activation{Module: root.Site.Module, Start: root.Site.Pos}, func() {
		root.body()
		m.Dead = false
		if root.Tentative && m.suspicion == nil {
			m.callStored()
		}
		m.runPostponed()
		m.Run.Tentative = root.Tentative
	})
	m.checkSteps(root.Site)
	return run
}

func (m *Machine) newContext() context {
	return context{lastStep: m.Steps + m.budgets.Steps, lastFind: m.Steps, labels: map[*ir.Label]int{}}
}

func (m *Machine) checkSteps(at ir.Site) {
	if m.Exhausted() {
		m.solver.Exceeded(at, fmt.Sprintf("the analysis used up its budget of %d steps", m.budgets.Steps))
	}
}

// HandlerRoot gives the root that runs h.
func (m *Machine) HandlerRoot(h *domain.Handler) *Root {
	f := domain.ClosureOf(h.Function)
	return &Root{Kind: HandlerRoot, Site: siteOf(f), Function: f, Handler: h, body: func() {
		c := &domain.Call{This: domain.Unknown}
		if f.UsesReceiver() && f.Home != nil {
			c.This = m.ReceiverFor(f)
		}
		m.Supply(m.Request, f, c)
		f.SawInput, f.Summary.SawInput, f.Summary.Called = true, true, true
		m.Call(h.Function, c)
	}}
}

// SweepRoot gives the root that runs f on unknown arguments.
func (m *Machine) SweepRoot(f *domain.Function) *Root {
	return &Root{Kind: SweepRoot, Site: siteOf(f), Function: f, body: func() {
		switch c := UnknownArguments(); {
		case f.Summary.Load != nil:
			f.Summary.Load.Run(c)
		case f.Class != nil:
			m.synthesise(f, c)
		default:
			if f.UsesReceiver() {
				c.This = m.ReceiverFor(f)
			}
			if steps := m.plainSteps(f, 0); steps > 0 {
				m.deadline = m.Steps + steps
			}
			m.runAndCount(f, c, false)
		}
	}}
}

func (m *Machine) doubtfulArguments(count int, doubt func() domain.Value) *domain.Call {
	c := &domain.Call{This: domain.Unknown, Blind: true, Named: m.NewObject(domain.MapObject)}
	for range count {
		c.Args = append(c.Args, doubt())
	}
	c.Args = append(c.Args, &domain.Repeat{Value: doubt()})
	c.Named.Inherit(doubt())
	return c
}

func (m *Machine) probeRoot(f *domain.Function, why string) *Root {
	doubt := &domain.Doubt{Reason: describe(f) + " " + why}
	arguments := func(count int) *domain.Call {
		return m.doubtfulArguments(count, func() domain.Value { return m.Request.NewDoubt(siteOf(f)) })
	}
	return &Root{Kind: ProbeRoot, Site: siteOf(f), Function: f, body: func() {
		m.Request.Doubt = doubt
		c := arguments(len(f.Code.Params))
		switch class := classOfMethod(f); {
		case f.Class != nil:
			m.synthesise(f, c)
			return
		case !f.UsesReceiver():
		case class != nil && (class.Instance == nil || class.Synthetic):
			// Whoever calls it has made the instance too.
			c.This = domain.OrUnknown(m.Maybe(func() domain.Value { return m.synthesise(class, arguments(0)) }))
		default:
			c.This = m.ReceiverFor(f)
		}
		result := m.runAndCount(f, c, true)
		m.expose(result, exposed{why: "is returned by " + doubt.Reason, depth: 1})
	}}
}

// noteCalled is told of each call of f. Those of tests and of f's own root say nothing of who really calls it.
func (m *Machine) noteCalled(f *domain.Function, c *domain.Call) {
	if s := f.Summary; !s.Called && (m.root == nil || m.root.Function == nil || m.root.Function.Summary != s) {
		s.Called = !c.Blind && (!c.Guessed || m.Serving()) && !m.solver.IsTest(m.Stack.Module)
	}
}

// callbackKey tells apart the callbacks that run in the background.
type callbackKey struct {
	summary *domain.Summary
	use     uint64
}

// postponed is a callback of the running request, with the signature of what it could see when it was handed over.
type postponed struct {
	callback  domain.Value
	signature uint64
}

// postpone notes a callback that other code may call at any later time.
func (m *Machine) postpone(callback domain.Value) {
	f := domain.ClosureOf(callback)
	if f == nil || f.Class != nil || m.InDeadCode || m.suspicion != nil {
		return
	}
	if m.Request != nil && !f.Scope.IsStatic() {
		signature, _ := m.Signature(false, callback)
		m.postponed = append(m.postponed, postponed{callback, signature})
	}
	m.schedule(callback)
}

// schedule makes a root of a closure that may go on running after the handlers have stored input.
func (m *Machine) schedule(callback domain.Value) {
	f := domain.ClosureOf(callback)
	key := callbackKey{summary: f.Summary}
	if m.Request == nil {
		key.use = m.useOf(f, &domain.Call{})
	}
	if !m.InDeadCode && m.suspicion == nil && !m.callbacks[key] && !domain.Tainted(callback) && !m.solver.IsTest(f.Code.Module) {
		m.callbacks[key] = true
		m.solver.Schedule(&Root{Kind: BackgroundRoot, Site: siteOf(f), Function: f, body: func() { m.Call(callback, UnknownArguments()) }})
	}
}

// runPostponed runs the request's callbacks that have come to see other input since they were handed over.
func (m *Machine) runPostponed() {
	m.wake()
	m.speculative = true
	// One may postpone another.
	for i, limit := 0, len(m.postponed)+m.budgets.Recursion; i < min(len(m.postponed), limit); i++ {
		p := m.postponed[i]
		if now, _ := m.Signature(false, p.callback); now != p.signature && domain.Tainted(p.callback) {
			m.Maybe(func() domain.Value { return m.Call(p.callback, UnknownArguments()) })
			m.wake()
		}
	}
}

// resumeLater makes a root of a loop that was reached while the program was set up, since it may still
// be running when the handlers are, as a queue's worker is.
func (m *Machine) resumeLater(loop *ir.Loop) {
	frame, stack := m.frame, *m.Stack
	key := callbackKey{summary: m.summaryOf(loop)}
	if stack.Function != nil {
		key.use = m.useOf(&domain.Function{Summary: key.summary, Scope: frame}, &domain.Call{})
	}
	if m.callbacks[key] {
		return
	}
	m.callbacks[key] = true
	m.solver.Schedule(&Root{Kind: BackgroundRoot, Site: m.Site(-1), body: func() {
		m.frame, m.Stack.Exit = frame, m.Open()
		m.evalLoop(loop)
		m.Close(nil)
	}})
}

// Functions gives the root's own function, and those that it is given or that are methods of the class it makes.
func (r *Root) Functions() []*domain.Function {
	var functions []*domain.Function
	add := func(v domain.Value) {
		for _, a := range domain.Alts(v) {
			if f := domain.ClosureOf(a.Value); f != nil {
				f.EachWrapped(func(f *domain.Function) { functions = append(functions, f) })
			}
		}
	}
	if add(r.Function); r.Deferred != nil {
		add(r.Deferred.Callee)
	}
	if r.Function.Prototype != nil && r.Kind == ProbeRoot {
		r.Function.Prototype.EachContent(add)
	}
	for i := 0; r.Deferred != nil && i < len(r.Deferred.Args); i++ {
		add(r.Deferred.Args[i].Objects)
	}
	return functions
}

// hasKnownInput reports whether the running root is a handler, or may carry a handler's input.
func (m *Machine) hasKnownInput() bool {
	return m.root != nil && (m.root.Kind == HandlerRoot || m.root.Kind == BackgroundRoot || m.root.Kind == DeferredRoot && m.root.Deferred.Limit)
}

// NoteHandler tells the solver of a handler.
func (m *Machine) NoteHandler(h *domain.Handler) {
	if h.Use = m.useOf(domain.ClosureOf(h.Function), &domain.Call{}); m.solver.AddHandler(h) {
		m.registrations++
		m.lastFind, m.deadline = m.Steps, 0
	}
}

// Inspect runs body as a root of its own.
func (m *Machine) Inspect(at ir.Site, body func()) {
	m.RunRoot(&Root{Kind: SweepRoot, Site: at, body: body})
}

// callStored calls the closures over input that a tentative run has left in shared state, where no other root will find them.
func (m *Machine) callStored() {
	for _, w := range m.Run.Writes {
		stored := []domain.Value{w.Cell.Value}
		if items, ok := w.Cell.Value.(*domain.Sequence); ok {
			stored = items.Parts
		}
		domain.EachElement(stored, func(v domain.Value) {
			for _, a := range domain.Alts(domain.Filter(v, domain.IsCode)) {
				if m.ownContents(a.Value)&domain.HoldsInput != 0 && m.leadsToSink(a.Value) {
					m.Maybe(func() domain.Value { return m.Call(a.Value, UnknownArguments()) })
				}
			}
		})
	}
}
