package guard

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// An Entry names what one tool may run.
type Entry struct {
	ToolName string `json:"toolName"`
	// Executable is an absolute path, or a name that is looked up on PATH once, at registration.
	Executable string `json:"executable"`
	// ArgsPatterns are RE2 patterns, one of which each argument must match as a whole. An argument that starts with a
	// dash matches only where the pattern spells that dash as a literal. With no patterns, any arguments are allowed.
	ArgsPatterns []string `json:"argsPatterns"`
	// CwdPattern is a glob, with "**", for the real working directory.
	CwdPattern string `json:"cwdPattern,omitempty"`
	// Profile is [Standard] when empty.
	Profile Profile `json:"sandboxProfile,omitempty"`

	// Read and Write are further files and folders, which must exist. Write includes reading, and changing modes and
	// times.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Exec are further programs that the command may start: names, paths, or paths of folders.
	Exec []string `json:"exec,omitempty"`
	// Network allows TCP and UDP, to and from any address.
	Network bool `json:"network,omitempty"`
	// Env names variables that are passed on or that a call may set. LANG, LC_ALL and TZ are always allowed.
	Env []string `json:"env,omitempty"`
}

func (e Entry) clone() Entry {
	e.ArgsPatterns = append([]string{}, e.ArgsPatterns...)
	e.Read, e.Write, e.Exec, e.Env = slices.Clone(e.Read), slices.Clone(e.Write), slices.Clone(e.Exec), slices.Clone(e.Env)
	return e
}

// A tool is an entry made ready. It never changes.
type tool struct {
	Entry
	// registeredAs is Executable as it was given.
	registeredAs string
	program      sandbox.Program
	patterns     []pattern
	grants       sandbox.Grants
}

// A fieldError names the setting, as a policy file spells it, that makes an entry invalid.
type fieldError struct {
	key string
	// item is the index in a list.
	item int
	err  error
}

const maxToolNameBytes = 128

func newTool(entry Entry) (*tool, *fieldError) {
	t := &tool{Entry: entry.clone(), registeredAs: entry.Executable}
	if t.ToolName == "" || len(t.ToolName) > maxToolNameBytes || strings.ContainsFunc(t.ToolName, unicode.IsControl) {
		return nil, &fieldError{err: fmt.Errorf("a tool's name is 1 to %d bytes with no control character", maxToolNameBytes)}
	}
	t.Profile = cmp.Or(t.Profile, Standard)
	if _, ok := profiles[t.Profile]; !ok {
		return nil, &fieldError{key: "profile", err: fmt.Errorf("profile %s is not strict, standard or permissive", quote(string(t.Profile)))}
	}
	if err := checkCwdPattern(t.CwdPattern); err != nil {
		return nil, &fieldError{key: "cwd_pattern", err: err}
	}
	for i, source := range t.ArgsPatterns {
		p, err := compilePattern(source)
		if err != nil {
			return nil, &fieldError{"args_patterns", i, err}
		}
		t.patterns = append(t.patterns, p)
	}
	if err := t.findProgram(); err != nil {
		return nil, &fieldError{key: "executable", err: fmt.Errorf("executable %w", err)}
	}
	return t, t.resolveGrants()
}

func checkCwdPattern(glob string) error {
	switch {
	case !doublestar.ValidatePattern(filepath.ToSlash(glob)):
		return fmt.Errorf("working directory pattern %s is not a valid glob", quote(glob))
	case glob != "" && !filepath.IsAbs(glob) && !strings.ContainsAny(glob[:1], "*{"):
		return fmt.Errorf("working directory pattern %s can match no absolute path; start it with / or **/", quote(glob))
	}
	return nil
}

func (t *tool) findProgram() (err error) {
	if t.Executable == "" {
		return errors.New("is missing")
	}
	if !filepath.IsAbs(t.Executable) && !isBareName(t.Executable) {
		return fmt.Errorf("%s is neither an absolute path nor a name", quote(t.Executable))
	}
	if t.program, err = sandbox.FindProgram(t.Executable); err != nil {
		return err
	}
	t.Executable = t.program.Found
	return nil
}

func isBareName(program string) bool { return filepath.Base(program) == program }

func (t *tool) resolveGrants() *fieldError {
	paths := sandbox.Grants{}
	t.grants = sandbox.Grants{Network: t.Network}
	t.grants.AllowProgram(t.program)
	for _, list := range []struct {
		key   string
		items []string
		grant func(...string) error
	}{
		{"read", t.Read, paths.AllowRead},
		{"write", t.Write, paths.AllowWrite},
		{"exec", t.Exec, t.grants.AllowExec},
		{"env", t.Env, sandbox.CheckEnvNames},
	} {
		for i, item := range list.items {
			if err := list.grant(item); err != nil {
				return &fieldError{list.key, i, fmt.Errorf("%s: %w", list.key, err)}
			}
		}
	}
	t.Read, t.Write = paths.Read, paths.Write
	t.grants.Read, t.grants.Write = slices.Concat(t.Read, t.grants.Read), t.Write
	return nil
}

func (t *tool) deny(meta Meta, format string, args ...any) *Error {
	meta["toolName"] = t.ToolName
	return newError(CodeDenied, meta, "%s: %s", t.ToolName, fmt.Sprintf(format, args...))
}

// checkArgs gives a nil *Error for arguments that the entry admits.
func (t *tool) checkArgs(args []string) *Error {
	for i, arg := range args {
		if reason := t.objectionTo(arg); reason != "" {
			return t.deny(Meta{"argIndex": i, "reason": reason}, "argument %d, %s, %s", i+1, quote(arg), reason)
		}
	}
	return nil
}

func (t *tool) objectionTo(arg string) string {
	switch {
	case strings.ContainsRune(arg, 0):
		return "holds a NUL byte"
	case len(t.patterns) == 0 || slices.ContainsFunc(t.patterns, func(p pattern) bool { return p.matches(arg) }):
		return ""
	case slices.ContainsFunc(t.patterns, func(p pattern) bool { return p.whole.MatchString(arg) }):
		return "starts with a dash, and no pattern that matches it spells that dash as a literal"
	}
	return "matches none of the patterns"
}

// checkCwd takes a real path, or "" for the private folder.
func (t *tool) checkCwd(cwd string) *Error {
	if t.CwdPattern == "" {
		return nil
	}
	if cwd == "" {
		return t.deny(Meta{"cwdPattern": t.CwdPattern}, "the call needs a working directory that matches %s", quote(t.CwdPattern))
	}
	if !doublestar.MatchUnvalidated(filepath.ToSlash(t.CwdPattern), filepath.ToSlash(cwd)) {
		return t.deny(Meta{"cwd": cwd, "cwdPattern": t.CwdPattern}, "working directory %s does not match %s", quote(cwd), quote(t.CwdPattern))
	}
	return nil
}
