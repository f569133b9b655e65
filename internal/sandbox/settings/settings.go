// Package settings finds the environment variables that a server's code reads, so that none is withheld in silence.
//
// It reads text, and parses no language. In the server's own code, a variable counts where it is read by name, or is
// spelled out in a file's code as a whole string or key. In its dependencies, only the former counts.
package settings

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ordinary are what a login session, a terminal or a package manager sets for every program.
var ordinary = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(HOME|PATH|USER|USERNAME|LOGNAME|SHELL|SHLVL|PWD|OLDPWD|_|TMP|TEMP|TMPDIR|MAIL|HOSTNAME|HOST|` +
		`LANG|LANGUAGE|LC_.*|TZ|TERM|TERM_.*|TERMINFO.*|COLORTERM|COLORFGBG|NO_COLOR|FORCE_COLOR|CLICOLOR.*|LS_COLORS|LINES|COLUMNS|PS[1-4]|` +
		`EDITOR|VISUAL|PAGER|LESS.*|BROWSER|MANPATH|INFOPATH|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_.*|DBUS_.*|DESKTOP_.*|SESSION_MANAGER|` +
		`GDM.*|GNOME_.*|KDE_.*|GTK_.*|QT_.*|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|GPG_(TTY|AGENT_INFO)|SUDO_.*|TMUX.*|STY|WINDOW.*|` +
		`VTE_VERSION|KITTY_.*|WT_SESSION|WSL_.*|WSLENV|VSCODE_.*|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_.*|MOTD_SHOWN|CI|` +
		`npm_.*|INIT_CWD|NODE|NVM_.*|PYENV_.*|VIRTUAL_ENV.*|CONDA_.*|SHELLGUARD_.*)$`)
})

// generic are read by libraries of every kind, and so say nothing of a server that depends on one.
var generic = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(DEBUG|NODE_.*|PYTHON.*|.*_PROXY|GITHUB_(ACTIONS|WORKSPACE|SHA|REF.*|RUN_.*|REPOSITORY|SERVER_URL|EVENT_.*))$`)
})

// Code is where a server's code lies.
type Code struct {
	// Own and Dependencies are files and folders.
	Own, Dependencies []string
}

// A Read is a variable, and a file that reads it.
type Read struct{ Name, File string }

// Withheld gives the names of this process's variables that a server would miss, but for those that are settled.
func Withheld(settled []string) (names []string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && !ordinary().MatchString(name) && !slices.Contains(settled, name) {
			names = append(names, name)
		}
	}
	return names
}

// Reads gives those of the names that the code reads, in order.
func (c Code) Reads(names []string) []Read {
	s := search{wanted: map[string]bool{}, found: map[string]string{}, seen: map[string]bool{}}
	for _, name := range names {
		s.wanted[name] = true
	}
	s.walk(c.Own, true)
	maps.DeleteFunc(s.wanted, func(name string, _ bool) bool { return generic().MatchString(name) })
	s.walk(c.Dependencies, false)
	var reads []Read
	for _, name := range slices.Sorted(maps.Keys(s.found)) {
		reads = append(reads, Read{name, s.found[name]})
	}
	return reads
}

type search struct {
	wanted map[string]bool
	found  map[string]string
	seen   map[string]bool
}

var (
	codeExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".py", ".sh", ".rb"}
	notShipped     = []string{"node_modules", "site-packages", "__pycache__", "test", "tests", "__tests__", "examples", "docs"}
	notRun         = regexp.MustCompile(`\.(d|test|spec)\.[cm]?[jt]s$|^test_.*\.py$|^conftest\.py$`)
)

// IsCode goes by a file's extension.
func IsCode(path string) bool { return slices.Contains(codeExtensions, filepath.Ext(path)) }

func (s *search) walk(paths []string, own bool) {
	for _, top := range paths {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case len(s.wanted) == 0:
				return fs.SkipAll
			case err != nil:
			case s.seen[path] && entry.IsDir():
				return fs.SkipDir
			case s.seen[path]:
			case entry.IsDir() && path != top && (entry.Name()[0] == '.' || slices.Contains(notShipped, entry.Name())):
				return fs.SkipDir
			case entry.IsDir():
				s.seen[path] = true
			case entry.Type().IsRegular() && (path == top || IsCode(path) && !notRun.MatchString(entry.Name())):
				text, _ := os.ReadFile(path)
				s.seen[path] = true
				if s.file(path, append(text, '\n'), own); own {
					s.walk(localImports(path, text), true)
				}
			}
			return nil
		})
	}
}

var shellScript = regexp.MustCompile(`^#!.*\b(ba|da|z)?sh\b`)

func (s *search) file(path string, text []byte, own bool) {
	note := func(name string) {
		if s.wanted[name] {
			s.found[name] = path
			delete(s.wanted, name)
		}
	}
	if bytes.HasPrefix(text, []byte("\x7fELF")) {
		// A compiler may leave nothing between one string and the next.
		for name := range s.wanted {
			if strings.Contains(name, "_") && !generic().MatchString(name) && bytes.Contains(text, []byte(name)) {
				note(name)
			}
		}
		return
	}
	if !own {
		for _, name := range namedReads(text) {
			note(name)
		}
		return
	}
	isShell := filepath.Ext(path) == ".sh" || shellScript.Match(text[:min(len(text), 128)])
	for name := range s.wanted {
		if readsName(text, name, isShell) || readsByPrefix(text, name) || readsAsField(text, name) {
			note(name)
		}
	}
}

// accessor is what follows "env" where a variable is read by its name.
var accessor = regexp.MustCompile(`^(?:iron)?(?:\??\.(?:get|pop|setdefault)\(\s*["']|\??\.?\[\s*["'` + "`" + `]|\??\.|\(\s*["'])(\w+)\b["'\]]*\s*(=?=?)`)

func namedReads(text []byte) (names []string) {
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte("env"))
		if i < 0 {
			return names
		}
		at += i + len("env")
		if match := accessor.FindSubmatch(text[at:min(at+160, len(text))]); match != nil && string(match[2]) != "=" && !inComment(text, at) {
			names = append(names, string(match[1]))
		}
	}
}

var (
	environmentBefore = regexp.MustCompile(`(?i)env\w*(?:\??\.(?:get|pop|setdefault)\(\s*["']|\??\.?\[\s*["'` + "`" + `]|\??\.|\(\s*["'])$`)
	assignmentAfter   = regexp.MustCompile(`^["'\]]*\s*=[^=]`)
	keyBefore         = regexp.MustCompile(`[{,]\s*$`)
	keyAfter          = regexp.MustCompile(`^\s*[,}:=]`)
	destructuredAfter = regexp.MustCompile(`^[^{}]*\}\s*=\s*[\w.]*env\b`)
	wholeEnvironment  = regexp.MustCompile(`(?:process\.env|os\.environ)\s*[^.\[\s]`)
)

func readsName(text []byte, name string, isShell bool) bool {
	// DEBUG or PORT could be any constant.
	distinctive := strings.Contains(name, "_")
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte(name))
		if i < 0 {
			return false
		}
		start, end := at+i, at+i+len(name)
		at = end
		if start == 0 || end == len(text) || isWord(text[start-1]) || isWord(text[end]) || inComment(text, start) {
			continue
		}
		before, after := text[max(0, start-64):start], text[end:min(end+512, len(text))]
		switch {
		case isShell:
			if bytes.HasSuffix(before, []byte("$")) || bytes.HasSuffix(before, []byte("${")) {
				return true
			}
		case environmentBefore.Match(before):
			if !assignmentAfter.Match(after) {
				return true
			}
		case distinctive && text[start-1] == text[end] && strings.IndexByte("\"'`", text[end]) >= 0,
			keyBefore.Match(before) && keyAfter.Match(after) && (destructuredAfter.Match(after) || distinctive && wholeEnvironment.Match(text)):
			return true
		}
	}
}

// readsByPrefix finds "APP_" and `APP_${name}`, for APP_READ_ONLY.
func readsByPrefix(text []byte, name string) bool {
	for end := 3; end < len(name); end++ {
		if name[end-1] != '_' {
			continue
		}
		for _, form := range []string{`"@"`, `'@'`, "`@${", `"@{`, `'@{`} {
			if i := bytes.Index(text, []byte(strings.Replace(form, "@", name[:end], 1))); i >= 0 && !inComment(text, i) {
				return true
			}
		}
	}
	return false
}

// readsAsField finds a field of pydantic's settings, which is read from the variable of its name in any case.
func readsAsField(text []byte, name string) bool {
	return bytes.Contains(text, []byte("BaseSettings")) && regexp.MustCompile(`(?im)^[ \t]+`+regexp.QuoteMeta(name)+`\s*:`).Match(text)
}

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// inComment knows only of lines that are nothing else. A long line is minified code.
func inComment(text []byte, at int) bool {
	near := text[max(0, at-200):at]
	i := bytes.LastIndexByte(near, '\n')
	if i < 0 && at > len(near) {
		return false
	}
	line := bytes.TrimSpace(near[i+1:])
	return bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("* ")) || bytes.HasPrefix(line, []byte("# "))
}
