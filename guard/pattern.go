package guard

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
)

// A pattern matches whole arguments, and an option only where it spells the leading dash.
type pattern struct {
	whole *regexp.Regexp
	// option is whole, rewritten so that only a literal dash matches leadingDash.
	option *regexp.Regexp
}

// leadingDash stands in for an argument's first "-". It is a surrogate, which no string decodes to.
const leadingDash rune = 0xD800

// compileWhole gives an expression that matches a text only as a whole.
func compileWhole(source string) (*regexp.Regexp, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if syntaxErr, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("pattern %s is not valid RE2: %s in %s", quote(source), syntaxErr.Code, quote(syntaxErr.Expr))
	}
	// Printing a tree takes milliseconds for a class such as [^/], but an unclosed \Q would swallow the anchor.
	if err == nil && strings.Contains(source, `\Q`) {
		source = tree.String()
	}
	whole, err := compileAnchored(source)
	if err != nil {
		return nil, fmt.Errorf("pattern %s is too complex", quote(source))
	}
	return whole, nil
}

func compilePattern(source string) (p pattern, err error) {
	if p.whole, err = compileWhole(source); err != nil {
		return pattern{}, err
	}
	tree, err := syntax.Parse(keepAlternativesApart(source), syntax.Perl)
	if err == nil {
		p.option, err = compileAnchored(markLiteralDashes(tree).String())
	}
	if err != nil {
		return pattern{}, fmt.Errorf("pattern %s is too complex", quote(source))
	}
	return p, nil
}

func compileAnchored(source string) (*regexp.Regexp, error) {
	return regexp.Compile(`\A(?:` + source + `)\z`)
}

func (p pattern) matches(arg string) bool {
	if !p.whole.MatchString(arg) {
		return false
	}
	return !strings.HasPrefix(arg, "-") || p.option.MatchReader(&optionReader{rest: strings.NewReader(arg[1:])})
}

// optionReader yields leadingDash and then the rest of an argument.
type optionReader struct {
	rest    *strings.Reader
	started bool
}

func (r *optionReader) ReadRune() (rune, int, error) {
	if !r.started {
		r.started = true
		return leadingDash, 1, nil
	}
	return r.rest.ReadRune()
}

// patternToken finds each "|", and skips the quoted text, escapes and classes in which one would be a character.
var patternToken = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|\z)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]|\|`)

// keepAlternativesApart ends each alternative with an empty group. The parser would otherwise merge "-|\+" into a class,
// and the dash would no longer be a literal.
func keepAlternativesApart(source string) string {
	return patternToken.ReplaceAllStringFunc(source, func(token string) string {
		if token == "|" {
			return "()|"
		}
		return token
	})
}

func markLiteralDashes(tree *syntax.Regexp) *syntax.Regexp {
	switch tree.Op {
	case syntax.OpLiteral:
		sequence := &syntax.Regexp{Op: syntax.OpConcat}
		for _, r := range tree.Rune {
			part := &syntax.Regexp{Op: syntax.OpLiteral, Flags: tree.Flags, Rune: []rune{r}}
			switch r {
			case '-':
				part = &syntax.Regexp{Op: syntax.OpCharClass, Rune: []rune{'-', '-', leadingDash, leadingDash}}
			case leadingDash:
				part = &syntax.Regexp{Op: syntax.OpNoMatch}
			}
			sequence.Sub = append(sequence.Sub, part)
		}
		return sequence
	case syntax.OpAnyChar:
		return classWithoutLeadingDash(0, unicode.MaxRune)
	case syntax.OpAnyCharNotNL:
		return classWithoutLeadingDash(0, '\n'-1, '\n'+1, unicode.MaxRune)
	case syntax.OpCharClass:
		return classWithoutLeadingDash(tree.Rune...)
	}
	for i, sub := range tree.Sub {
		tree.Sub[i] = markLiteralDashes(sub)
	}
	return tree
}

// classWithoutLeadingDash takes the bounds of ranges, in pairs.
func classWithoutLeadingDash(bounds ...rune) *syntax.Regexp {
	class := &syntax.Regexp{Op: syntax.OpCharClass}
	for i := 0; i < len(bounds); i += 2 {
		low, high := bounds[i], bounds[i+1]
		if low < leadingDash {
			class.Rune = append(class.Rune, low, min(high, leadingDash-1))
		}
		if high > leadingDash {
			class.Rune = append(class.Rune, max(low, leadingDash+1), high)
		}
	}
	return class
}
