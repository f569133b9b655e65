package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

func (m *machine) supplyByName(r *request, f *function, c *call) {}

func (m *machine) enforceType(f *function, param ir.Param, v value) value { return v }

func (m *machine) initialise(class *function, o *object, c *call) {}
