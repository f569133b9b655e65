package python

import (
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
)

// namedTuple lowers collections.namedtuple(name, fields). It gives nil where the fields aren't spelled out.
func (l *lowerer) namedTuple(e *syntax.Call, pos ir.Pos) ir.Node {
	class, fields := &ir.Class{}, elementsOf(e.Args[1])
	if fields == nil {
		fields = e.Args[1:2]
	}
	for _, field := range fields {
		names, ok := field.(*syntax.Constant)
		if !ok || len(e.Keywords) > 0 {
			return nil
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(names.Value, ",", " ")) {
			class.Members = append(class.Members, ir.Member{Name: name})
		}
	}
	l.makeTuple(class, pos)
	return class
}

// makeTuple gives a class with members what a named tuple has besides.
func (l *lowerer) makeTuple(class *ir.Class, pos ir.Pos) {
	method := func(name string, getter bool, body func(self *ir.Var) ir.Node) {
		class.Methods = append(class.Methods, ir.Field{Key: ir.Str(name), Value: l.lambda(pos, body), Getter: getter})
	}
	for i, member := range class.Members {
		method(strconv.Itoa(i), true, func(self *ir.Var) ir.Node { return &ir.Get{Object: self, Key: ir.Str(member.Name)} })
	}
	method("__iter__", false, func(self *ir.Var) ir.Node {
		values := &ir.List{Pos: pos}
		for _, member := range class.Members {
			values.Items = append(values.Items, &ir.Get{Object: self, Key: ir.Str(member.Name)})
		}
		return values
	})
	method("_asdict", false, func(self *ir.Var) ir.Node { return ir.Intrinsic("dict", self) })
	method("_replace", false, func(self *ir.Var) ir.Node {
		l.names.code.Keywords = l.temporary()
		return replaced(self, l.names.code.Keywords)
	})
}

// replaced gives a copy of an instance with some members changed.
func replaced(instance, changes ir.Node) ir.Node {
	return ir.Intrinsic(mergeHelper, ir.Intrinsic("copy.copy", instance), changes)
}
