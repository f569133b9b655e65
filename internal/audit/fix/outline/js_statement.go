package outline

import (
	"slices"
	"strings"
)

// jsReader reads a run of tokens. It checks nothing, and passes over what it doesn't know: esbuild
// gives no spans on TypeScript as it is written, and has already found the file sound.
type jsReader struct {
	*File
	tokens []token
	// end is where the last token that was taken ends.
	end int
	fn  *Func
	// scope is where a let lives, and block what runs unconditionally from here.
	scope, block Span
}

func readJavaScript(f *File) error {
	tokens, err := (&lexer{text: f.Text}).until(0)
	if err != nil {
		return err
	}
	countNames(f, tokens)
	(&jsReader{File: f, tokens: tokens, scope: f.whole(), block: f.whole()}).statements()
	return nil
}

// countNames counts by tokens, so that names in types count too. A declaration takes its own off again.
func countNames(f *File, tokens []token) {
	for i, t := range tokens {
		if t.kind == tName && (i == 0 || !tokens[i-1].is(".") && !tokens[i-1].is("?.")) {
			f.Uses[t.text]++
		}
		countNames(f, t.inner)
	}
}

func (r *jsReader) peek(ahead int) token {
	if ahead < len(r.tokens) {
		return r.tokens[ahead]
	}
	return token{Span: Span{r.end, r.end}}
}

func (r *jsReader) next() token {
	t := r.peek(0)
	r.tokens, r.end = r.tokens[min(1, len(r.tokens)):], t.End
	return t
}

func (r *jsReader) accept(text string) bool {
	found := r.peek(0).is(text)
	if found {
		r.next()
	}
	return found
}

func (r *jsReader) inside(group token) *jsReader {
	inner := *r
	inner.tokens, inner.end = group.inner, group.Start+1
	return &inner
}

func (r *jsReader) bind(name token, v Variable) *Variable {
	r.Uses[name.text]--
	v.Name, v.At = name.text, name.Start
	return r.declare(v)
}

func (r *jsReader) statements() {
	for len(r.tokens) > 0 {
		r.statement()
	}
}

// conditionally reads code that may not run, and makes it the block of the writes that stand directly in it.
func (r *jsReader) conditionally(read func()) Span {
	outer, first, start := r.block, len(r.writes), r.peek(0).Start
	open := Span{start, -1}
	r.block = open
	read()
	r.block = outer
	for i := first; i < len(r.writes); i++ {
		if r.writes[i].Block == open {
			r.writes[i].Block.End = r.end
		}
	}
	return Span{start, r.end}
}

func (r *jsReader) statement() {
	t, second := r.peek(0), r.peek(1)
	switch {
	case t.is("{"):
		inner := r.inside(r.next())
		inner.scope = t.Span
		inner.statements()
	case t.kind != tName:
		r.expressionStatement()
	case t.text == "import" && !second.is("(") && !second.is("."):
		r.importStatement()
	case t.text == "export" && listed("const let var", second.text):
		r.next()
		r.declaration(true)
	case listed("const let var", t.text) && !second.is("enum"):
		r.declaration(false)
	case listed("if while for with switch catch", t.text) && (second.is("(") || second.is("await")):
		r.control()
	case listed("else do try finally catch", t.text):
		r.next()
		r.conditionally(r.statement)
	case t.text == "case" || t.text == "default" && second.is(":"):
		r.clause()
	case t.text == "return":
		if r.next(); len(r.tokens) > 0 && !second.onNewLine && !second.is(";") {
			if result := r.expression(); r.fn != nil {
				r.fn.Results = append(r.fn.Results, result)
			}
		}
	case t.text == "type" && second.kind == tName && !second.onNewLine:
		for len(r.tokens) > 0 && !r.next().is("=") {
			r.skipTypeArguments()
		}
		r.skipType()
	case listed("interface enum", t.text) && second.kind == tName:
		for len(r.tokens) > 0 && !r.next().is("{") {
			r.skipTypeArguments()
		}
	case listed("export default throw", t.text):
		r.next()
	case t.text == "function" || t.text == "async" && second.is("function"):
		r.function(true)
	default:
		r.expressionStatement()
	}
	r.accept(";")
}

func (r *jsReader) expressionStatement() {
	if n := r.expression(); n.Kind == Call {
		n.Discarded = true
	}
}

func (r *jsReader) control() {
	keyword := r.next()
	r.accept("await")
	header := r.next()
	inner := r.inside(header)
	if keyword.is("for") || keyword.is("catch") {
		// A body without braces is taken to reach to the end of the scope.
		if inner.scope.Start = header.Start; r.peek(0).is("{") {
			inner.scope.End = r.peek(0).End
		}
	}
	if keyword.is("catch") {
		inner.pattern(Variable{Scope: inner.scope})
	}
	inner.statements()
	body := r.peek(0)
	then := r.conditionally(r.statement)
	if keyword.is("if") {
		leaves := func(t token) bool { return t.is("return") || t.is("throw") }
		r.Tests = append(r.Tests, Test{Span{header.Start + 1, header.End - 1}, then, leaves(body) || slices.ContainsFunc(body.inner, leaves)})
	}
}

func (r *jsReader) clause() {
	if r.next().is("case") {
		r.expression()
	}
	r.accept(":")
	r.conditionally(func() {
		for len(r.tokens) > 0 && !r.peek(0).is("case") && !r.peek(0).is("default") {
			r.statement()
		}
	})
}

func moduleName(specifier string) string { return strings.TrimPrefix(specifier, "node:") }

func (r *jsReader) importStatement() {
	group := &Group{Span: r.next().Span}
	var clause []token
	for len(r.tokens) > 0 && r.peek(0).kind != tString && !r.peek(0).is("=") {
		clause = append(clause, r.next())
	}
	if r.peek(0).is("=") { // TypeScript's import x = require("y")
		return
	}
	group.Module = moduleName(r.next().text)
	r.accept(";")
	group.End, r.Head = r.end, r.end
	if len(clause) > 0 && clause[0].is("type") {
		return
	}
	for _, t := range clause {
		switch {
		case t.is("{"):
			r.Groups = append(r.Groups, group)
			r.bindMembers(t, group, r.whole())
		case t.kind == tName && !listed("as from", t.text):
			group.Fixed = true
			r.bind(t, Variable{Scope: r.whole(), Origin: group.Module})
		}
	}
}

// bindMembers declares the names of {a, b as c} or {a, b: c}, which come from the group's module.
func (r *jsReader) bindMembers(braces token, group *Group, scope Span) {
	for _, item := range splitAtCommas(braces.inner) {
		first, last := item[0], item[len(item)-1]
		span := Span{first.Start, last.End}
		if group.Items = append(group.Items, span); last.kind != tName {
			continue
		}
		if len(item) > 1 {
			r.Uses[first.text]--
		}
		r.bind(last, Variable{Scope: scope, Origin: group.Module + "." + first.text, Item: span, Group: group})
	}
}

func splitAtCommas(tokens []token) (items [][]token) {
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t token) bool { return t.is(",") })
		if end < 0 {
			return append(items, tokens)
		}
		if end > 0 {
			items = append(items, tokens[:end])
		}
		tokens = tokens[end+1:]
	}
	return items
}

// required returns the module that a declarator's "= require(...)" or "= await import(...)" loads.
func (r *jsReader) required() string {
	at := 2
	if r.peek(at).is("await") {
		at++
	}
	loader, args := r.peek(at), r.peek(at+1)
	if !r.peek(1).is("=") || !loader.is("require") && !loader.is("import") || len(args.inner) != 1 || args.inner[0].kind != tString || r.peek(at+2).is(".") {
		return ""
	}
	return moduleName(args.inner[0].text)
}

func (r *jsReader) declaration(exported bool) {
	keyword := r.next()
	scope := r.scope
	if keyword.is("var") {
		if scope = r.whole(); r.fn != nil {
			scope = r.fn.Span
		}
	}
	group := &Group{Span: keyword.Span}
	for first := true; first || r.accept(","); first = false {
		group.Fixed = !first || exported
		target, module := r.peek(0), r.required()
		var v *Variable
		if module != "" && target.is("{") && first {
			group.Module, r.Groups = module, append(r.Groups, group)
			r.bindMembers(r.next(), group, scope)
		} else {
			v = r.pattern(Variable{Scope: scope, Origin: module})
			v.Type = r.annotation()
		}
		if !r.accept("=") {
			continue
		}
		value := r.expression()
		if v == nil {
			continue
		}
		w := Write{Set, Span{target.Start, r.end}, value, r.block}
		if v.Name == "" {
			v.Writes = []Write{w}
			continue
		}
		r.write(v.Name, w)
		if value.Kind == Function && value.Func.Name == "" {
			value.Func.Name = v.Name
		}
		if value.Kind == Member && value.Of.Kind == Call && value.Of.Of.Path() == "require" && len(value.Of.Parts) == 1 {
			v.Origin = moduleName(value.Of.Parts[0].Text) + "." + value.Text
		}
		if first {
			v.Group, v.Item = group, Span{target.Start, r.end}
			group.Items = []Span{v.Item}
		}
	}
	r.accept(";")
	group.End = r.end
}

// pattern declares the names of a binding. It returns the variable of a plain name, or one that
// stands for all that is unpacked.
func (r *jsReader) pattern(like Variable) *Variable {
	t := r.next()
	if t.kind == tName {
		return r.bind(t, like)
	}
	for _, item := range splitAtCommas(t.inner) {
		inner, part := r.inside(token{inner: item}), Variable{Scope: like.Scope}
		if !inner.accept("...") && t.is("{") && item[0].kind != tGroup {
			part.Key, part.Whole = item[0].text, &like
		}
		if inner.peek(1).is(":") {
			inner.tokens = inner.tokens[2:]
		}
		if v := inner.pattern(part); inner.accept("=") {
			v.Default = inner.expression()
		}
	}
	return &like
}

// annotation passes over ": Type", and returns the type. An optional one ends in "| undefined".
func (r *jsReader) annotation() string {
	optional := r.accept("?")
	if r.accept("!"); !r.accept(":") {
		return ""
	}
	start := r.peek(0).Start
	r.skipType()
	if optional {
		return r.Text[start:max(start, r.end)] + " | undefined"
	}
	return r.Text[start:max(start, r.end)]
}

func (r *jsReader) skipType() {
	for {
		for listed("| & typeof keyof readonly new asserts infer unique -", r.peek(0).text) && r.peek(0).kind != tString {
			r.next()
		}
		r.skipTypeArguments()
		if r.next().is("(") && r.accept("=>") {
			continue
		}
		for more := true; more; {
			more = r.skipTypeArguments() || !r.peek(0).onNewLine && r.accept("[") || r.accept(".") && r.next().kind == tName
		}
		switch {
		case r.accept("extends"):
			if r.skipType(); r.accept("?") {
				r.skipType()
				r.accept(":")
				continue
			}
			return
		case !r.accept("|") && !r.accept("&") && !r.accept("is"):
			return
		}
	}
}

// typeArguments returns the number of tokens in the <...> that comes next, or 0.
func (r *jsReader) typeArguments() int {
	depth := 0
	for i, t := range r.tokens {
		switch {
		case t.is("<"):
			depth++
		case depth == 0 || t.kind == tPunct && !listed("> , . | & => = ? : -", t.text):
			return 0
		case t.is(">"):
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func (r *jsReader) skipTypeArguments() bool {
	count := r.typeArguments()
	for range count {
		r.next()
	}
	return count > 0
}
