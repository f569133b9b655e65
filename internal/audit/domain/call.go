package domain

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Call is the arguments of one call.
type Call struct {
	// Node is nil for a call that the engine makes, as of a callback.
	Node *ir.Call
	This Value
	// Args may hold choices and repeats, as a list does.
	Args  []Value
	Named *Object
	// Name is the method's, or the last of the path's.
	Name string
	// Row is that of the built-in that is running.
	Row       *model.Model
	Construct bool
	// Blind is set where the real arguments aren't known; Getter for the read of a property.
	Blind, Getter bool
	// Guessed is set where the callee was chosen for its name alone, and Tried where that was done for another receiver.
	Guessed, Tried bool
	// Discarded is set where nothing uses the result.
	Discarded bool
}

// Arg gives the argument at a position.
func (heap *Heap) Arg(c *Call, position int) Value { return heap.ElementAt(c.Args, position) }

// Holds says what the arguments contain, named ones included.
func (c *Call) Holds() Contents {
	h := ContentsOfAll(c.Args)
	if c.Named != nil {
		h |= c.Named.Holds
	}
	return h
}

// All gives every argument, for a search.
func (c *Call) All() []Value {
	if c.Named == nil {
		return c.Args
	}
	return append(slices.Clip(c.Args), c.Named)
}

// Pos gives the call's position, or -1 where it has no node.
func (c *Call) Pos() ir.Pos {
	if c.Node == nil {
		return -1
	}
	return c.Node.Pos
}

// Options gives the named arguments, or nil.
func (c *Call) Options() Value {
	if c.Named == nil {
		return nil
	}
	return c.Named
}
