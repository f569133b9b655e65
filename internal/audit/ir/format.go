package ir

import (
	"regexp"
	"strconv"
	"strings"
)

// IsString reports whether n is the string constant text.
func IsString(n Node, text string) bool {
	c, ok := n.(*Const)
	return ok && c.Kind == String && c.Text == text
}

var identifier = regexp.MustCompile(`^[#\pL_$][\pL\d_$]*$`)

// Format spells a name, a property or a simple call as the source would. It gives "" for anything else.
func Format(n Node) string {
	switch n := n.(type) {
	case *Var:
		return n.Name
	case *Global:
		return n.Path
	case *Const:
		if n.Kind == String {
			return strconv.Quote(n.Text)
		}
		if n.Kind != Regexp {
			return n.Text
		}
	case *Get:
		return formatGet(n)
	case *Operator:
		if n.Op == Address || n.Op == Dereference {
			return Format(n.X)
		}
	case *Call:
		callee, args := Format(n.Callee), make([]string, len(n.Args))
		for i, arg := range n.Args {
			if args[i] = Format(arg); args[i] == "" {
				return ""
			}
		}
		if callee != "" && n.Named == nil && !n.New && !n.Tagged {
			return callee + "(" + strings.Join(args, ", ") + ")"
		}
	}
	return ""
}

func formatGet(n *Get) string {
	object, key := Format(n.Object), Format(n.Key)
	name, isConstant := n.Key.(*Const)
	isName := isConstant && identifier.MatchString(name.Text)
	_, onVariable := n.Object.(*Var)
	_, onImport := n.Object.(*Import)
	switch {
	case object == "" && (onVariable || onImport) && isName:
		// An imported name.
		return name.Text
	case object == "" || key == "":
		return ""
	case isName && !n.Indexed:
		return object + "." + name.Text
	}
	return object + "[" + key + "]"
}
