package hook

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A write is what a line leaves in one file. Its path and its text may hold placeholders.
type write struct {
	path, text string
	// appended is true where the text follows what the file has now.
	appended bool
}

// writes holds a line's writes until its end, since a file may be put together by several commands.
type writes []*write

func (w *writes) find(path string) int {
	return slices.IndexFunc(*w, func(old *write) bool { return filepath.Clean(old.path) == filepath.Clean(path) })
}

// save notes one write.
func (l line) save(next write) error {
	i := l.writes.find(next.path)
	switch {
	case strings.HasPrefix(next.path, "/dev/") && !strings.HasPrefix(next.path, "/dev/shm/"):
	case i < 0:
		*l.writes = append(*l.writes, &next)
	case next.appended:
		(*l.writes)[i].text += next.text
	default: // what is replaced may have been run meanwhile
		old := *(*l.writes)[i]
		(*l.writes)[i] = &next
		return old.check(l.ctx, l.cwd)
	}
	return nil
}

// redirected notes what a statement prints into files.
func (l line) redirected(statement *syntax.Stmt, folder string, stdin value) error {
	for _, redirect := range statement.Redirs {
		path := pathOf(redirect.Word.Parts, folder)
		if !writesStdout(redirect) || redirect.Op == syntax.DplOut && descriptor.MatchString(path) {
			continue
		}
		appended := redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll
		if err := l.save(write{from(folder, path), outputOf(statement, stdin).text, appended}); err != nil {
			return err
		}
	}
	return nil
}

// fileCommand notes what a program writes, if it only passes on its input or a file that the line wrote.
func (l line) fileCommand(program string, args []string, folder string, stdin value) error {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	var targets []string
	content := write{text: stdin.text}
	switch program {
	case "tee", "sponge":
		targets = operands
		content.appended = slices.ContainsFunc(args, func(arg string) bool {
			return arg == "--append" || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "a")
		})
	case "dd":
		for _, arg := range args {
			if path, ok := strings.CutPrefix(arg, "of="); ok {
				targets = append(targets, path)
			}
		}
	case "cp", "mv", "install":
		if len(operands) < 2 {
			return nil
		}
		source := operands[len(operands)-2]
		if i := l.writes.find(from(folder, source)); i >= 0 {
			content.text = (*l.writes)[i].text
		} else if source != "/dev/stdin" {
			return nil
		}
		targets = operands[len(operands)-1:]
	}
	for _, target := range targets {
		if err := l.save(write{from(folder, target), content.text, content.appended}); err != nil {
			return err
		}
	}
	return nil
}

// check judges the write as the edit that it is.
func (w write) check(ctx context.Context, cwd string) error {
	if strings.TrimSpace(strings.ReplaceAll(w.text, placeholder, "")) == "" {
		return nil
	}
	paths, guessed := []string{w.path}, strings.Contains(w.text, placeholder)
	if name := filepath.Base(w.path); strings.HasSuffix(name, placeholder) { // it can be in any language
		paths, guessed = []string{from(cwd, name+".ts"), from(cwd, name+".py"), from(cwd, name+".go")}, true
	} else if strings.Contains(w.path, placeholder) {
		paths = []string{from(cwd, name)}
	}
	// What an expansion stands for may be a name, or whole lines.
	for _, text := range slices.Compact([]string{w.text, strings.ReplaceAll(w.text, placeholder, "")}) {
		for _, path := range paths {
			err := checkChange(ctx, cwd, path, func(before string) (string, error) {
				if w.appended {
					return before + text, nil
				}
				return text, nil
			})
			if _, unparsed := errors.AsType[invalid](err); err != nil && (!unparsed || !guessed) {
				return err
			}
		}
	}
	return nil
}
