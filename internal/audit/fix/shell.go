package fix

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

// quoting is how a shell reads the place where a value stands.
type quoting uint8

const (
	// unknownQuoting is a place for which no escaping is known to be right: a here-document, backticks, another shell.
	unknownQuoting quoting = iota
	unquoted
	doubleQuoted
	singleQuoted
	// noShell is an element of a list of arguments.
	noShell
)

// syntaxIn holds the characters that are more than data in each place.
var syntaxIn = map[quoting]string{unquoted: " \t\n\"'\\$`;&|<>()*?[~", doubleQuoted: "\"\\$`", singleQuoted: "'"}

// spot is where a value stands in one variant.
type spot struct {
	quoting quoting
	// leads is set where no literal text comes before it in its word, and whole where it is all of the word.
	leads, whole bool
	// option is the word before, if that is one.
	option string
	// soleArgumentOf is the program, if the value is all that follows it.
	soleArgumentOf string
	// misread is set where cmd.exe would disagree on whether it is inside double quotes.
	misread bool
}

// firstMark is the character that stands for a variant's first piece while the line is parsed.
const firstMark = 0xF0000

// spotsInLine parses a variant as a shell line. It gives a spot for each piece, or false if it doesn't parse.
func spotsInLine(v variant) ([]spot, bool) {
	var line strings.Builder
	inQuotes := make([]bool, len(v))
	for i, p := range v {
		if !p.isValue() {
			line.WriteString(p.node.Text)
			continue
		}
		inQuotes[i] = strings.Count(line.String(), `"`)%2 == 1
		line.WriteRune(rune(firstMark + i))
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line.String()), "")
	if err != nil {
		return nil, false
	}
	r := lineReader{spots: make([]spot, len(v)), options: map[*syntax.Word]string{}}
	syntax.Walk(file, r.visit)
	for i := range r.spots {
		s := &r.spots[i]
		s.misread = s.quoting != singleQuoted && inQuotes[i] != (s.quoting == doubleQuoted)
	}
	return r.spots, true
}

type lineReader struct {
	spots   []spot
	options map[*syntax.Word]string
}

func (r *lineReader) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.CallExpr:
		for i := 1; i < len(n.Args); i++ {
			r.options[n.Args[i]] = optionIn(n.Args[i-1].Lit())
		}
		if len(n.Args) == 2 {
			if word := []rune(n.Args[1].Lit()); len(word) == 1 && word[0] >= firstMark && int(word[0]-firstMark) < len(r.spots) {
				r.spots[word[0]-firstMark].soleArgumentOf = n.Args[0].Lit()
			}
		}
	case *syntax.CmdSubst:
		return !n.Backquotes
	case *syntax.Redirect:
		return n.Hdoc == nil
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ParamExp, *syntax.TestClause:
		return false
	case *syntax.Word:
		var text []rune
		r.parts(n.Parts, unquoted, &text)
		leads := true
		for _, c := range text {
			if i := int(c - firstMark); i >= 0 && i < len(r.spots) {
				r.spots[i].leads, r.spots[i].whole, r.spots[i].option = leads, len(text) == 1, r.options[n]
			} else {
				leads = false
			}
		}
	}
	return true
}

func optionIn(word string) string {
	if strings.HasPrefix(word, "-") && !listed("- -- --end-of-options", word) && !strings.Contains(word, "=") {
		return word
	}
	return ""
}

func (r *lineReader) parts(parts []syntax.WordPart, q quoting, text *[]rune) {
	add := func(literal string, q quoting) {
		for _, c := range literal {
			captured := q != singleQuoted && len(*text) > 0 && strings.ContainsRune(`\$`, (*text)[len(*text)-1])
			if i := int(c - firstMark); i >= 0 && i < len(r.spots) && !captured {
				r.spots[i].quoting = q
			}
			*text = append(*text, c)
		}
	}
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			add(p.Value, q)
		case *syntax.DblQuoted:
			r.parts(p.Parts, doubleQuoted, text)
		case *syntax.SglQuoted:
			if !p.Dollar {
				add(p.Value, singleQuoted)
			}
		default:
			*text = append(*text, '$') // what follows could lengthen a variable's name
		}
	}
}

// spotsInList gives a spot for each piece of a list of arguments.
func spotsInList(v variant) []spot {
	spots := make([]spot, len(v))
	word, before := "", ""
	for i, p := range v {
		switch {
		case p.node == nil:
			word, before = "", word
		case p.node.Kind == outline.Literal:
			word += p.node.Text
		default:
			whole := v[i-1].node == nil && (i+1 == len(v) || v[i+1].node == nil)
			spots[i] = spot{quoting: noShell, leads: word == "", whole: whole, option: optionIn(before)}
		}
	}
	return spots
}

// words splits a list's variant into its elements.
func (v variant) words() (words []variant) {
	for _, p := range v {
		if p.node == nil {
			words = append(words, nil)
		} else {
			words[len(words)-1] = append(words[len(words)-1], p)
		}
	}
	return words
}
