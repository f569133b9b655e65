package domain

import (
	"cmp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Handler is a function that is registered for input.
type Handler struct {
	Model    *model.Handler
	Name     string
	Function Value
	// Schema is enforced before the function runs. It may be nil.
	Schema Value
	Site   ir.Site
	// Use tells apart the closures of one function that may do different things.
	Use uint64
	// Listed is set where the framework enforces the schemas of the tools that the server lists.
	Listed bool
}

// Request is one run of a handler, or else the origin of a doubt.
type Request struct {
	Handler *Handler
	Doubt   *Doubt
	// Stored holds the properties that the program has added to it.
	Stored *Object
	// Modified is set once input is stored in a part of it.
	Modified bool
	// Name is the source of the tool's name, where the handler serves several.
	Name    *Source
	Sources map[string]Value
	// Listed holds, by a tool's name, what the framework has checked of its arguments.
	Listed map[string]Facts
}

// Message is a request or a message, of which only some properties are input.
type Message struct {
	Request *Request
	Fields  map[string]model.Input
}

// ChosenTool gives the name or names that the current path has compared the tool's name with.
func (r *Request) ChosenTool() Value {
	if r == nil || r.Name == nil {
		return nil
	}
	if l, ok := r.Name.Checked.Value.(*Constraint); ok && !Dynamic(l.Only) && !Some(l.Only, IsNull) && l.Only != EmptyText {
		return l.Only
	}
	return nil
}

// listedFor gives what has been checked of s for the tool that the current path serves.
func (r *Request) listedFor(s *Source) Constraint {
	var l *Constraint
	for _, a := range Alts(r.ChosenTool()) {
		name, _ := StringOf(a.Value)
		l = l.Either(*cmp.Or(r.Listed[name].on(&s.Checked), &Unconstrained))
	}
	return *cmp.Or(l, &Unconstrained)
}

// forChosenTool drops the alternatives of u that belong to other tools. It gives nil if that is none or all.
func (r *Request) forChosenTool(u *Union) Value {
	tool, ok := r.ChosenTool().(*Const)
	foreign := func(a Alt) bool {
		l := a.Facts.on(&r.Name.Checked)
		return l != nil && l.Only != nil && Every(l.Only, func(v Value) bool { return IsNamed(v) && !Same(v, tool) })
	}
	if !ok || !slices.ContainsFunc(u.Alts, foreign) {
		return nil
	}
	return (&UnionBuilder{Alts: slices.DeleteFunc(slices.Clone(u.Alts), foreign)}).Value()
}

// refreshName gives the tool's name. Each constant that it may be says so again when
// it is compared, so that an inner switch still narrows it.
func (r *Request) refreshName(h *Taint) Value {
	l, ok := r.Name.Checked.Value.(*Constraint)
	if !ok {
		return h
	}
	if r.ChosenTool() == nil {
		return h.Within(*l)
	}
	var u UnionBuilder
	for _, a := range Alts(l.Only) {
		u.Add(a.Value, Facts{{&r.Name.Checked, &Constraint{Only: a.Value}}})
	}
	return u.Value()
}

// Choices gives what item may be once it is among members, whose union is allowed. The names of tools are all kept apart.
func (r *Request) Choices(item Value, members []Value, allowed Value) Value {
	if name, ok := item.(*Taint); !ok || r == nil || name.Source != r.Name {
		return allowed
	}
	var u UnionBuilder
	EachElement(members, func(v Value) { u.Add(v, Constrain(item, Constraint{Only: v})) })
	return u.Value()
}
