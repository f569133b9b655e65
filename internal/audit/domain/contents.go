package domain

// Contents says what a value contains, however deep. It may say too much, but never leaves out input.
type Contents uint8

// The contents.
const (
	// HoldsInput is set for any taint, and HoldsKnownInput for one that is no doubt.
	HoldsInput Contents = 1 << iota
	HoldsKnownInput
	HoldsCode
	// holdsMutable is set where input may be stored in a part of the value later.
	holdsMutable

	anyTaint = HoldsInput | HoldsKnownInput
)

// ContentsOf gives the contents of v as they are now.
func ContentsOf(v Value) Contents {
	switch v := v.(type) {
	case *Taint:
		if v.Doubt() != nil {
			return HoldsInput
		}
		return anyTaint
	case *Message:
		return anyTaint
	case *Sequence:
		return v.holds.update(v)
	case *Union:
		return v.holds.update(v)
	case *Choice:
		return v.holds.update(v)
	case *Object:
		return v.Holds | holdsMutable
	case *External:
		if v.IsInstance() {
			return v.State.Holds | holdsMutable
		}
	case *Repeat:
		return ContentsOf(v.Value)
	case *Function:
		if v.Scope.IsStatic() {
			return HoldsCode
		}
		return HoldsCode | holdsMutable | v.Scope.Input()
	case *Bound:
		return (ContentsOf(v.This)|ContentsOfAll(v.Args)|v.Named.contents())&^HoldsCode | ContentsOf(v.Callee)
	case *Native, *Getter:
		return HoldsCode
	}
	return 0
}

// update keeps the contents of v, which never changes, in step with those of the objects in it.
func (c *Contents) update(v Value) Contents {
	if *c&(HoldsKnownInput|holdsMutable) == holdsMutable {
		eachPart(v, func(part Value) { *c |= ContentsOf(part) & anyTaint })
	}
	return *c
}

func (o *Object) contents() Contents {
	if o == nil {
		return 0
	}
	return o.Holds | holdsMutable
}

// ContentsOfAll gives what any of the values contains.
func ContentsOfAll(values []Value) (c Contents) {
	for _, v := range values {
		c |= ContentsOf(v)
	}
	return c
}

// Tainted reports whether v holds input, or a doubt.
func Tainted(v Value) bool { return ContentsOf(v)&HoldsInput != 0 }

// eachPart visits what a value without an identity is made of.
func eachPart(v Value, visit func(Value)) {
	switch v := v.(type) {
	case *Union:
		for _, a := range v.Alts {
			visit(a.Value)
		}
	case *Sequence:
		for _, part := range v.Parts {
			visit(part)
		}
	case *Choice:
		for _, option := range v.Options {
			visit(option)
		}
	case *Repeat:
		visit(v.Value)
	case *Bound:
		visit(v.Callee)
		visit(v.This)
		for _, arg := range v.Args {
			visit(arg)
		}
		if v.Named != nil {
			visit(v.Named)
		}
	}
}

// Holder is what values are stored in. It knows what it is stored in itself, so that input which
// it gains shows in all of those.
type Holder struct {
	Holds  Contents
	owners *owner
}

type owner struct {
	holder *Holder
	next   *owner
}

// Hold notes that v is stored in h.
func (h *Holder) Hold(v Value) {
	c := ContentsOf(v)
	if c&anyTaint&^h.Holds != 0 {
		h.taint(c & anyTaint)
	}
	if h.Holds |= c &^ holdsMutable; h.Holds&HoldsKnownInput == 0 && c&holdsMutable != 0 {
		h.own(v)
	}
}

func (h *Holder) own(v Value) {
	link := func(inner *Holder) {
		if inner.owners == nil || inner.owners.holder != h {
			inner.owners = &owner{h, inner.owners}
		}
	}
	switch v := v.(type) {
	case *Object:
		link(&v.Holder)
	case *External:
		if v.IsInstance() {
			link(&v.State.Holder)
		}
	case *Function:
		for f := v.Scope; !f.IsStatic(); f = f.Parent {
			link(&f.Holder)
		}
	default:
		eachPart(v, h.own)
	}
}

func (h *Holder) taint(c Contents) {
	var room [8]*Holder
	for queue := append(room[:0], h); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; next.Holds&c != c {
			next.Holds |= c
			for o := next.owners; o != nil; o = o.next {
				queue = append(queue, o.holder)
			}
		}
	}
}

// Share notes that h and other have a cell in common, so that input which either gains may be in both.
func (h *Holder) Share(other *Holder) {
	h.owners, other.owners = &owner{other, h.owners}, &owner{h, other.owners}
	h.taint(other.Holds & anyTaint)
}
