package fix

import (
	"cmp"
	"errors"
	"fmt"
	"go/build"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

type golang struct{}

// commandWords returns the arguments of exec.Command or exec.CommandContext that name what to run.
func commandWords(call *outline.Node) []*outline.Node {
	switch call.Of.Origin() {
	case "os/exec.Command":
		return call.Parts
	case "os/exec.CommandContext":
		return call.Parts[1:]
	}
	return nil
}

func (golang) formOf(s *site) form {
	if words := commandWords(s.call); len(words) > 0 {
		return form{words: listOf(s.call.File, words...)}
	}
	return form{}
}

func (g golang) dropShell(p *plan, arguments []argument) bool {
	words := commandWords(p.call)
	// A shell searches the PATH that the command is given, and exec.Command the server's own.
	if !p.isInlineScript(words) || !isBare(p.line) || strings.Contains(p.call.File.Text, "PATH=") {
		return false
	}
	// Go spreads only a last argument, so a list in the middle takes an append.
	var slice string
	var single []string
	flush := func() {
		if slice == "" {
			slice = "[]string{" + strings.Join(single, ", ") + "}"
		} else if len(single) > 0 {
			slice = "append(" + slice + ", " + strings.Join(single, ", ") + ")"
		}
		single = nil
	}
	for _, a := range arguments[1:] {
		code := g.argument(p, a)
		if !a.many && !a.optional {
			single = append(single, code)
			continue
		}
		flush()
		slice = "append(" + slice + ", " + code + "...)"
	}
	spelled := strings.Join(single, ", ")
	if slice != "" {
		flush()
		spelled = slice + "..."
	}
	p.replace(p.call, outline.Span{Start: words[0].Start, End: p.line.End}, g.argument(p, arguments[0])+", "+spelled)
	return true
}

func (g golang) argument(p *plan, a argument) string {
	first := a.parts[0].node
	if a.many {
		if a.guard != "" {
			g.returnOnDash(p, first, first.Source(), true)
		}
		return first.Source()
	}
	var terms []string
	for _, part := range a.parts {
		if part.isValue() {
			terms = append(terms, g.text(p, part.node, part.slot))
		} else {
			terms = append(terms, strconv.Quote(part.node.Text))
		}
	}
	code := strings.Join(terms, "+")
	if a.guard == refuseOption {
		g.returnOnDash(p, first, terms[0], false)
	} else {
		code = p.nest(p.call, code, a.guard)
	}
	if a.optional {
		return p.nest(p.call, code, unlessEmpty)
	}
	return code
}

// text spells a value as a string.
func (golang) text(p *plan, n, slot *outline.Node) string {
	switch {
	case slot == nil || slot.Text == "" || typeOf(n) == textType && listed("s v q", slot.Text):
		return n.Source()
	case slot.Text == "v" || slot.Text == "d":
		return p.module(n, "fmt") + ".Sprint(" + n.Source() + ")"
	}
	return p.module(n, "fmt") + `.Sprintf("%` + strings.Replace(slot.Text, outline.AsLiteral, "s", 1) + `", ` + n.Source() + ")"
}

func (g golang) wrap(p *plan, w wrapping) string {
	code := g.text(p, w.node, w.slot)
	if w.helpers[0] == refuseOption {
		g.returnOnDash(p, w.node, code, w.many)
		w.helpers = w.helpers[1:]
	}
	switch {
	case !w.many || len(w.helpers) == 0:
		return p.nest(w.node, code, w.helpers...)
	case w.helpers[0] != quoteForShell:
		p.fail(errors.New("each element of a list would need escaping for the quotes around it"))
	}
	return p.nest(w.node, code, quoteEachForShell)
}

// repeatable reports whether an expression gives the same, with no effect, if it is also evaluated just before a statement.
func repeatable(n *outline.Node, statement outline.Span) bool {
	all := func(nodes ...*outline.Node) bool {
		return !slices.ContainsFunc(nodes, func(part *outline.Node) bool { return !repeatable(part, statement) })
	}
	switch n.Kind {
	case outline.Literal, outline.Scalar:
		return true
	case outline.Name:
		return n.Variable() == nil || n.Variable().At < statement.Start
	case outline.Member:
		return all(n.Of)
	case outline.Call:
		return (n.Of.Text == "string" || strings.HasPrefix(n.Of.Text, "Get") || strings.HasPrefix(n.Of.Origin(), "strings.") || listed(pathFunctions, n.Of.Origin())) &&
			all(n.Of) && all(n.Parts...)
	}
	return (n.Kind == outline.Index || n.Type != "" || strings.HasPrefix(n.Source(), "*")) && all(n.Parts...)
}

// goString matches a string literal.
var goString = lazily("\"(\\\\.|[^\"])*\"|`[^`]*`")

// conditional matches what may keep the rest of a statement from being evaluated, or change what it gives.
var conditional = lazily(`else if|&&|\|\||^(if|for|switch)\b.*;`)

// returnOnDash puts a check before the statement that uses a value, since Go has no exception to throw.
func (golang) returnOnDash(p *plan, n *outline.Node, code string, many bool) {
	fn, d := n.File.FuncAt(n.Start), p.documentOf(n)
	var statement outline.Span
	for _, s := range n.File.Statements {
		if s.Holds(n.Span) && (statement.Len() == 0 || s.Len() < statement.Len()) {
			statement = s
		}
	}
	start := d.lineStart(statement.Start)
	if fn == nil || !fn.Holds(statement) || len(fn.ResultTypes) == 0 || fn.ResultTypes[len(fn.ResultTypes)-1] != "error" {
		p.fail(fmt.Errorf("%s must be refused if it begins with a dash, and its function returns no error", quoteCode(n)))
		return
	}
	if !repeatable(n, statement) || strings.TrimSpace(d.Text[start:statement.Start]) != "" ||
		conditional().MatchString(goString().ReplaceAllString(d.Text[statement.Start:n.Start], "")) {
		p.fail(fmt.Errorf("%s must be refused if it begins with a dash, and there is no place for the check", quoteCode(n)))
		return
	}
	var results []string
	for _, result := range fn.ResultTypes[:len(fn.ResultTypes)-1] {
		results = append(results, zeroOf(result))
	}
	message := strconv.Quote(cmp.Or(nameOf(n), "an argument") + " must not begin with a dash")
	if taken := n.File.Lookup("errors", n.Start); taken != nil && taken.Origin != "errors" {
		results = append(results, p.module(n, "fmt")+".Errorf("+strings.ReplaceAll(message, "%", "%%")+")")
	} else {
		results = append(results, p.module(n, "errors")+".New("+message+")")
	}
	check := func(code string) []string {
		return []string{fmt.Sprintf(`if %s.HasPrefix(%s, "-") {`, p.module(n, "strings"), code), "\treturn " + strings.Join(results, ", "), "}"}
	}
	lines := check(code)
	if many {
		each := check("item")
		lines = []string{"for _, item := range " + code + " {", "\t" + each[0], "\t" + each[1], "\t" + each[2], "}"}
	}
	indent := d.indentAt(start)
	p.replace(n, outline.Span{Start: start, End: start}, indent+strings.Join(lines, d.lineBreak()+indent)+d.lineBreak())
}

func zeroOf(goType string) string {
	switch {
	case goType == "string":
		return `""`
	case goType == "bool":
		return "false"
	case namedType(goType) == numberType:
		return "0"
	case listed("any error interface{}", goType) || slices.ContainsFunc([]string{"*", "[]", "map[", "func(", "chan "}, func(prefix string) bool { return strings.HasPrefix(goType, prefix) }):
		return "nil"
	}
	return "*new(" + goType + ")"
}

func (golang) literal(_ *outline.File, text string) string { return strconv.Quote(text) }

// Go names its shell, so these are for POSIX alone. In them, ´ stands for a backtick.
var goBodies = map[helper]helperCode{
	quoteForShell: {modules: "regexp strings", text: `(text string) string {
	if plain := regexp.MustCompile(´[^\w@+=:,./~-]´).ReplaceAllString(text, ""); plain == text && text != "" {
		return plain
	}
	return "'" + strings.ReplaceAll(text, "'", ´'\''´) + "'"`},
	quoteUnlessEmpty: {calls: []helper{quoteForShell}, text: `(text string) string {
	if text == "" {
		return ""
	}
	return quoteForShell(text)`},
	quoteEachForShell: {calls: []helper{quoteForShell}, text: `(values []string) (words []string) {
	for _, value := range values {
		words = append(words, quoteForShell(value))
	}
	return words`},
	doubleQuote: {calls: []helper{escapeInDoubleQuotes}, text: `(text string) string {
	return ´"´ + escapeInDoubleQuotes(text) + ´"´`},
	escapeInDoubleQuotes: {modules: "regexp", text: `(text string) string {
	return regexp.MustCompile("[\"$´\\\\]").ReplaceAllString(text, ´\$0´)`},
	escapeInSingleQuotes: {modules: "strings", text: `(text string) string {
	return strings.ReplaceAll(text, "'", ´'\''´)`},
	asPath: {modules: "strings", text: `(text string) string {
	if strings.HasPrefix(text, "-") {
		return "./" + text
	}
	return text`},
	unlessEmpty: {text: `(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}`},
}

var goHelpers = func() map[helper]helperCode {
	all := map[helper]helperCode{}
	for h, code := range goBodies {
		code.name = string(h)
		code.text = fmt.Sprintf("// %s gives %s.\nfunc %[1]s%[3]s\n}\n", h, purposes[h], strings.ReplaceAll(code.text, "´", "`"))
		all[h] = code
	}
	return all
}()

func (golang) helpers(*outline.File) map[helper]helperCode { return goHelpers }

// hasBuildConstraint reports whether a Go file is left out of some builds.
func hasBuildConstraint(d *document) bool {
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(d.Text)), nil
	}}
	matches, _ := nowhere.MatchFile(filepath.Split(d.path)) // it was read and parsed
	return !matches || strings.Contains(d.Text, "//go:build ") || strings.HasSuffix(d.path, "_test.go")
}

func (golang) define(d *document, definitions []string) edit {
	return d.appendCode(strings.Join(definitions, "\n"))
}

// importModules keeps the order that gofmt wants.
func (golang) importModules(d *document, modules []string, removed map[*outline.Group][]outline.Span) (edits []edit) {
	block := slices.IndexFunc(d.outline.Groups, func(g *outline.Group) bool {
		return len(g.Items) > len(removed[g]) && d.lineStart(g.Items[0].Start) > g.Start && d.lineEnd(g.Items[len(g.Items)-1].End) < g.End
	})
	for _, module := range modules {
		quoted := strconv.Quote(module)
		if block < 0 {
			edits = append(edits, d.insert(afterHead(d), "import "+quoted+d.lineBreak()))
			continue
		}
		items := d.outline.Groups[block].Items
		at := d.lineStart(items[0].Start)
		for _, item := range items {
			spec := d.Text[item.Start:item.End]
			if d.lineStart(item.Start) != at || spec[strings.IndexAny(spec, "\"`"):] > quoted {
				break
			}
			at = d.lineEnd(item.End) + len(d.lineBreak())
		}
		edits = append(edits, d.insert(at, "\t"+quoted+d.lineBreak()))
	}
	return edits
}

func (golang) probe(number int, many bool, before, between, after string) string {
	return fmt.Sprintf(`func %s%d(value any) any { for _, v := range %s {
shellguardExec.Command("sh", "-c", %s+v+%s+v+%s).Run() // probe %[2]d line
shellguardExec.Command("git", "log", v).Run() // probe %[2]d list
}; return value }
`, probeName, number, map[bool]string{true: "value", false: "[]any{value}"}[many], before, between, after)
}

func (golang) addProbes(d *document, definitions string) []edit {
	return []edit{d.insert(d.outline.Head, `; import shellguardExec "os/exec"`), d.appendCode(definitions)}
}
