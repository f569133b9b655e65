package sandbox

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The kernel follows this many "#!" lines; the same bound serves for env in between.
const maxInterpreterDepth = 5

// Program is an executable with all that it needs in order to start.
type Program struct {
	// Found is the absolute path that the name led to.
	Found string
	// Path is what runs: Found, unless that is a version manager's shim. Its links are kept, since Python finds its
	// virtual environment, and busybox its applet, by them.
	Path string

	// started are the program and its interpreters as they are named, and exec their real paths and their loader's.
	started, exec    []string
	read, searchPath []string
}

// FindProgram looks a name up on this process's PATH, or takes a path, and works out its interpreters, its dynamic
// loader and its runtime's libraries.
func FindProgram(name string) (Program, error) {
	found, err := lookPath(name)
	if err != nil {
		return Program{}, err
	}
	if needsShell(found) {
		return Program{}, fmt.Errorf("%q is run by a shell; name its interpreter instead", found)
	}
	p := Program{Found: found}
	if p.Path, err = behindShim(found); err != nil {
		return Program{}, err
	}
	if err := p.add(p.Path, 0); err != nil {
		return Program{}, err
	}
	if resolved := p.exec[0]; filepath.Base(resolved) == "git" {
		// git starts its own commands, such as the maintenance after a commit, through this copy of itself.
		p.exec = append(p.exec, within(filepath.Dir(filepath.Dir(resolved)), "lib/git-core/git", "libexec/git-core/git")...)
	}
	p.searchPath = append(p.searchPath, filepath.Dir(p.Path))
	return p, nil
}

func lookPath(name string) (string, error) {
	found, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%q is not on PATH", name)
	}
	if err != nil {
		cause := errors.Unwrap(err)
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			cause = pathErr.Err
		}
		return "", fmt.Errorf("%q is not a program: %w", name, cause)
	}
	// Reading the first line of a FIFO or a device could block.
	if info, err := os.Stat(found); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%q is not a program: not a regular file", name)
	}
	return filepath.Abs(found)
}

func (p *Program) add(path string, depth int) error {
	if depth > maxInterpreterDepth {
		return fmt.Errorf("%q: its interpreters nest more than %d deep", p.Found, maxInterpreterDepth)
	}
	resolved, err := RealPath(path)
	if err != nil {
		return err
	}
	p.started, p.exec = append(p.started, path), append(p.exec, resolved)
	p.read = append(p.read, runtimeFiles(path, resolved)...)

	words := shebang(resolved)
	if len(words) == 0 {
		if loader, err := lookPath(elfLoader(resolved)); err == nil {
			return appendReal(&p.exec, []string{loader})
		}
		return nil
	}
	if strings.HasSuffix(firstLines(resolved)[0], "\r") {
		return fmt.Errorf("%q has Windows line endings, which the kernel takes for part of its #! line", path)
	}
	if err := p.addInterpreter(words[0], depth); err != nil {
		return err
	}
	if name := startedByEnv(words); name != "" {
		return p.addInterpreter(name, depth)
	}
	if python := relaunchedPython(resolved); python != "" {
		return p.addInterpreter(python, depth)
	}
	return nil
}

func (p *Program) addInterpreter(name string, depth int) error {
	path, err := lookPath(name)
	if err == nil && !filepath.IsAbs(name) {
		if path, err = behindShim(path); err == nil {
			p.searchPath = append(p.searchPath, filepath.Dir(path))
		}
	}
	if err != nil {
		return fmt.Errorf("the interpreter of %q: %w", p.Found, err)
	}
	return p.add(path, depth+1)
}

func firstLines(path string) []string {
	file, err := os.Open(path)
	if err != nil {
		return []string{""}
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4096))
	return strings.Split(string(head), "\n")
}

func shebang(path string) []string {
	line, ok := strings.CutPrefix(firstLines(path)[0], "#!")
	if !ok {
		return nil
	}
	return strings.Fields(line)
}

// startedByEnv gives the program in "#!/usr/bin/env [-S] [NAME=VALUE] program".
func startedByEnv(shebang []string) string {
	if filepath.Base(shebang[0]) != "env" {
		return ""
	}
	for _, word := range shebang[1:] {
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

// relaunchedPython gives the interpreter of the launcher that pip and uv write where its path is too long for a "#!"
// line or holds a space: a shell script whose second line starts Python.
func relaunchedPython(script string) string {
	lines := firstLines(script)
	if len(lines) < 2 {
		return ""
	}
	rest, isLauncher := strings.CutPrefix(lines[1], "'''exec' ")
	quoted, _, _ := strings.Cut(rest, ` "$0"`)
	if python := strings.Trim(quoted, `"'`); isLauncher && filepath.IsAbs(python) {
		return python
	}
	return ""
}

// elfLoader gives the dynamic loader that an ELF file names, if any.
func elfLoader(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096))
			return string(bytes.TrimRight(name, "\x00"))
		}
	}
	return ""
}
