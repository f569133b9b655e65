// Package gitconfig reads git's configuration files. It starts no git, which would have to run unconfined.
package gitconfig

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxIncludeDepth = 10
	maxFileBytes    = 1 << 20
)

// A Setting is a line such as "user.name = A". Its key is in lower case, but for a subsection.
type Setting struct{ Key, Value string }

// A Reader follows includes as git does in one repository.
type Reader struct {
	// Home is what "~" stands for.
	Home string
	// GitDir is the repository's own folder, by which includeIf's "gitdir" conditions are decided.
	GitDir string
	// EveryInclude takes every condition to hold.
	EveryInclude bool
	// Included collects the included files, whether or not they exist.
	Included []string
}

// Read gives a file's settings in order, and none if it is missing.
func (r *Reader) Read(path string) []Setting { return r.read(path, 0) }

func (r *Reader) read(path string, depth int) (settings []Setting) {
	for _, s := range parse(ReadFile(path)) {
		settings = append(settings, s)
		condition, conditional := strings.CutPrefix(strings.TrimSuffix(s.Key, ".path"), "includeif.")
		if s.Key != "include.path" && (!conditional || !strings.HasSuffix(s.Key, ".path") || !r.holds(condition, path)) {
			continue
		}
		if depth < maxIncludeDepth && len(r.Included) < maxIncludeDepth*maxIncludeDepth {
			included := r.Path(s.Value, filepath.Dir(path))
			r.Included = append(r.Included, included)
			settings = append(settings, r.read(included, depth+1)...)
		}
	}
	return settings
}

// ReadFile gives a small regular file's text, or none. A FIFO in its place doesn't block it.
func ReadFile(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return string(text)
}

// Path gives the file that a value names.
func (r *Reader) Path(value, folder string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return filepath.Join(r.Home, rest)
	}
	if filepath.IsAbs(value) {
		return filepath.Clean(value)
	}
	return filepath.Join(folder, value)
}

func (r *Reader) holds(condition, file string) bool {
	if r.EveryInclude {
		return true
	}
	kind, pattern, _ := strings.Cut(condition, ":")
	gitDir, below := filepath.ToSlash(r.GitDir), strings.HasSuffix(pattern, "/")
	if strings.HasPrefix(pattern, "~/") || strings.HasPrefix(pattern, "./") {
		pattern = filepath.ToSlash(r.Path(pattern, filepath.Dir(file)))
	} else if !filepath.IsAbs(pattern) {
		pattern = "**/" + pattern
	}
	if below {
		pattern = strings.TrimSuffix(pattern, "/") + "/**"
	}
	if kind == "gitdir/i" {
		kind, pattern, gitDir = "gitdir", strings.ToLower(pattern), strings.ToLower(gitDir)
	}
	matches, _ := doublestar.Match(pattern, gitDir)
	return kind == "gitdir" && gitDir != "" && matches
}

var (
	sectionLine = regexp.MustCompile(`^\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\]`)
	keyStart    = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9-]*)[ \t]*=?[ \t]*`)
	escaped     = regexp.MustCompile(`\\(.)`)
)

func parse(text string) (settings []Setting) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	section := ""
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeft(text, " \t\r\n") {
		if match := sectionLine.FindStringSubmatch(text); match != nil {
			section, text = strings.ToLower(match[1])+".", text[len(match[0]):]
			if match[2] != "" {
				section += escaped.ReplaceAllString(match[2], "$1") + "."
			}
		} else if match := keyStart.FindStringSubmatch(text); match != nil {
			setting := Setting{Key: section + strings.ToLower(match[1])}
			setting.Value, text = parseValue(text[len(match[0]):])
			settings = append(settings, setting)
		} else {
			_, text, _ = strings.Cut(text, "\n")
		}
	}
	return settings
}

var escapes = map[byte]string{'n': "\n", 't': "\t", 'b': "\b", '"': `"`, '\\': `\`}

func parseValue(text string) (value, rest string) {
	var read strings.Builder
	quoted, kept := false, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', !quoted && (c == '#' || c == ';'):
			return read.String()[:kept], text[i:]
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			read.WriteString(escapes[text[i]])
		case !quoted && (c == ' ' || c == '\t'):
			read.WriteByte(c)
			continue
		default:
			read.WriteByte(c)
		}
		kept = read.Len()
	}
	return read.String()[:kept], ""
}

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Format writes settings that have no subsection as a file.
func Format(settings []Setting) string {
	var file strings.Builder
	for _, s := range settings {
		section, name, _ := strings.Cut(s.Key, ".")
		file.WriteString("[" + section + "]\n\t" + name + ` = "` + quoting.Replace(s.Value) + "\"\n")
	}
	return file.String()
}
