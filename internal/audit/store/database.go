package store

import (
	"regexp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

// A database is the operator's until the program stores input in it. Which rows those are isn't followed,
// so all that is then read from the row's Path, a package, is a doubt.

var selects = regexp.MustCompile(`(?i)^\s*select\b`)

// query stores its arguments, unless one is a SELECT statement. It gives an object of the package.
func (m *Machine) query(c *domain.Call) domain.Value {
	m.opaque(c)
	input := m.PassOn(c.All()...)
	if m.Fallible = m.Fallible || input != nil; input != nil && !slices.ContainsFunc(c.Args, isSelect) {
		m.Give(m.Global(c.Row.Path), input)
	}
	return m.Global(c.Row.Path + "()")
}

func isSelect(v domain.Value) bool {
	return domain.Every(v, func(v domain.Value) bool {
		head, _ := domain.StringOf(domain.PartsOf(v)[0])
		return selects.MatchString(head)
	})
}

// fetch gives what was stored, as its result and through the pointers among its arguments.
func (m *Machine) fetch(c *domain.Call) domain.Value {
	stored := m.Kept(m.Global(c.Row.Path))
	domain.EachElement(c.Args, func(v domain.Value) { m.Absorb(domain.Filter(v, domain.IsPointer), stored) })
	m.Fallible = m.Fallible || c.Holds()&domain.HoldsInput != 0
	return domain.Join(m.opaque(c), stored)
}
