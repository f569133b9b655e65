package builtin

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// pattern is what a regular expression says of the strings that it does and doesn't match.
type pattern struct {
	source string
	global bool
	// matched and unmatched are the limits of a string in which a search succeeds, and fails.
	matched, unmatched domain.Constraint
	// alphabet is all that a match can hold; lone the characters that are a match by themselves.
	alphabet, lone charset.Set
	// groups holds the alphabet of each capture by number, and names their names.
	groups []charset.Set
	names  []string
	// stripsDashes is set where a match takes all the dashes that a string begins with.
	stripsDashes bool
	// exact is set where source means what the original did, with no lookaround left out.
	exact  bool
	regexp *regexp.Regexp
}

// patternOf gives the pattern that v is, or nil. Anchors is "", "^" or "^$", which the caller adds.
func (m *Machine) patternOf(v domain.Value, anchors string) *pattern {
	c, ok := domain.Filter(v, domain.NotNull).(*domain.Const)
	if !ok {
		// A constant that some other function might replace is still the one that is meant.
		if c, ok = domain.First[*domain.Const](v); !ok || c.Kind != ir.Regexp || len(domain.Alts(v)) > 2 {
			return nil
		}
	}
	flags, source := "", c.Text
	if c.Kind == ir.Regexp {
		flags, source, _ = strings.Cut(c.Text, "/")
	} else if c.Kind != ir.String {
		return nil
	}
	if anchors != "" {
		source = `\A(?:` + source + ")"
	}
	if anchors == "^$" {
		source += `\z`
	}
	return m.pattern(flags + "/" + source)
}

// maxPatternSize caps a regular expression that is looked into.
const maxPatternSize = 4096

// pattern analyses flags, a slash and a regular expression.
func (m *Machine) pattern(text string) *pattern {
	if p := m.patterns[text]; p != nil {
		return p
	}
	flags, source, _ := strings.Cut(text, "/")
	p := &pattern{global: strings.Contains(flags, "g"), matched: domain.Unconstrained, unmatched: domain.Unconstrained, alphabet: charset.All}
	m.patterns[text] = p
	if len(source) > maxPatternSize {
		return p
	}
	source, lookarounds := translate(source)
	for _, flag := range "ims" {
		if strings.ContainsRune(flags, flag) {
			source = "(?" + string(flag) + ")" + source
		}
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil || strings.Contains(flags, "x") {
		return p
	}
	p.source, p.exact, p.alphabet = source, len(lookarounds) == 0, alphabetOf(tree)
	p.names, p.groups = tree.CapNames(), make([]charset.Set, tree.MaxCap()+1)
	p.groups[0] = p.alphabet
	noteGroups(tree, p.groups)
	if anchored(tree, syntax.OpBeginText) {
		whole := anchored(tree, syntax.OpEndText)
		if whole {
			p.matched.Chars = p.alphabet
		}
		p.matched.NoDash = !firstChars(tree).Has('-') && (whole || !nullable(tree))
		for _, look := range lookarounds {
			p.matched.NoDash = p.matched.NoDash || refusesDash.MatchString(look)
		}
	}
	if p.exact {
		p.lone = loneChars(tree, false)
		p.unmatched = domain.Constraint{Chars: charset.All.Without(p.lone), NoDash: loneChars(tree, true).Has('-')}
		p.stripsDashes = p.unmatched.NoDash && p.compiled() != nil && p.compiled().FindString("---") == "---"
	}
	return p
}

// compiled gives the pattern in a form that runs, or nil.
func (p *pattern) compiled() *regexp.Regexp {
	if p.regexp == nil && p.exact {
		p.regexp, _ = regexp.Compile(p.source)
	}
	return p.regexp
}

var (
	refusesDash   = regexp.MustCompile(`^\(\?!(\\s\*)?(\\?-|\[[^^\]]*-\]|\[\\?-[^\]]*\])(\||\)$)`)
	unicodeEscape = regexp.MustCompile(`^\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]+)\})`)
	longRepeat    = regexp.MustCompile(`^\{(\d+),\d{3,}\}`)
	lookaround    = regexp.MustCompile(`^\(\?<?[=!]`)
)

// translate rewrites JavaScript's and Python's syntax as RE2's. Lookarounds, which only
// refuse strings, are left out; those at the very start are listed as written, others as "".
func translate(source string) (string, []string) {
	var out strings.Builder
	var lookarounds []string
	inClass := false
	for i := 0; i < len(source); i++ {
		rest := source[i:]
		switch c := source[i]; {
		case c == '\\' && len(rest) > 1:
			if u := unicodeEscape.FindStringSubmatch(rest); u != nil {
				out.WriteString(`\x{` + u[1] + u[2] + "}")
				i += len(u[0]) - 1
				continue
			}
			out.WriteString(strings.Replace(rest[:2], `\Z`, `\z`, 1))
			i++
		case inClass:
			inClass = c != ']'
			out.WriteString(strings.Replace(rest[:1], "[", `\[`, 1))
		case strings.HasPrefix(rest, "[^]") && !strings.Contains(rest[3:], "]"):
			out.WriteString(`[\s\S]`)
			i += 2
		case c == '(' && lookaround.MatchString(rest):
			end, look := groupEnd(rest), ""
			if strings.Trim(out.String(), `\A(?:^`) == "" {
				look = rest[:end]
			}
			lookarounds = append(lookarounds, look)
			i += end - 1
		case c == '{' && longRepeat.MatchString(rest):
			repeat := longRepeat.FindStringSubmatch(rest)
			out.WriteString("{" + repeat[1] + ",}")
			i += len(repeat[0]) - 1
		default:
			inClass = c == '['
			out.WriteByte(c)
		}
	}
	return out.String(), lookarounds
}

// groupEnd gives the length of the group that source begins with.
func groupEnd(source string) int {
	depth, inClass := 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(source)
}

// anchored reports whether every match begins, or ends, with the anchor.
func anchored(re *syntax.Regexp, anchor syntax.Op) bool {
	switch re.Op {
	case syntax.OpCapture:
		return anchored(re.Sub[0], anchor)
	case syntax.OpConcat:
		if anchor == syntax.OpBeginText {
			return anchored(re.Sub[0], anchor)
		}
		return anchored(re.Sub[len(re.Sub)-1], anchor)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			if !anchored(sub, anchor) {
				return false
			}
		}
		return true
	default:
		return re.Op == anchor
	}
}

func alphabetOf(re *syntax.Regexp) (set charset.Set) {
	switch re.Op {
	case syntax.OpLiteral:
		set = charset.Of(string(re.Rune))
		if re.Flags&syntax.FoldCase != 0 {
			set = set.Union(charset.Of(strings.ToLower(string(re.Rune)) + strings.ToUpper(string(re.Rune))))
		}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			set = set.Union(charset.Range(re.Rune[i], re.Rune[i+1]))
		}
	case syntax.OpAnyChar:
		set = charset.All
	case syntax.OpAnyCharNotNL:
		set = charset.All.Without(charset.Of("\n"))
	default:
		for _, sub := range re.Sub {
			set = set.Union(alphabetOf(sub))
		}
	}
	return set
}

func noteGroups(re *syntax.Regexp, groups []charset.Set) {
	if re.Op == syntax.OpCapture {
		groups[re.Cap] = alphabetOf(re)
	}
	for _, sub := range re.Sub {
		noteGroups(sub, groups)
	}
}

func nullable(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return re.Min == 0 || nullable(re.Sub[0])
	default:
		for _, sub := range re.Sub {
			if nullable(sub) == (re.Op == syntax.OpAlternate) {
				return re.Op == syntax.OpAlternate
			}
		}
		return re.Op != syntax.OpAlternate
	}
}

func firstChars(re *syntax.Regexp) (set charset.Set) {
	if re.Op == syntax.OpLiteral {
		return alphabetOf(&syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: re.Rune[:1]})
	}
	if len(re.Sub) == 0 {
		return alphabetOf(re)
	}
	for _, sub := range re.Sub {
		set = set.Union(firstChars(sub))
		if re.Op == syntax.OpConcat && !nullable(sub) {
			break
		}
	}
	return set
}

// loneChars gives the characters that match by themselves whatever is around them, or with
// atStart, whatever follows them at the start of a string.
func loneChars(re *syntax.Regexp, atStart bool) (set charset.Set) {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		if re.Op != syntax.OpLiteral || len(re.Rune) == 1 {
			set = alphabetOf(re)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpStar, syntax.OpQuest, syntax.OpRepeat, syntax.OpAlternate:
		for _, sub := range re.Sub {
			if re.Min <= 1 {
				set = set.Union(loneChars(sub, atStart))
			}
		}
	case syntax.OpConcat:
		var needed []*syntax.Regexp
		for _, sub := range re.Sub {
			optional := sub.Op == syntax.OpStar || sub.Op == syntax.OpQuest || sub.Op == syntax.OpRepeat && sub.Min == 0
			if !optional && (!atStart || sub.Op != syntax.OpBeginText && sub.Op != syntax.OpBeginLine) {
				needed = append(needed, sub)
			}
		}
		if len(needed) == 1 {
			set = loneChars(needed[0], atStart)
		}
	default:
	}
	return set
}

func (m *Machine) literalPattern(text string) *pattern {
	return m.pattern("/" + regexp.QuoteMeta(text))
}

// Matched gives what holds of a string that a regular expression matches.
func (m *Machine) Matched(expression domain.Value) domain.Constraint {
	if p := m.patternOf(expression, ""); p != nil {
		return p.matched
	}
	return domain.Unconstrained
}
