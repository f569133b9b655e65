package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

type javaScript struct{}

// promisified returns f of promisify(f), or nil.
func promisified(n *outline.Node) *outline.Node {
	if n != nil && n.Kind == outline.Call && len(n.Parts) == 1 && n.Of.Text == "promisify" {
		return n.Parts[0]
	}
	return nil
}

// childProcessFunction returns the name in child_process of what a callee stands for, or "".
func childProcessFunction(callee *outline.Node) string {
	if inner := promisified(definition(callee)); inner != nil {
		callee = inner
	}
	if callee.Kind == outline.Member && callee.Of.Kind == outline.Call && strings.Contains(callee.Of.Source(), "child_process") {
		return callee.Text
	}
	if name, ok := strings.CutPrefix(callee.Origin(), "child_process."); ok {
		return name
	}
	return ""
}

// optionsOf returns a call's object of options, or nil.
func optionsOf(call *outline.Node) *outline.Node {
	for _, arg := range call.Parts[1:] {
		if n := definition(arg); n.Kind == outline.Object {
			return n
		}
	}
	return nil
}

func (javaScript) formOf(s *site) (f form) {
	args, function := s.call.Parts, childProcessFunction(s.call.Of)
	viaShell := listed("exec execSync", function)
	if options := optionsOf(s.call); options != nil && field(options.Parts, "shell") != nil {
		shell := definition(field(options.Parts, "shell").Of)
		f.maybeNoShell = !viaShell && shell.Text != "false" && !alwaysShell(shell) && len(args) > 2
		viaShell = viaShell || shell.Text != "false"
		f.posixOnly = shell.Kind == outline.Literal && isPOSIXShell(shell.Text)
		f.otherShell = shell.Kind != outline.Scalar && !f.posixOnly && !strings.Contains(shell.Source(), "win32") || strings.Contains(strings.ToLower(shell.Source()), "powershell")
	}
	hasList := len(args) > 1 && !listed("exec execSync", function) &&
		!slices.Contains([]outline.Kind{outline.Object, outline.Function}, definition(args[1]).Kind) &&
		(function != "" || s.constant(args[0]) != "" || definition(args[1]).Kind == outline.List)
	switch {
	case hasList && viaShell:
		f.line = joined(listOf(s.call.File, args[0], spread(args[1])))
	case hasList:
		f.words = listOf(s.call.File, args[0], spread(args[1]))
	case definition(args[0]).Kind == outline.List:
		f.words = args[0]
	case viaShell || s.has(command.Shell) || function == "" && namedLikeExec(s.call.Of.Text):
		f.line = args[0]
	}
	return f
}

// alwaysShell reports whether the value of a shell option is sure to ask for one.
func alwaysShell(n *outline.Node) bool {
	if n = definition(n); n.Kind != outline.Choice {
		return n.Text == "true" || n.Kind == outline.Literal && n.Text != ""
	}
	if n.Text == "or" {
		return alwaysShell(n.Parts[len(n.Parts)-1])
	}
	return !slices.ContainsFunc(n.Parts, func(part *outline.Node) bool { return !alwaysShell(part) })
}

// namedLikeExec reports whether an imported function is, by its name, child_process.exec.
func namedLikeExec(name string) bool { return listed("exec execSync execAsync execPromise", name) }

func (js javaScript) dropShell(p *plan, arguments []argument) bool {
	args, function := p.call.Parts, childProcessFunction(p.call.Of)
	var list []string
	for _, a := range arguments {
		list = append(list, js.argument(p, a))
	}
	last := args[0]
	if p.line != args[0] {
		if last = args[1]; last.Kind != outline.List {
			return false
		}
	}
	options := optionsOf(p.call)
	if function == "" || !isBare(args[0]) || !isBare(last) || options != nil && setsOwnPath(field(options.Parts, "env")) {
		return false
	}
	// With no shell to report it, a missing program is an error event, which ends the process unless it is heard.
	if fn := p.call.File.FuncAt(p.call.Start); function == "spawn" && (fn == nil || !hearsErrors().MatchString(fn.File.Text[p.call.End:fn.End])) {
		return false
	}
	rest := "[" + strings.Join(list[1:], ", ") + "]"
	if only, ok := strings.CutPrefix(list[1], "...["); ok && len(list) == 2 {
		rest = "[" + only
	}
	p.replace(p.call, outline.Span{Start: args[0].Start, End: last.End}, list[0]+", "+rest)
	if p.inScript {
		return p.isInlineScript(append([]*outline.Node{args[0]}, last.Parts...))
	}
	// Options that can't be seen may name a shell.
	if options != nil && slices.ContainsFunc(options.Parts, isKind(outline.Spread)) || slices.ContainsFunc(args[slices.Index(args, last)+1:], func(arg *outline.Node) bool {
		return arg.Variable() != nil && arg.Variable().Mutated || definition(arg) != options && definition(arg).Kind != outline.Function
	}) {
		return false
	}
	if replacement := map[string]string{"exec": "execFile", "execSync": "execFileSync"}[function]; replacement != "" {
		return (options == nil || field(options.Parts, "shell") == nil) && !typesItsError(p.call) && js.rename(p, replacement)
	}
	if options == nil || !p.call.Holds(options.Span) || field(options.Parts, "shell").Of.Text != "true" {
		return false
	}
	d := p.documentOf(p.call)
	if len(options.Parts) == 1 {
		p.edits = append(p.edits, d.removeItems(spans(args), []outline.Span{options.Span})...)
	} else {
		p.edits = append(p.edits, d.removeItems(spans(options.Parts), []outline.Span{field(options.Parts, "shell").Span})...)
	}
	return isBare(options)
}

var hearsErrors = lazily(`\.(on|once)\(\s*["']error["']`)

// typesItsError reports whether TypeScript counts on the error of exec's callback, whose code is a number, unlike execFile's.
func typesItsError(call *outline.Node) bool {
	callback := definition(call.Parts[len(call.Parts)-1])
	return strings.Contains(call.File.Text, "ExecException") ||
		isTypeScript(call.File) && callback.Kind == outline.Function && strings.Contains(callback.Source(), ".code")
}

// rename has the call use another function of child_process, in the same style.
func (javaScript) rename(p *plan, name string) bool {
	callee := p.call.Of
	if inner := promisified(callee); inner != nil {
		callee = inner
	}
	wrapper := definition(callee)
	if promisified(wrapper) == nil {
		spelled := p.sibling(callee, name)
		p.replace(callee, callee.Span, spelled)
		return spelled != ""
	}
	for _, n := range callee.File.Nodes {
		if promisified(n) == nil || childProcessFunction(n) != name {
			continue
		}
		before := strings.TrimRight(n.File.Text[:n.Start], " =")
		known := lastName().FindString(before[max(0, len(before)-100):])
		if v := n.File.Lookup(known, callee.Start); v != nil && len(v.Writes) == 1 && v.Writes[0].Value == n && v.At < callee.Start {
			p.replace(callee, callee.Span, known)
			return true
		}
	}
	v, d := callee.Variable(), p.documentOf(callee)
	alias := name + "Async"
	if suffix, ok := strings.CutPrefix(v.Name, "exec"); ok && suffix != "" {
		alias = name + suffix
	}
	inner := p.sibling(promisified(wrapper), name)
	if inner == "" || v.Group == nil || v.Writes[0].Value != wrapper || callee.File.Declares(alias) {
		return false
	}
	start := d.lineStart(v.Group.Start)
	ending := map[bool]string{true: ";"}[d.Text[v.Group.End-1] == ';']
	declaration := fmt.Sprintf("%sconst %s = %s(%s)%s%s", d.indentAt(start), alias, wrapper.Of.Source(), inner, ending, d.lineBreak())
	p.needs = append(p.needs, need{document: d, declaration: d.insert(start, declaration)})
	p.replace(callee, callee.Span, alias)
	return listed("const export var let", strings.Fields(d.Text[start:v.At])[0])
}

func (js javaScript) argument(p *plan, a argument) string {
	first := a.parts[0].node
	var code string
	switch {
	case a.many && mayBeMissing(first):
		p.fail(errUnread)
	case a.many && a.guard != "":
		return "..." + asArray(p, first) + ".map(" + p.use(first, a.guard) + ")"
	case a.many && strings.Contains(p.intentOf(p.valueOf(first)).described, "z.array(z.string("):
		return "..." + written(first)
	case a.many:
		return "..." + asArray(p, first) + ".map(String)"
	case len(a.parts) > 1:
		for _, part := range a.parts {
			if part.isValue() {
				code += "${" + written(part.node) + "}"
			} else {
				code += strings.ReplaceAll(escapeLiteral(part.node.Text, '`'), "${", `\${`)
			}
		}
		code = "`" + code + "`"
	case !a.parts[0].isValue():
		code = js.literal(first.File, first.Text)
	case typeOf(first) == textType || a.guard != "":
		code = written(first)
	default:
		code = "String(" + written(first) + ")"
	}
	code = p.nest(p.call, code, a.guard)
	switch {
	case !a.optional:
		return code
	case first.Path() != "" && typeOf(first) == textType:
		return fmt.Sprintf("...(%s ? [%s] : [])", first.Source(), code)
	}
	return "...[" + code + "].filter(Boolean)"
}

func written(n *outline.Node) string { return n.File.Text[n.Start:n.WithCast().End] }

// mayBeMissing reports whether a list's method is called with "?.".
func mayBeMissing(list *outline.Node) bool {
	return strings.HasPrefix(strings.TrimLeft(list.File.Text[list.WithCast().End:], ") \t\r\n"), "?.")
}

var arrayLike = lazily(`\[\]|Array<|\barray\b|\.(split|slice|map|filter|concat)\(`)

// asArray spells a list so that map can be called on it. One that is spread may be a Set or an iterator.
func asArray(p *plan, list *outline.Node) string {
	shown := written(definition(list)) + p.intentOf(p.valueOf(list)).described
	if v := list.Variable(); v != nil && v.Rest {
		return operand(list)
	} else if v != nil {
		shown = cmp.Or(v.Type, shown)
	}
	if strings.HasSuffix(strings.TrimRight(list.File.Text[:list.Start], "( "), "...") && !arrayLike().MatchString(shown) || strings.HasPrefix(shown, "new Set") {
		return "Array.from(" + written(list) + ")"
	}
	return operand(list)
}

// operand spells a node so that a method can be called on it.
func operand(n *outline.Node) string {
	if slices.Contains([]outline.Kind{outline.Name, outline.Member, outline.Index, outline.Call, outline.Filter}, n.Kind) && n.CastEnd <= n.End+len("!") {
		return written(n)
	}
	return "(" + written(n) + ")"
}

func (javaScript) wrap(p *plan, w wrapping) string {
	if w.helpers = guardedLast(w.helpers); !w.many {
		return p.orMissing(w, "&&", p.nest(w.node, written(w.node), w.helpers...))
	}
	code := asArray(p, w.node)
	if mayBeMissing(w.node) {
		code += "?"
	}
	for _, h := range w.helpers {
		code += ".map(" + p.use(w.node, h) + ")"
	}
	return code
}

func (javaScript) literal(file *outline.File, text string) string {
	quote := '"'
	if i := slices.IndexFunc(file.Nodes, isKind(outline.Literal)); strings.Contains(file.Text[:file.Head], "from '") || file.Head == 0 && i >= 0 && strings.HasPrefix(file.Nodes[i].Source(), "'") {
		quote = '\''
	}
	return string(quote) + escapeLiteral(text, quote) + string(quote)
}

// In these, ´ stands for a backtick. Escaping plain text changes nothing, but lets a scan see the refusal hold for
// text that was put together from several inputs.
var javaScriptBodies = map[helper]helperCode{
	quoteForShell: {calls: []helper{escapeInDoubleQuotes}, text: `	const text = String(value);
	const plain = text.replace(/[^\w@+=:,./~-]/g, "");
	return text && plain === text ? plain : ´"${escapeInDoubleQuotes(text)}"´;`},
	quoteUnlessEmpty: {calls: []helper{quoteForShell}, text: `	return value === "" ? "" : quoteForShell(value);`},
	doubleQuote:      {calls: []helper{escapeInDoubleQuotes}, text: `	return ´"${escapeInDoubleQuotes(value)}"´;`},
	quoteOperand: {calls: []helper{escapeInDoubleQuotes, refuseOption}, text: `	const text = String(value);
	const plain = text.replace(/[^\w@+=:,./~-]/g, "");
	return plain === text ? refuseOption(escapeInDoubleQuotes(plain)) : ´"${refuseOption(escapeInDoubleQuotes(text))}"´;`},
	doubleQuoteOperand: {calls: []helper{escapeInDoubleQuotes, refuseOption}, text: `	return ´"${refuseOption(escapeInDoubleQuotes(value))}"´;`},
	escapeInDoubleQuotes: {text: `	const text = String(value);
	if (process.platform !== "win32") return text.replace(/["$´\\]/g, "\\$&");
	// cmd.exe has no way to escape these. A final backslash is doubled, or it would escape the quote.
	if (/["%$´\r\n]|\\\\$/.test(text)) throw new Error("An argument is not safe in a command line");
	return text.slice(0, -1) + text.slice(-1).replace(/\\/g, "\\\\");`},
	escapeInSingleQuotes: {text: `	const text = String(value);
	// To cmd.exe, single quotes are plain text.
	if (process.platform === "win32" && /["'%&|<>^()\r\n]|\s-/.test(text)) throw new Error("An argument is not safe in a command line");
	return text.replace(/'/g, "'\\''");`},
	refuseOption: {text: `	const text = String(value);
	if (text.startsWith("-")) throw new Error("An argument must not begin with a dash");
	return text;`},
	asPath: {text: `	const text = String(value);
	return text.startsWith("-") ? ´./${text}´ : text;`},
}

func (javaScript) helpers(file *outline.File) map[helper]helperCode {
	signature := "(value)"
	if isTypeScript(file) {
		signature = "(value: unknown): string"
	}
	all := map[helper]helperCode{}
	for h, code := range javaScriptBodies {
		code.name = string(h)
		code.text = fmt.Sprintf("/** Gives %s. */\nfunction %s%s {\n%s\n}\n", purposes[h], h, signature, strings.ReplaceAll(code.text, "´", "`"))
		all[h] = code
	}
	return all
}

// define relies on function declarations being hoisted, and so moves no line.
func (javaScript) define(d *document, definitions []string) edit {
	return d.appendCode(strings.Join(definitions, "\n"))
}

func (javaScript) importModules(*document, []string, map[*outline.Group][]outline.Span) []edit {
	return nil
}

func (javaScript) probe(number int, many bool, before, between, after string) string {
	return fmt.Sprintf(`function %s%d(value) { for (const v of %s) {
require("child_process").execSync(%s + v + %s + v + %s); // probe %[2]d line
require("child_process").execFileSync("git", ["log", v]); // probe %[2]d list
} return value; }
`, probeName, number, map[bool]string{true: "value", false: "[value]"}[many], before, between, after)
}

func (javaScript) addProbes(d *document, definitions string) []edit {
	return []edit{d.appendCode(definitions)}
}
