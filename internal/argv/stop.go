package argv

import (
	"slices"
	"strings"
)

// A Stop is a way to keep a word from being read as an option. It is zero where none is known to be right.
type Stop struct {
	// Before is a word to put just before it: "--", "--end-of-options" or "-e".
	Before string
	// Prefix is "./", to put in front of a path that begins with a dash.
	Prefix string
}

// StopAt returns the way to keep words[i] from being read as an option that leaves the meaning of
// all other words as it is.
func StopAt(words []Word, i int) Stop {
	var v vector
	for _, word := range words {
		v.words = append(v.words, v.encode(word))
	}
	return stopAt(v.words, i)
}

func stopAt(words []string, i int) Stop {
	uses := Read(words, "")
	at := slices.IndexFunc(uses, func(u Use) bool { return u.Role == Open && u.Word == i && u.operand > 0 })
	if at < 0 || slices.ContainsFunc(uses, func(u Use) bool { return u.Word == i && u.Role != Open && u.Role != Package && u.Role != Image }) {
		return Stop{}
	}
	p, later := uses[at].table, words[i+1:]
	if p.stop == "--end-of-options" { // "--" still parts revisions from paths
		if end := slices.Index(later, "--"); end >= 0 {
			later = later[:end]
		}
	}
	isOption := func(word string) bool { return len(word) > 1 && word[0] == '-' }
	switch {
	case p.stop == "./":
		if slices.ContainsFunc(words[:i], func(word string) bool { return isOption(word) && !listed("-H -L -P", word) }) {
			return Stop{}
		}
		return Stop{Prefix: "./"}
	case p.pattern != "" && uses[at].operand == 1 && !givesPattern(words[:i]) && !givesPattern(later) &&
		(p.stop == none || slices.ContainsFunc(later, isOption)):
		return Stop{Before: p.pattern}
	case p.stop == none || p.noEnd || p.guesses || slices.ContainsFunc(later, isOption):
		return Stop{}
	case p.stop != "":
		return Stop{Before: p.stop}
	case uses[at].operand > 1 || p.inherits:
		// After an operand, BSD's programs and git config take "--" for another. Some subcommands, as in
		// go test and kubectl run, hand what follows it to another program.
		return Stop{}
	}
	return Stop{Before: "--"}
}

// givesPattern reports whether an option may have given grep's pattern, so that its first operand is a file.
func givesPattern(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		if strings.HasPrefix(word, "--") {
			name, _, _ := strings.Cut(word, "=")
			return listed("--regexp --file --files", name)
		}
		return strings.HasPrefix(word, "-") && strings.ContainsAny(word, "ef")
	})
}
