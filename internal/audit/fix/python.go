package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

type python struct{}

const (
	pythonRunners = "subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen"
	pythonShells  = "os.system os.popen subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_shell asyncio.subprocess.create_subprocess_shell"
)

// firstArgument returns a call's command, however it is passed, or nil.
func firstArgument(call *outline.Node) *outline.Node {
	args := positional(call)
	if listed("asyncio.to_thread functools.partial", call.Of.Origin()) && len(args) > 0 {
		args = args[1:]
	}
	if len(args) > 0 {
		return args[0]
	}
	if keyword := cmp.Or(field(call.Parts, "args"), field(call.Parts, "cmd"), field(call.Parts, "command")); keyword != nil {
		return keyword.Of
	}
	return nil
}

func (python) formOf(s *site) (f form) {
	first, shell := firstArgument(s.call), field(s.call.Parts, "shell")
	if executable := field(s.call.Parts, "executable"); executable != nil {
		f.posixOnly = isPOSIXShell(s.constant(executable.Of))
		f.otherShell = !f.posixOnly
	}
	switch {
	case first == nil:
	case strings.HasSuffix(s.call.Of.Text, "subprocess_exec") && s.call.Of.Text != "subprocess_exec":
		f.words = listOf(s.call.File, positional(s.call)...)
	case s.call.Of.Kind == outline.Member && strings.HasSuffix(s.call.Of.Of.Path(), "git"): // GitPython
		subcommand := strings.ReplaceAll(s.call.Of.Text, "_", "-")
		f.words = listOf(s.call.File, slices.Concat([]*outline.Node{
			literalArgument(s.call.File, "git").parts[0].node, literalArgument(s.call.File, subcommand).parts[0].node,
		}, positional(s.call))...)
	case s.expander().builtAsList(first, map[*outline.Node]bool{}):
		if shell == nil || shell.Of.Text == "False" {
			f.words = first
		}
	case listed(pythonShells, s.call.Of.Origin()), shell != nil && shell.Of.Text != "False", s.has(command.Shell):
		f.line = first
	}
	return f
}

func (py python) dropShell(p *plan, arguments []argument) bool {
	var list []string
	for _, a := range arguments {
		list = append(list, py.argument(p, a))
	}
	call, first, origin := p.call, firstArgument(p.call), p.call.Of.Origin()
	spelled, args := strings.Join(list, ", "), positional(call)
	if field(call.Parts, "executable") != nil || slices.ContainsFunc(call.Parts, isKind(outline.Spread)) || setsOwnPath(field(call.Parts, "env")) {
		return false
	}
	switch shell := field(call.Parts, "shell"); {
	case p.inScript:
		if first.Kind == outline.List {
			args = first.Parts
		}
		if !p.isInlineScript(args) || !isBare(p.line) {
			return false
		}
		p.replace(call, outline.Span{Start: args[0].Start, End: p.line.End}, spelled)
	case listed(pythonRunners, origin) && shell != nil && shell.Of.Text == "True":
		p.replace(call, first.Span, "["+spelled+"]")
		p.edits = append(p.edits, p.documentOf(call).removeItems(spans(call.Parts), []outline.Span{shell.Span})...)
		return isBare(first) || slices.Index(call.Parts, shell) > 1
	case strings.HasSuffix(origin, ".create_subprocess_shell") && len(args) == 1 && shell == nil && isBare(first):
		name := p.sibling(call.Of, "create_subprocess_exec")
		p.replace(call, call.Of.Span, name)
		p.replace(call, first.Span, spelled)
		return name != ""
	case origin == "os.system" && call.Discarded && len(args) == 1:
		// Its result is a wait status, which nothing in subprocess gives.
		p.replace(call, call.Of.Span, p.module(call, "subprocess")+".call")
		p.replace(call, first.Span, "["+spelled+"]")
	default:
		return false
	}
	return true
}

func (py python) argument(p *plan, a argument) string {
	first := a.parts[0].node
	if a.many {
		if a.guard != "" {
			return "*" + py.wrap(p, wrapping{node: first, helpers: []helper{a.guard}, many: true})
		}
		return "*" + operand(first)
	}
	code := py.text(p, a.parts)
	if a.guard != "" && len(a.parts) == 1 && a.parts[0].plainVerb() {
		code = first.Source()
	}
	code = p.nest(p.call, code, a.guard)
	switch {
	case !a.optional:
		return code
	case first.Path() != "" && typeOf(first) == textType:
		return fmt.Sprintf("*([%s] if %s else [])", code, first.Source())
	}
	return "*" + builtIn(p, "filter") + "(None, [" + code + "])"
}

// builtIn returns a built-in's name, which a parameter such as "filter" or "format" may hide.
func builtIn(p *plan, name string) string {
	p.checkModule(p.call.File, name, p.call.Start)
	return name
}

// text spells literals and values as one string.
func (py python) text(p *plan, parts variant) string {
	var terms []string
	template, fits := "", true
	for _, part := range parts {
		n := part.node
		if !part.isValue() {
			terms = append(terms, py.literal(n.File, n.Text))
			template += strings.NewReplacer("{", "{{", "}", "}}").Replace(escapeLiteral(n.Text, '"'))
			continue
		}
		var term, spec string
		switch {
		case isNumberVerb(part.slot) && part.slot.Text[0] == ':':
			term, spec = builtIn(p, "format")+"("+n.Source()+", "+py.literal(n.File, part.slot.Text[1:])+")", part.slot.Text
		case isNumberVerb(part.slot) && (n.Variable() == nil || n.Variable().Type != "int" || part.slot.Text != "d"):
			term, fits = py.literal(n.File, "%"+part.slot.Text)+" % "+operand(n), false
		case typeOf(n) == textType || part.slot != nil && part.slot.Text == "":
			term = operand(n)
		default:
			term = builtIn(p, "str") + "(" + n.Source() + ")"
		}
		// Before Python 3.12 an f-string can't hold its own quote, a backslash or a line break.
		terms, template, fits = append(terms, term), template+"{"+n.Source()+spec+"}", fits && n.Path() != "" && !strings.ContainsAny(n.Source(), "\"\\\n")
	}
	if len(terms) > 1 && fits {
		return `f"` + template + `"`
	}
	return strings.Join(terms, " + ")
}

func (python) wrap(p *plan, w wrapping) string {
	if w.helpers = guardedLast(w.helpers); w.many {
		return "[" + p.nest(w.node, "item", w.helpers...) + " for item in " + operand(w.node) + "]"
	}
	return p.orMissing(w, "and", p.nest(w.node, w.node.Source(), w.helpers...))
}

func (python) literal(_ *outline.File, text string) string {
	return `"` + escapeLiteral(text, '"') + `"`
}

// In these, ´ stands for a backtick. shlex.quote would leave a call open under cmd.exe.
var pythonBodies = map[helper]helperCode{
	quoteForShell: {modules: "re", calls: []helper{escapeInDoubleQuotes}, text: `	text = str(value)
	plain = re.sub(r"[^\w@+=:,./~-]", "", text)
	return plain if text and plain == text else f'"{_escape_in_double_quotes(text)}"'`},
	quoteUnlessEmpty: {calls: []helper{quoteForShell}, text: `	return "" if value == "" else _quote_for_shell(value)`},
	doubleQuote:      {calls: []helper{escapeInDoubleQuotes}, text: `	return f'"{_escape_in_double_quotes(value)}"'`},
	quoteOperand: {modules: "re", calls: []helper{escapeInDoubleQuotes, refuseOption}, text: `	text = str(value)
	plain = re.sub(r"[^\w@+=:,./~-]", "", text)
	if plain == text:
		return _refuse_option(_escape_in_double_quotes(plain))
	return f'"{_refuse_option(_escape_in_double_quotes(text))}"'`},
	doubleQuoteOperand: {calls: []helper{escapeInDoubleQuotes, refuseOption}, text: `	return f'"{_refuse_option(_escape_in_double_quotes(value))}"'`},
	escapeInDoubleQuotes: {modules: "os re", text: `	text = str(value)
	if os.name != "nt":
		return re.sub(r'(["$´\\])', r"\\\1", text)
	# cmd.exe has no way to escape these.
	if re.search(r'["%$´\r\n]|\\\\$', text):
		raise ValueError("An argument is not safe in a command line")
	# A final backslash is doubled, or it would escape the quote.
	return text[:-1] + text[-1:].replace("\\", "\\\\")`},
	escapeInSingleQuotes: {modules: "os re", text: `	text = str(value)
	# To cmd.exe, single quotes are plain text.
	if os.name == "nt" and re.search(r"[\"'%&|<>^()\r\n]|\s-", text):
		raise ValueError("An argument is not safe in a command line")
	return text.replace("'", "'\\''")`},
	refuseOption: {text: `	text = str(value)
	if text.startswith("-"):
		raise ValueError("An argument must not begin with a dash")
	return text`},
	asPath: {text: `	text = str(value)
	return f"./{text}" if text.startswith("-") else text`},
}

var pythonHelpers = func() map[helper]helperCode {
	all := map[helper]helperCode{}
	for h, code := range pythonBodies {
		code.name = "_" + snakeCase(string(h))
		code.text = fmt.Sprintf("def %s(value: object) -> str:\n\t\"\"\"Give %s.\"\"\"\n%s\n", code.name, purposes[h], strings.ReplaceAll(code.text, "´", "`"))
		all[h] = code
	}
	return all
}()

func (python) helpers(*outline.File) map[helper]helperCode { return pythonHelpers }

// afterHead returns the start of the line after a file's docstring and first imports.
func afterHead(d *document) int {
	at := d.outline.Head
	if at > 0 {
		at = min(d.lineEnd(at)+len(d.lineBreak()), len(d.Text))
	}
	for d.outline.Head == 0 && strings.HasPrefix(d.Text[at:], "#") {
		at = min(d.lineEnd(at)+len(d.lineBreak()), len(d.Text))
	}
	return at
}

// define puts helpers before all code that could run, as a server does from its last line.
func (python) define(d *document, definitions []string) edit {
	at := afterHead(d)
	rest := d.Text[at:]
	blank := strings.Count(rest[:len(rest)-len(strings.TrimLeft(rest, "\r\n"))], d.lineBreak())
	e := d.insert(at, d.restyle("\n\n"+strings.Join(definitions, "\n\n")+strings.Repeat("\n", max(0, 2-blank))))
	e.order = 1
	return e
}

func (python) importModules(d *document, modules []string, _ map[*outline.Group][]outline.Span) (edits []edit) {
	for _, module := range modules {
		at := afterHead(d)
		for _, group := range d.outline.Groups {
			statement := d.Text[group.Start:group.End]
			if group.End <= d.outline.Head && group.Module != "__future__" && (group.Module != "" || statement > "import "+module) {
				at = d.lineStart(group.Start)
				break
			}
		}
		edits = append(edits, d.insert(at, "import "+module+d.lineBreak()))
	}
	return edits
}

func (python) probe(number int, many bool, before, between, after string) string {
	return fmt.Sprintf(`def %s%d(value):
	for v in %s:
		shellguard_subprocess.getoutput(%s + v + %s + v + %s)  # probe %[2]d line
		shellguard_subprocess.run(["git", "log", v])  # probe %[2]d list
	return value
`, probeName, number, map[bool]string{true: "value", false: `[f"{value}"]`}[many], before, between, after)
}

func (py python) addProbes(d *document, definitions string) []edit {
	e := py.define(d, []string{"import subprocess as shellguard_subprocess\n" + definitions})
	e.order = 0
	return []edit{e}
}
