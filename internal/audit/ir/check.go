package ir

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Check reports what a front end has got wrong in a module: whatever the engine relies on without looking.
func Check(module *Module) error {
	c := checker{module: module, shared: map[*Block]bool{}}
	c.visit(module.Body, surroundings{}, false)
	return errors.Join(c.faults...)
}

type checker struct {
	module *Module
	shared map[*Block]bool
	faults []error
}

// surroundings is what is around a node.
type surroundings struct {
	function *Func
	// scopes gives the function that each visible scope is in.
	scopes map[*Scope]*Func
	labels []*Label
}

func (s surroundings) with(scope *Scope) surroundings {
	scopes := map[*Scope]*Func{scope: s.function}
	maps.Copy(scopes, s.scopes)
	s.scopes = scopes
	return s
}

func (c *checker) require(holds bool, around surroundings, format string, args ...any) {
	if !holds {
		place := Site{c.module, around.function.Pos}.Place()
		c.faults = append(c.faults, fmt.Errorf("%s: in the function at byte %d: %s", place.Path, place.Offset, fmt.Sprintf(format, args...)))
	}
}

// visit checks n. isItem is set where it is one of a list's elements or a call's arguments.
func (c *checker) visit(n Node, around surroundings, isItem bool) {
	variables := func(list ...*Var) {
		for _, v := range list {
			if v != nil {
				c.visit(v, around, false)
			}
		}
	}
	var items []Node
	switch n := n.(type) {
	case *Var:
		owner, visible := around.scopes[n.Scope]
		c.require(visible, around, "the variable %q is out of scope", n.Name)
		c.require(!visible || int(n.Slot) < len(n.Scope.Vars) && n.Scope.Vars[n.Slot] == n, around, "the variable %q isn't in its slot", n.Name)
		c.require(!visible || owner == around.function || n.Captured, around, "the variable %q isn't marked as captured", n.Name)
	case *Func:
		for _, param := range n.Params {
			c.visit(param.Type, around, false)
		}
		around = surroundings{function: n, scopes: around.scopes}.with(n.Scope)
		c.require(n.Module == c.module && n.Scope != nil, around, "it lacks its module or its scope")
		variables(n.This, n.Rest, n.Keywords, n.Arguments)
		for _, param := range n.Params {
			c.require(param.Var != nil && param.Var.Scope == n.Scope, around, "a parameter isn't one of its variables")
		}
	case *Class:
		for _, member := range n.Members {
			for _, part := range []Node{member.Type, member.Default, member.Zero} {
				c.visit(part, around, false)
			}
		}
		c.visit(n.Underlying, around, false)
	case *Loop:
		c.visit(n.Over, around, false)
		around = around.with(n.Scope)
		c.require((n.Item == nil) == (n.Over == nil), around, "a loop has only one of an item and a list")
		variables(n.Item)
		c.visit(n.Body, around, false)
		return
	case *Assign:
		variables(n.Var)
	case *Export:
		variables(n.Var)
	case *Try:
		variables(n.Caught)
	case *Label:
		around.labels = append(slices.Clip(around.labels), n)
	case *Break:
		c.require(slices.Contains(around.labels, n.Label), around, "a break is outside its label")
	case *Block:
		if c.shared[n] {
			c.require(n.Shared, around, "a block that is used twice isn't marked as shared")
			return
		}
		c.shared[n] = true
	case *Spread:
		c.require(isItem, around, "a spread is outside a list")
	case *Operator:
		_, isVariable := n.X.(*Var)
		_, isProperty := n.X.(*Get)
		c.require(n.Op != Address || isVariable || isProperty, around, "an address is not that of a place")
	case *List:
		items = n.Items
	case *Call:
		items = n.Args
	case *Yield:
		items = []Node{n.Value}
	}
	EachChild(n, func(child Node) {
		_, isSpread := child.(*Spread)
		c.visit(child, around, isSpread && slices.Contains(items, child))
	})
}
