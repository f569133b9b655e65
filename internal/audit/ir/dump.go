package ir

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Dump prints a node as a tree, for a test or for whoever works on a front end. Fields that aren't set are left out,
// and variables and labels are numbered as they first appear:
//
//	Call
//	  Callee: Global Path="print"
//	  Args:
//	    text.1
func Dump(n Node) string {
	d := dumper{numbers: map[Node]int{}}
	d.value(reflect.ValueOf(n), 0)
	return strings.TrimPrefix(d.text.String(), " ") + "\n"
}

type dumper struct {
	text    strings.Builder
	numbers map[Node]int
}

var operatorNames = [...]string{
	Not: "not", And: "and", Or: "or", Coalesce: "coalesce", OrDefault: "or-default", Equal: "equal", Less: "less", Greater: "greater",
	In: "in", TypeOf: "type-of", Arithmetic: "arithmetic", Compare: "compare", Result: "result", Address: "address", Dereference: "dereference",
}

func (op Op) String() string { return operatorNames[op] }

// number gives n's number, and whether it had one.
func (d *dumper) number(n Node) (int, bool) {
	_, seen := d.numbers[n]
	if !seen {
		d.numbers[n] = len(d.numbers) + 1
	}
	return d.numbers[n], seen
}

func (d *dumper) value(v reflect.Value, depth int) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() {
		d.text.WriteString(" undefined")
		return
	}
	name := reflect.Indirect(v).Type().Name()
	switch n := v.Interface().(type) {
	case *Const:
		if n.Kind == String {
			d.text.WriteString(" " + strconv.Quote(n.Text))
		} else {
			d.text.WriteString(" " + n.Text)
		}
		return
	case *Var:
		number, _ := d.number(n)
		fmt.Fprintf(&d.text, " %s.%d", n.Name, number)
		return
	case *Break:
		number, _ := d.number(n.Label)
		fmt.Fprintf(&d.text, " Break.%d", number)
		return
	case *Label:
		number, _ := d.number(n)
		name += "." + strconv.Itoa(number)
	case *Block:
		if n.Shared {
			number, seen := d.number(n)
			if name += "." + strconv.Itoa(number); seen {
				d.text.WriteString(" " + name)
				return
			}
		}
	}
	d.text.WriteString(" " + name)
	d.fields(reflect.Indirect(v), depth)
}

// fields prints the plain fields of a struct on its line, and then those that hold nodes on lines of their own.
func (d *dumper) fields(v reflect.Value, depth int) {
	var nested []int
	for i := range v.NumField() {
		name := v.Type().Field(i).Name
		switch field := v.Field(i).Interface().(type) {
		case Pos, *Module, *Scope:
		case Op:
			d.text.WriteString(" " + field.String())
		default:
			switch kind := v.Field(i).Kind(); {
			case v.Field(i).IsZero():
			case kind == reflect.Bool || name == "Presumed":
				d.text.WriteString(" " + name)
			case kind == reflect.String || kind == reflect.Uint8:
				fmt.Fprintf(&d.text, " %s=%#v", name, field)
			default:
				nested = append(nested, i)
			}
		}
	}
	for _, i := range nested {
		field := v.Field(i)
		d.text.WriteString("\n" + strings.Repeat("  ", depth+1) + v.Type().Field(i).Name + ":")
		if field.Kind() != reflect.Slice {
			d.value(field, depth+1)
			continue
		}
		for j := range field.Len() {
			d.text.WriteString("\n" + strings.Repeat("  ", depth+1) + " ")
			d.value(field.Index(j), depth+2)
		}
	}
}
