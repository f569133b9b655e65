package fix

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

const (
	// needShell lists what only a shell has, or has in a form of its own, and the programs that Windows
	// installs as batch files, which start only through one.
	needShell = "cd export source . : set unset alias call start type dir eval exec exit echo printf test kill pwd read wait " +
		"time command ulimit umask trap copy del move cls " +
		"npm npx yarn pnpm pnpx tsc tsx eslint prettier jest vitest code az gcloud gsutil bq mvn gradle conda flutter composer " +
		"gem bundle firebase vercel netlify wrangler railway ng expo"
	// needOperands lists programs that fail or hang where an operand is left out.
	needOperands = "cat wc head tail cp mv rm rmdir mkdir touch stat file chmod chown ln ping traceroute curl wget unzip"
)

// argument is one element of a new list of arguments.
type argument struct {
	// parts holds literals and values. A value's node is without its former quoting.
	parts variant
	// guard, if set, is a helper that the whole argument goes through.
	guard helper
	// many marks a list of them, and optional one that is left out when it is empty, as a shell leaves it out.
	many, optional bool
}

func literalArgument(file *outline.File, text string) argument {
	return argument{parts: variant{{node: &outline.Node{Kind: outline.Literal, File: file, Text: text}}}}
}

// shellsNotFound matches code that counts on how a shell reports a missing program.
const shellsNotFound = `[=e] *127\b[^.]|(?i:command not found|is not recognized)`

// setsOwnPath reports whether an environment may lack PATH. A shell then searches more folders than a library does.
func setsOwnPath(env *outline.Node) bool {
	return env != nil && !inheritsPath().MatchString(definition(env.Of).Source())
}

var inheritsPath = lazily(`\bPATH\b|process\.env\b[^.[]|process\.env$|\benviron\b`)

var lineComment = lazily(`\s(//|#|/\*).*\n`)

// dropShell plans a list of arguments in place of a line that is a plain command, written at the call.
// It returns nil for any other.
func (s *site) dropShell() *plan {
	if s.line == nil || len(s.variants) != 1 || !s.has(command.Shell) && !s.undecided {
		return nil
	}
	declaration, written := s.ownDeclaration(), s.line
	if declaration.Len() > 0 {
		written = definition(s.line)
	}
	atCall := func(n *outline.Node) bool {
		return n.File == s.call.File && (n.Len() == 0 || s.call.Holds(n.Span) || declaration.Holds(n.Span))
	}
	if written.Kind != outline.Concat && written.Len() > 0 || !atCall(written) || lineComment().MatchString(written.Source()) {
		return nil
	}
	if slices.ContainsFunc(s.variants[0], func(p piece) bool { return !atCall(p.node) }) {
		return nil
	}
	for n := range s.built {
		if !atCall(n) || n != s.line && (n.Kind == outline.Name || n.Kind == outline.Filter || n.Kind == outline.Call) {
			return nil
		}
	}
	words := s.plainWords()
	if len(words) < 2 || len(words[0]) != 1 || s.constant(words[0][0].node) == "" {
		return nil
	}
	// A project's own script may have no #! line.
	named := s.constant(words[0][0].node)
	program := programName(named)
	if listed(needShell, program) || listed(".sh .cmd .bat", path.Ext(program)) || strings.Contains(named, "/") && !path.IsAbs(named) ||
		len(s.call.File.Search(shellsNotFound)) > 0 {
		return nil
	}
	var list variant
	for _, word := range words {
		list = append(append(list, piece{}), word...)
	}
	p := &plan{site: s, summary: "Pass the arguments as a list, with no shell"}
	options, err := s.judge([]variant{list}, false)
	p.fail(err)
	stops := s.stopOptions(words, options)
	var arguments []argument
	for _, word := range words {
		var a argument
		for _, part := range word {
			v := s.valueOf(part.node)
			if v == nil {
				a.parts = append(a.parts, part)
				continue
			}
			core, inQuotes := p.core(v)
			if !inQuotes && !v.isInput() && !s.isOneWord(v) || v.many && (len(word) > 1 || inQuotes) || v.loose && !v.many && typeOf(core) == anyType {
				return nil
			}
			if !inQuotes && v.leads && s.intentOf(v).mentionsHome() { // only a shell expands it
				return nil
			}
			a.many = v.many
			a.optional = len(word) == 1 && !inQuotes && !v.many && s.constant(core) == "" && !isNumberVerb(v.slot) &&
				!listed(needOperands, program) && s.mayVanish(v, core, slices.Contains(options, v))
			switch stop, isOption := stops[v]; {
			case stop.Before != "":
				arguments = append(arguments, literalArgument(s.call.File, stop.Before))
				if a.optional = a.optional && endsOptions(stop); endsOptions(stop) {
					delete(stops, v) // a format may use it again
				}
			case isOption:
				a.guard = guardFor(stop)
			}
			part.node = core
			a.parts = append(a.parts, part)
		}
		arguments = append(arguments, a)
	}
	if !dialectOf(s.call).dropShell(p, arguments) {
		return nil
	}
	if declaration.Len() > 0 {
		p.edits = append(p.edits, s.documentOf(s.call).removeLines(declaration))
	}
	return p
}

// nothingBetween matches what may stand between a statement and a call, with no effect before that call.
var nothingBetween = lazily(`^[ \t]*[\r\n]\s*(try\s*[{:]\s*)?([\w\s{},:]+=|return)?[ \t]*(await )?$`)

// ownDeclaration returns the statement that puts the line into a variable, if the call comes next and
// is its only use.
func (s *site) ownDeclaration() outline.Span {
	v, d := s.line.Variable(), s.documentOf(s.call)
	if v == nil || s.line.File != s.call.File || v.Owner != nil || len(v.Writes) != 1 || v.Writes[0].Op != outline.Set || v.Writes[0].Value.Kind != outline.Concat {
		return outline.Span{}
	}
	at := v.Writes[0].Span
	if v.Group != nil {
		at = v.Group.Span
	}
	mentions := regexp.MustCompile(`(?:^|[^\w.])`+regexp.QuoteMeta(v.Name)+`\b`).FindAllStringIndex(d.Text[at.Start:max(at.End, v.Scope.End)], 3)
	if len(mentions) != 2 || d.Language == source.JavaScript && (v.Group == nil || v.Group.Fixed) || v.Scope.Len() == len(d.Text) || v.At < at.Start ||
		at.End > s.call.Start || !nothingBetween().MatchString(d.Text[at.End:s.call.Start]) || strings.TrimSpace(d.Text[d.lineStart(at.Start):at.Start]) != "" ||
		!v.Writes[0].Block.Holds(s.call.Span) {
		return outline.Span{}
	}
	return at
}

// plainWords splits the line into the words that a shell would make, or gives none if it needs a shell.
func (s *site) plainWords() (words []variant) {
	var line command.Text
	pieces := map[*command.Hole]piece{}
	for _, p := range s.variants[0] {
		if !p.isValue() {
			line = append(line, command.Part{Literal: p.node.Text})
			continue
		}
		hole := holeOf(s.valueOf(p.node), false)
		line, pieces[hole] = append(line, command.Part{Hole: hole}), p
	}
	texts, _ := command.Words(line)
	for _, text := range texts {
		var word variant
		for _, part := range text {
			if part.Hole != nil {
				word = append(word, pieces[part.Hole])
			} else if part.Literal != "" {
				word = append(word, literalArgument(s.call.File, part.Literal).parts...)
			}
		}
		if len(word) == 0 {
			word = literalArgument(s.call.File, "").parts
		}
		words = append(words, word)
	}
	return words
}

// mayVanish reports whether a value outside quotes should make no word when it is empty, as it does now.
// An option's value must not: the option would take the next word, and every later one change its meaning.
func (s *site) mayVanish(v *value, core *outline.Node, isOperand bool) bool {
	return !neverEmpty(core) && (v.option == "" || isOperand || !v.taken && slices.Contains(s.intentOf(v).defaults, ""))
}

// isOneWord reports whether a value that holds no input is sure to be one word outside quotes.
func (s *site) isOneWord(v *value) bool {
	if s.constant(v.node) != "" || isNumberVerb(v.slot) || typeOf(v.node) == numberType {
		return true
	}
	if n := definition(v.node); n.Kind == outline.Call && (n.Of.Text == "Itoa" || listed(pathFunctions, n.Of.Origin())) {
		return true
	}
	return v.many || !v.leads
}
