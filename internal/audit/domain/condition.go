package domain

// Condition is which ways a condition can go, and what is known of the input on each.
type Condition struct {
	CanPass, CanFail bool
	Pass, Fail       Facts
}

// EitherWay may pass or fail, and shows nothing of the input.
var EitherWay = Condition{CanPass: true, CanFail: true}

// The constraints of input that is falsy, and of input that is missing.
var (
	IsEmpty  = &Constraint{Only: EmptyText}
	IsAbsent = &Constraint{Only: Undefined}
)

// Decided gives a condition that goes only one way.
func Decided(pass bool) Condition { return Condition{CanPass: pass, CanFail: !pass} }

// PassesIf gives a condition that may go either way, and on passing shows g.
func PassesIf(g Facts) Condition { return Condition{CanPass: true, CanFail: true, Pass: g} }

// Not swaps passing and failing.
func (v Condition) Not() Condition { return Condition{v.CanFail, v.CanPass, v.Fail, v.Pass} }

// Include widens v by another way of coming to it, on which g holds.
func (v *Condition) Include(other Condition, g Facts) {
	if other.CanPass {
		if pass := other.Pass.And(g); v.CanPass {
			v.Pass = v.Pass.or(pass)
		} else {
			v.CanPass, v.Pass = true, pass
		}
	}
	if other.CanFail {
		if fail := other.Fail.And(g); v.CanFail {
			v.Fail = v.Fail.or(fail)
		} else {
			v.CanFail, v.Fail = true, fail
		}
	}
}

// Choose gives yes where v passes and no where it fails.
func (v Condition) Choose(yes, no Value) Value {
	var u UnionBuilder
	if v.CanPass {
		u.Add(yes, v.Pass)
	}
	if v.CanFail {
		u.Add(no, v.Fail)
	}
	return u.Value()
}

// Value gives the condition as a boolean, whose alternatives keep their facts.
func (v Condition) Value() Value {
	if v.CanPass == v.CanFail && v.Pass == nil && v.Fail == nil {
		return AnyBool
	}
	return v.Choose(True, False)
}

// Test combines the conditions on each alternative of v.
//
// Where one that is no input passed, the input beside it is not the value, so it may as well count as checked.
// That doesn't hold beside a boolean: `a && b` is false for a's sake too, and b lives on.
func Test(v Value, f func(Value) Condition) Condition {
	u, ok := v.(*Union)
	if !ok {
		if v == nil {
			return EitherWay
		}
		return f(v)
	}
	var result, ofInput Condition
	standsIn := true
	for _, a := range u.Alts {
		one := f(a.Value)
		result.Include(one, a.Facts)
		if Tainted(a.Value) {
			ofInput.Pass, ofInput.Fail = ofInput.Pass.And(one.Pass), ofInput.Fail.And(one.Fail)
		}
		standsIn = standsIn && !IsBool(a.Value)
	}
	if standsIn {
		result.Pass, result.Fail = result.Pass.And(ofInput.Pass), result.Fail.And(ofInput.Fail)
	}
	return result
}

// TypeOf is the name of the type of input.
type TypeOf struct{ Of *Taint }

// Branch follows each way that a condition can go.
func (heap *Heap) Branch(v Condition, then, otherwise func() Value) Value {
	switch {
	case heap.Dead:
		return nil
	case !v.CanFail:
		heap.Assume(v.Pass)
		return then()
	case !v.CanPass:
		heap.Assume(v.Fail)
		return otherwise()
	}
	heap.Open()
	heap.OpenBranches++
	heap.Assume(v.Pass)
	heap.Next(then())
	heap.Assume(v.Fail)
	result := otherwise()
	heap.OpenBranches--
	return heap.Close(result)
}

// Nothing is a branch that gives no value.
func Nothing() Value { return nil }

// Is compares the type with a name.
func (t *TypeOf) Is(name string) Condition {
	only := map[string]Value{"number": AnyNumber, "boolean": AnyBool, "undefined": Undefined}[name]
	switch {
	case only != nil:
		return PassesIf(Constrain(t.Of, Constraint{Only: only}))
	case name == "function":
		return Decided(false)
	case name == "string" && t.Of.Source.Text:
		return PassesIf(Constrain(t.Of, Constraint{Only: Undefined})).Not()
	}
	return EitherWay
}
