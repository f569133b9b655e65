package guard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A scope is where a call's [Path] parameters may lead.
type scope struct {
	allowed []string
	// cwd is empty for the private folder.
	cwd string
}

func (t *tool) scope(roots []string, cwd string) *scope {
	return &scope{slices.Concat(roots, t.Read, t.Write), cwd}
}

func (s *scope) check(path string) error {
	const longest = 4096
	if len(s.allowed) == 0 {
		return errors.New("must lie inside a root, and there is none; the operator can name one with --root")
	}
	if len(path) > longest {
		return fmt.Errorf("must be a path of at most %d bytes", longest)
	}
	full := path
	if !filepath.IsAbs(path) && s.cwd != "" {
		full = s.cwd + string(filepath.Separator) + path
	}
	// On Windows, `\x` and `C:x` are neither absolute nor relative to the working directory.
	anchored := filepath.IsAbs(full) && (filepath.IsAbs(path) || !os.IsPathSeparator(path[0]))
	// The kernel follows a link before the ".." behind it, while some programs cancel the two by their spelling.
	if !anchored || !s.holds(full) || strings.Contains(path, "..") && !s.holds(filepath.Clean(full)) {
		return fmt.Errorf("must lie inside %s once links are followed, and %s does not", sandbox.Printable(strings.Join(s.allowed, ", ")), quote(path))
	}
	return nil
}

func (s *scope) holds(path string) bool {
	resolved, ok := destination(path)
	return ok && sandbox.InsideAny(s.allowed, resolved)
}

// destination gives the real path of a file that may not exist yet. It fails where that can't be told: behind a broken
// link, or at a ".." after what is missing.
func destination(path string) (string, bool) {
	var missing []string
	for {
		if resolved, err := sandbox.RealPath(path); err == nil {
			return filepath.Join(resolved, filepath.Join(missing...)), true
		}
		if _, err := os.Lstat(path); err == nil {
			return "", false
		}
		parent, name := path[:max(len(path)-1, 0)], ""
		if path != "" && !os.IsPathSeparator(path[len(path)-1]) {
			parent, name = filepath.Split(path)
		}
		if parent == "" || parent == path || name == ".." {
			return "", false
		}
		path, missing = parent, slices.Insert(missing, 0, name)
	}
}

// plainPath puts "./" before a path that programs could take for an option (-x, +x), a file of arguments (@x), an
// operator (!), another host (host:x) or an assignment (a=b).
func plainPath(path string) string {
	first, _ := utf8.DecodeRuneInString(path)
	name, _, _ := strings.Cut(path, "/")
	plain := unicode.IsLetter(first) || unicode.IsDigit(first) || first == '.' || first == '_'
	if path == "" || filepath.IsAbs(path) || plain && !strings.ContainsAny(name, ":=") {
		return path
	}
	return "./" + path
}
