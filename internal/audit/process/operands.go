package process

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// operands is a sink's arguments, sorted out.
type operands struct {
	// argv is the program and its arguments, as a list's parts.
	argv []domain.Value
	// options is nil where there are none.
	options domain.Value
	// isLine is set where the type of the argument makes it a shell's line.
	isLine bool
}

func (r *run) words(line string) []domain.Value {
	var words []domain.Value
	for word := range strings.FieldsSeq(line) {
		words = append(words, domain.Str(word))
	}
	return words
}

// head gives the first argument, which may be given by name.
func (r *run) head(c *domain.Call) domain.Value {
	switch {
	case len(c.Args) > 0 || c.Named == nil:
		return r.Arg(c, 0)
	case r.row.CommandKeys == nil:
		// The row doesn't know the parameter's name.
		return r.Index(c.Named, domain.Unknown)
	}
	return domain.OrUnknown(r.Option(c.Named, r.row.CommandKeys, domain.NotNull))
}

// operandsOf gives each way in which the arguments of c may be meant, and at least one.
func (r *run) operandsOf(c *domain.Call) []operands {
	head := r.head(c)
	if r.row.Line != 0 {
		return r.listOrLine(head, c.Options())
	}
	o := r.operandsByForm(head, c)
	if r.row.RepeatsProgram && len(o.argv) > 1 {
		o.argv = slices.Concat(o.argv[:1], domain.DropFirst(o.argv[1:]))
	}
	return []operands{o}
}

func (r *run) listOrLine(head, options domain.Value) (all []operands) {
	isLine := func(v domain.Value) bool { return domain.IsTextual(v) && v != domain.Unknown && domain.NotNull(v) }
	if line := domain.Filter(head, isLine); line != nil && r.row.Line == model.ShellLine {
		all = append(all, operands{[]domain.Value{line}, options, true})
	} else if line != nil {
		all = append(all, operands{argv: r.SplitWords(line, domain.WhiteSpace, true), options: options})
	}
	if list := domain.Filter(head, func(v domain.Value) bool { return !isLine(v) }); list != nil {
		all = append(all, operands{argv: r.Flatten([]domain.Value{list}), options: options})
	}
	return all
}

func (r *run) operandsByForm(head domain.Value, c *domain.Call) operands {
	row, options := r.row, c.Options()
	switch {
	case row.Form == model.Session:
		return operands{argv: r.words(row.Program)}
	case row.Form == model.VariadicAfterEnv:
		withEnv := r.NewObject(domain.RecordObject)
		r.SetField(withEnv, r.keys.Env[0], r.Arg(c, 1), true)
		return operands{argv: slices.Concat([]domain.Value{head}, domain.DropFirst(domain.DropFirst(c.Args))), options: withEnv}
	case row.Form == model.Variadic:
		return operands{argv: r.variadic(head, c), options: options}
	case row.Form == model.Options && len(c.Args) == 0:
		return r.fromOptions(nil, options)
	case row.Form == model.Options || domain.IsRecord(head):
		return r.fromOptions(nil, head)
	case len(c.Args) == 0 && row.CommandKeys != nil && row.Form != model.QuotedLine:
		return r.fromOptions(nil, options)
	}
	argv, next := []domain.Value{head}, 1
	switch list := r.Arg(c, 1); {
	case (row.Form == model.SplitLine || row.Form == model.QuotedLine) && !domain.Some(list, domain.IsList) && !domain.Tainted(list):
		argv = r.SplitWords(r.ToText(head), domain.WhiteSpace, row.Form == model.QuotedLine)
	case row.Form == model.Argv:
		argv = r.Flatten(argv)
	case !row.Shell && (row.Family != model.System || domain.Some(list, domain.IsList)) && !domain.Some(list, domain.IsRecord) && !domain.Some(list, domain.IsCode):
		argv, next = append(argv, r.ItemsOf(list)...), 2
	}
	given := domain.Filter(r.Arg(c, next), func(v domain.Value) bool { return domain.NotNull(v) && !domain.IsCode(v) })
	if given == domain.Unknown && isLastCallback(c.Node, next) {
		given = nil
	}
	return r.fromOptions(argv, domain.Join(options, given))
}

// callbackName matches the usual names of a last argument that is a function, not options.
var callbackName = regexp.MustCompile(`(?i)^(cb|done|next|resolve|fn)$|callback|handler`)

func isLastCallback(n *ir.Call, position int) bool {
	if position != len(n.Args)-1 {
		return false
	}
	name, ok := n.Args[position].(*ir.Var)
	return ok && callbackName.MatchString(name.Name)
}

// variadic gives the words of a call that takes each as an argument.
func (r *run) variadic(head domain.Value, c *domain.Call) []domain.Value {
	argv, args := r.words(r.row.Program), c.Args
	if r.row.Subcommand {
		argv = append(argv, domain.Str(strings.ReplaceAll(c.Name, "_", "-")))
	}
	if !r.row.Flags {
		if len(args) == 0 && c.Named != nil {
			args = []domain.Value{head}
		}
		return append(argv, r.Flatten(args)...)
	}
	argv = append(argv, r.flagsOf(c.Options(), "--")...)
	for _, arg := range r.Flatten(args) {
		if domain.IsRecord(arg) {
			argv = append(argv, r.flagsOf(arg, "")...)
		} else if !domain.IsCode(arg) {
			argv = append(argv, arg)
		}
	}
	return argv
}

// flagsOf spells an object as options. The library puts dashes before a key that isn't known.
func (r *run) flagsOf(options domain.Value, dashes string) []domain.Value {
	return r.EntriesOf(options, func(key, v domain.Value) domain.Value {
		name, known := domain.StringOf(key)
		switch {
		case slices.Contains(r.row.Operands, name):
			return v
		case known && strings.HasPrefix(name, "-"):
		case known:
			key = domain.Str("--" + strings.ReplaceAll(name, "_", "-"))
		default:
			key = domain.NewText([]domain.Value{domain.Str(dashes), r.ToText(key)})
		}
		return domain.NewText([]domain.Value{key, domain.Str("="), r.ToText(v)})
	})
}

// fromOptions completes argv with the command and the arguments that the options hold.
func (r *run) fromOptions(argv []domain.Value, options domain.Value) operands {
	if options != nil {
		for _, key := range r.keys.Within {
			if inner := r.ownOption(options, key); argv == nil {
				options = cmp.Or(inner, options)
			} else {
				options = domain.Join(options, inner)
			}
		}
		if argv == nil {
			argv = r.Flatten([]domain.Value{domain.OrUnknown(r.Option(options, r.row.CommandKeys, domain.NotNull))})
		}
		argv = slices.Concat(argv, r.ItemsOf(r.Option(options, r.row.ArgsKeys, domain.NotNull)))
	}
	return operands{argv: slices.Concat(r.words(r.row.Program), argv), options: options}
}

// serversIn gives the entries of a table of servers, which may lie under a key of its own.
func (r *run) serversIn(table domain.Value) []domain.Value {
	if o, ok := domain.First[*domain.Object](table); ok {
		for _, key := range r.keys.Servers {
			table = cmp.Or(o.OwnValue(key), table)
		}
	}
	// A string is a server's URL.
	table = domain.Filter(table, func(v domain.Value) bool {
		h, ok := v.(*domain.Taint)
		return domain.IsRecord(v) || ok && !h.Source.Text
	})
	var servers []domain.Value
	domain.EachElement(r.EntriesOf(table, func(_, v domain.Value) domain.Value { return v }), func(v domain.Value) { servers = append(servers, v) })
	return servers
}

// ownOption gives an option that the program is seen to set, or nil.
func (r *run) ownOption(options domain.Value, name string) domain.Value {
	return domain.Map(options, func(v domain.Value) domain.Value {
		if o, ok := v.(*domain.Object); ok && o.OwnValue(name) != nil {
			return r.Refresh(r.Compute(o.OwnValue(name), o))
		}
		return nil
	})
}

// lacks reports whether the options are known not to set name.
func (r *run) lacks(options domain.Value, name string) bool {
	return name != "" && r.ownOption(options, name) == nil && domain.Every(options, func(v domain.Value) bool {
		o, ok := v.(*domain.Object)
		return ok && len(o.Bases) == 0 && o.Loose == nil
	})
}

// firstOwn is ownOption for the first of several names that is set.
func (r *run) firstOwn(options domain.Value, names []string) (found domain.Value) {
	for _, name := range names {
		found = cmp.Or(found, r.ownOption(options, name))
	}
	return found
}
