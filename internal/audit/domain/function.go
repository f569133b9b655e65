package domain

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// Activation is a running function.
type Activation struct {
	Caller *Activation
	Module *ir.Module
	// Function is nil for a module's body, and at the bottom of the stack.
	Function *Function
	Depth    int
	// Exit is the merge that a return reaches.
	Exit    int
	Yielded *Object
	// Resumed holds what a generator has been sent since its first run.
	Resumed *Object
	// Site is the call, and name what it called, where named is set.
	Site  ir.Site
	Name  string
	Named bool
	// NamedCalls counts those on the stack.
	NamedCalls int
	Start      ir.Pos
}

// Site gives pos in the running module; a negative one stands for the running function.
func (heap *Heap) Site(pos ir.Pos) ir.Site {
	if pos < 0 {
		pos = heap.Stack.Start
	}
	return ir.Site{Module: heap.Stack.Module, Pos: pos}
}

// Unbind gives the callee of a binding that has no arguments, and any other value unchanged.
func Unbind(v Value) Value {
	if b, ok := v.(*Bound); ok && b.Args == nil {
		return b.Callee
	}
	return v
}

// ActiveClassOf gives the class of v, if v is an instance of one with methods.
func ActiveClassOf(v Value) *Function {
	if o, ok := v.(*Object); ok {
		if class := ClassOf(o); class != nil && class.Prototype.Holds&HoldsCode != 0 {
			return class
		}
	}
	return nil
}

// Function is a closure or a class.
type Function struct {
	// Code is nil for a class without a constructor.
	Code    *ir.Func
	Scope   *Frame
	Summary *Summary
	// Home is the object, prototype or class of which it is a method.
	Home Value
	// Maker is the function that was running when it was made.
	Maker      *Function
	Properties *Object
	// A class has these, and instance once one was made.
	Class     *ir.Class
	Module    *ir.Module
	Prototype *Object
	Instance  *Object
	// Wrapped is the function whose name and parameters it shows.
	Wrapped *Function
	// ReceiverFirst is set for a method that takes its receiver as an argument.
	ReceiverFirst bool
	// SawInput is set once a handler has called it with input.
	SawInput bool
	// Synthetic is set for a class whose Instance the program isn't seen to make.
	Synthetic bool
	// Active counts the enforcements of a class that are under way.
	Active uint8
}

// Bound is a function with its receiver, and maybe its first arguments.
type Bound struct {
	Callee, This Value
	Args         []Value
	Named        *Object
}

// Native is a function that the engine made.
type Native struct{ Run func(*Call) Value }

// ClosureOf gives the function with a body behind v's bindings, or nil.
func ClosureOf(v Value) *Function {
	f, _ := UnbindAll(v).(*Function)
	if f == nil || f.Code == nil {
		return nil
	}
	return f
}

// UnbindAll gives the callee behind all of v's bindings.
func UnbindAll(v Value) Value {
	for {
		b, ok := v.(*Bound)
		if !ok {
			return v
		}
		v = b.Callee
	}
}

// ClassOf gives the class that o is an instance of, or nil.
func ClassOf(o *Object) *Function {
	if len(o.Bases) > 0 {
		if prototype, ok := o.Bases[0].(*Object); ok && prototype.Class != nil && prototype.Class.Class != nil {
			return prototype.Class
		}
	}
	return nil
}

// Frame holds the variables of one scope.
type Frame struct {
	Holder
	Scope  *ir.Scope
	Parent *Frame
	Cells  []Cell
	// Static is set for one that was made while the program was set up. Its variables are shared state.
	Static bool
}

// IsStatic reports whether f, which may be nil, belongs to no request.
func (f *Frame) IsStatic() bool { return f == nil || f.Static }

// Input gives the input that a closure over f can see, other than in shared state.
func (f *Frame) Input() (c Contents) {
	for ; !f.IsStatic(); f = f.Parent {
		c |= f.Holds & anyTaint
	}
	return c
}

// Born dates a function by its scope, which is never later than the truth.
func (f *Function) Born() int32 {
	for frame := f.Scope; frame != nil; frame = frame.Parent {
		if len(frame.Cells) > 0 {
			return frame.Cells[0].Born
		}
	}
	return 0
}

// UsesReceiver reports whether f can see what it is called on.
func (f *Function) UsesReceiver() bool {
	return f.ReceiverFirst || f.Code != nil && f.Code.This != nil
}

// ExplicitReceiver gives the first argument that a method gets when it is called on this, or nil.
func (f *Function) ExplicitReceiver(this Value) Value {
	_, onClass := this.(*Function)
	switch {
	case !f.ReceiverFirst:
		return nil
	case f.Code.Binding == ir.ClassMethod && !onClass:
		return f.Home.(*Object).Class
	case f.Code.Binding == ir.InstanceMethod && onClass:
		return nil
	}
	return this
}

// Name gives the name of the function or class, or of what it wraps.
func (f *Function) Name() string {
	if f.Wrapped != nil {
		f = f.Wrapped
	}
	if f.Class != nil {
		return f.Class.Name
	}
	return f.Code.Name
}

// EachWrapped visits f, and the functions that its makers were given, as a decorator is.
func (f *Function) EachWrapped(visit func(*Function)) { f.eachWrapped(MaxSearchDepth, visit) }

func (f *Function) eachWrapped(depth int, visit func(*Function)) {
	visit(f)
	if f.Maker == nil || f.Maker.Code == nil || depth == 0 {
		return
	}
	for frame := f.Scope; frame != nil; frame = frame.Parent {
		for _, param := range f.Maker.Code.Params {
			if param.Var.Scope == frame.Scope && param.Var.Captured {
				if inner := ClosureOf(frame.Cells[param.Var.Slot].Value); inner != nil {
					inner.eachWrapped(depth-1, visit)
				}
			}
		}
	}
}
