package command

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
)

// File is one that the program has written input to.
type File struct {
	// Outline is that of its path.
	Outline string
	Content Text
	// Presumed is set where that has no constant name.
	Presumed bool
}

// Outline gives a path with one character for each stretch of input, and another for each of other unknown text.
func Outline(path Text) string {
	var outline []byte
	for _, part := range path {
		hole := byte(0)
		if part.Hole != nil && part.Hole.Input {
			hole = 1
		}
		if part.Hole == nil {
			outline = append(outline, part.Literal...)
		} else if len(outline) == 0 || outline[len(outline)-1] != hole {
			outline = append(outline, hole)
		}
	}
	return strings.TrimPrefix(string(outline), "./")
}

// Path names a file that is used.
type Path struct {
	Outline string
	// Vague is set for a program, and for what an option loads. Too many of those have no constant name to take them for such a file.
	Vague bool
}

// IsAt reports whether a path names f. Either may be relative to a folder of the other.
func (f File) IsAt(p Path) bool {
	if f.Presumed {
		return f.Outline == p.Outline && !p.Vague
	}
	return f.Outline == p.Outline || strings.HasSuffix(f.Outline, "/"+p.Outline) || strings.HasSuffix(p.Outline, "/"+f.Outline)
}

// runsFile judges what was written to the file that a use names, as a program, a script or one that an option loads.
func (j *judge) runsFile(use argv.Use) {
	file, path := j.file, Path{Outline(j.decode(use.Text)), use.Role != argv.Script}
	if j.paths = append(j.paths, path); file == nil || !file.IsAt(path) {
		return
	}
	// A script may name itself.
	j.file = nil
	start, interpreter := len(j.found), []string{use.Program}
	if use.Role == argv.Program {
		interpreter = interpreterOf(j.content)
	}
	switch {
	case use.Role == argv.Load:
		for _, s := range j.inputs(j.content) {
			j.report(Option, s, use.Program, use.Option, "as what "+use.Option+" loads")
		}
	case new(Memo).ReadsScript(Invocation{Argv: literalWords(interpreter)}):
		saw, first := j.sawScript, j.firstScript
		j.run(interpreter, j.content)
		j.sawScript, j.firstScript = saw, first
	default:
		j.code(interpreter[0], "", j.content)
	}
	for k := start; k < len(j.found); k++ {
		j.found[k].Reason += ", by way of a file"
	}
	j.file = file
}

// interpreterOf gives the words of a script's #! line. A shell runs one that has none.
func interpreterOf(script string) []string {
	line, _, _ := strings.Cut(script, "\n")
	if line, ok := strings.CutPrefix(line, "#!"); ok && !argv.HasMark(line) && strings.TrimSpace(line) != "" {
		return strings.Fields(line)
	}
	return []string{"sh"}
}

func literalWords(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i].Text = Text{{Literal: text}}
	}
	return words
}
