package golang

import (
	"go/ast"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// bare gives a type without its pointer, parentheses and type arguments.
func bare(t ast.Expr) ast.Expr {
	for {
		switch inner := t.(type) {
		case *ast.StarExpr:
			t = inner.X
		case *ast.ParenExpr:
			t = inner.X
		case *ast.IndexExpr:
			t = inner.X
		case *ast.IndexListExpr:
			t = inner.X
		default:
			return t
		}
	}
}

func typeName(t ast.Expr) string {
	switch t := bare(t).(type) {
	case *ast.Ident:
		return t.Name
	case *ast.SelectorExpr:
		return t.Sel.Name
	}
	return ""
}

// qualifiedName gives "path.Name" for a name from another package, and else "".
func (l *lowerer) qualifiedName(e ast.Expr) string {
	if selector, ok := bare(e).(*ast.SelectorExpr); ok {
		if id, ok := selector.X.(*ast.Ident); ok && l.imports[id.Name] != "" && l.lookUp(id.Name) == nil {
			return l.imports[id.Name] + "." + selector.Sel.Name
		}
	}
	return ""
}

// scalar gives any value of t, if t is a number or a boolean, and else nil. A rune may be part of a string.
func (l *lowerer) scalar(t ast.Expr) ir.Node {
	if id, ok := t.(*ast.Ident); ok && l.lookUp(id.Name) == nil {
		switch library().Schemas[id.Name].Op {
		case model.SchemaNumber:
			return &ir.Operator{Op: ir.Arithmetic}
		case model.SchemaBool:
			return &ir.Operator{Op: ir.Compare}
		default:
		}
	}
	return nil
}

// typeValue gives what the engine enforces for a type when it decodes input.
func (l *lowerer) typeValue(t ast.Expr) ir.Node {
	switch t := bare(t).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return l.expression(t)
	case *ast.ArrayType:
		if typeName(t.Elt) != "byte" {
			return ir.Intrinsic(listType, l.typeValue(t.Elt))
		}
	case *ast.MapType:
		if value := typeName(t.Value); value != "any" && value != "" {
			return ir.Intrinsic(mapType, l.typeValue(t.Value))
		}
		return ir.Intrinsic(mapType)
	case *ast.StructType:
		return &ir.Class{Members: l.structMembers(t)}
	}
	return &ir.Unknown{}
}

func (l *lowerer) structMembers(t *ast.StructType) (members []ir.Member) {
	for _, field := range t.Fields.List {
		member := ir.Member{Type: l.typeValue(field.Type)}
		if _, isPointer := field.Type.(*ast.StarExpr); isPointer && len(field.Names) > 0 {
			member.Type = ir.Intrinsic(optionalType, member.Type)
		} else {
			member.Zero = l.zeroMember(field.Type, member.Type)
		}
		if field.Tag != nil {
			tag, _ := strconv.Unquote(field.Tag.Value)
			member.Wire, _, _ = strings.Cut(reflect.StructTag(tag).Get("json"), ",")
		}
		if len(field.Names) == 0 {
			member.Name, member.Embedded = typeName(field.Type), true
			members = append(members, member)
		}
		for _, name := range field.Names {
			named := member
			if named.Name = name.Name; !name.IsExported() {
				named.Wire = "-"
			}
			members = append(members, named)
		}
	}
	return members
}

// zeroMember gives the zero value of a field, if that can be written to. The value of its type is given.
func (l *lowerer) zeroMember(t ast.Expr, value ir.Node) ir.Node {
	switch kind := bare(t).(type) {
	case *ast.StructType, *ast.SelectorExpr:
		return &ir.Object{Class: value, Pos: ir.Pos(t.Pos())}
	case *ast.Ident:
		if l.lookUp(kind.Name) != nil {
			return &ir.Object{Class: value, Pos: ir.Pos(t.Pos())}
		}
	case *ast.ArrayType:
		if kind.Len == nil {
			return &ir.List{}
		}
		if _, isAnonymous := kind.Elt.(*ast.StructType); !isAnonymous {
			return l.zero(kind)
		}
		return ir.Intrinsic(timesHelper, &ir.List{Items: []ir.Node{&ir.Object{Class: value.(*ir.Call).Args[0]}}})
	}
	return nil
}

// zeroes gives a list of some length, whose elements can be written to.
func (l *lowerer) zeroes(t *ast.ArrayType) ir.Node {
	if element, ok := l.zero(t.Elt).(*ir.Object); ok && !element.Map {
		return ir.Intrinsic(timesHelper, &ir.List{Items: []ir.Node{element}})
	}
	return &ir.List{}
}

// isDecoded reports whether t names a struct of this package whose fields have tags.
func (l *lowerer) isDecoded(t ast.Expr) bool {
	id, ok := bare(t).(*ast.Ident)
	if !ok || l.lookUp(id.Name) == nil {
		return false
	}
	fields, ok := l.lookUp(id.Name).declared.(*ast.StructType)
	return ok && slices.ContainsFunc(fields.Fields.List, func(f *ast.Field) bool { return f.Tag != nil })
}

func (l *lowerer) namedType(spec *ast.TypeSpec, methods []inFile[*ast.FuncDecl]) ir.Node {
	class := &ir.Class{Name: spec.Name.Name}
	if fields, ok := spec.Type.(*ast.StructType); ok {
		class.Members = l.structMembers(fields)
	} else if class.Underlying = l.typeValue(spec.Type); spec.Assign.IsValid() && l.qualifiedName(spec.Type) != "" {
		return class.Underlying
	}
	class.Methods = l.methodFields(methods)
	return class
}

func (l *lowerer) methodFields(methods []inFile[*ast.FuncDecl]) (fields []ir.Field) {
	defer func(outer map[string]string) { l.imports = outer }(l.imports)
	for _, method := range methods {
		l.imports = method.imports
		fields = append(fields, ir.Field{Key: ir.Str(method.node.Name.Name), Value: l.functionDecl(method.node)})
	}
	return fields
}

// zero gives the value of a variable that is declared without one.
func (l *lowerer) zero(t ast.Expr) ir.Node {
	switch t := t.(type) {
	case nil:
		return &ir.Unknown{}
	case *ast.ArrayType:
		if t.Len != nil {
			return l.zeroes(t)
		}
		return &ir.List{}
	case *ast.ChanType:
		return ir.Intrinsic(streamHelper, &ir.List{})
	case *ast.MapType:
		return &ir.Object{Map: true}
	case *ast.StarExpr, *ast.FuncType, *ast.InterfaceType:
		return ir.Nil
	}
	if id, ok := t.(*ast.Ident); ok && l.lookUp(id.Name) == nil {
		if value, ok := basicZeroes[id.Name]; ok {
			return value
		}
		return &ir.Operator{Op: ir.Arithmetic}
	}
	return &ir.Object{Class: l.typeValue(t), Pos: ir.Pos(t.Pos())}
}

var basicZeroes = map[string]ir.Node{"string": ir.Str(""), "bool": ir.False, "error": ir.Nil, "any": ir.Nil}

// composite lowers a literal. Its type may be left to the literal around it, which passes it as t.
func (l *lowerer) composite(e *ast.CompositeLit, t ast.Expr) ir.Node {
	if e.Type != nil {
		t = e.Type
	}
	var keyType, elementType ast.Expr
	underlying := bare(t)
	if id, ok := underlying.(*ast.Ident); ok && l.lookUp(id.Name) != nil && l.lookUp(id.Name).declared != nil {
		underlying = l.lookUp(id.Name).declared
	}
	element := func(value, t ast.Expr) ir.Node {
		if inner, ok := value.(*ast.CompositeLit); ok {
			return l.composite(inner, t)
		}
		return l.operand(value)
	}
	object := &ir.Object{Pos: ir.Pos(e.Pos())}
	switch kind := underlying.(type) {
	case *ast.ArrayType:
		elementType = kind.Elt
		list := &ir.List{Pos: object.Pos}
		for _, value := range e.Elts {
			if pair, ok := value.(*ast.KeyValueExpr); ok {
				// An element with an index may leave a gap before it.
				value, list.Items = pair.Value, append(list.Items, &ir.Spread{Value: ir.Intrinsic(timesHelper, &ir.List{Items: []ir.Node{nil}})})
			}
			list.Items = append(list.Items, element(value, elementType))
		}
		return list
	case *ast.MapType:
		keyType, elementType, object.Map = kind.Key, kind.Value, true
	default:
		object.Class = l.typeValue(t)
	}
	for i, value := range e.Elts {
		key, dispatches := ir.Node(ir.Int(i)), false
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			if name, ok := pair.Key.(*ast.Ident); ok && !object.Map {
				key = ir.Str(name.Name)
			} else {
				key = element(pair.Key, keyType)
			}
			value, dispatches = pair.Value, object.Map && l.namesCallTool(pair.Key)
		}
		field := ir.Field{Key: key, Value: element(value, elementType)}
		if dispatches {
			field.Value = l.dispatching(field.Value, object.Pos)
		} else if ir.IsString(key, "OutputSchema") {
			// It says nothing of input.
			field.Value = ir.Sequence(field.Value, &ir.Unknown{})
		}
		object.Fields = append(object.Fields, field)
	}
	if strings.HasSuffix(l.qualifiedName(t), "/jsonschema.Schema") && len(object.Fields) > 0 {
		return enforcedSchema(object)
	}
	return object
}
