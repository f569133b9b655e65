package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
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
	// Description tells a model what the tool does.
	Description string `json:"description,omitempty"`

	// Argv, if not nil, makes the entry a template: it is the command's arguments, in which {NAME} stands for one of
	// Params, and {{ and }} for braces. Each item is a string or a list of strings. It is left out unless all its
	// parameters are given, and repeated for each value of a list, from after any "--" that it holds.
	//
	// A template is refused if a parameter could become an option, a shell line, code or a program.
	Argv   []any            `json:"argv,omitzero"`
	Params map[string]Param `json:"params,omitempty"`
	// RunsInput waives that proof, for a tool that is meant to run what it is given.
	RunsInput bool `json:"runsInput,omitempty"`

	// ArgsPatterns are RE2 patterns, one of which each argument must match as a whole. An argument that starts with a
	// dash matches only where the pattern spells that dash as a literal. With no patterns, any arguments are allowed.
	ArgsPatterns []string `json:"argsPatterns"`

	// Stdin lets a call have [Call.Stdin]. StdinFrom, such as "{NAME}", feeds a template's parameter to the command instead.
	Stdin     bool   `json:"stdin,omitempty"`
	StdinFrom string `json:"stdinFrom,omitempty"`
	// LongRunning lifts the timeout and the output caps. Such an entry is started with [Guard.Start].
	LongRunning bool `json:"longRunning,omitempty"`
	// MaxBytes is how much output an MCP server's reply should hold. The guard itself cuts nothing.
	MaxBytes int `json:"maxBytes,omitempty"`

	// CwdPattern is a glob, with "**", for the real working directory.
	CwdPattern string `json:"cwdPattern,omitempty"`
	// Profile is [Standard] when empty.
	Profile Profile `json:"sandboxProfile,omitempty"`

	// Read and Write are further files and folders, which must exist. Write includes reading, and changing modes and
	// times.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// WriteInRoots are paths to write inside each root, such as ".git" or ".", for an entry that doesn't know the roots.
	// One that is missing at the time of a call, or has a link in it, is not granted.
	WriteInRoots []string `json:"writeInRoots,omitempty"`
	// Exec are further programs that the command may start: names, paths, or paths of folders.
	Exec []string `json:"exec,omitempty"`
	// Network allows TCP and UDP, to and from any address.
	Network bool `json:"network,omitempty"`
	// Hosts allow TCP to a name or an address, as NAME[:PORT]; ports 80 and 443 by default. *.example.com covers
	// subdomains.
	Hosts []string `json:"hosts,omitempty"`
	// Sockets are unix sockets that the command may connect to.
	Sockets []string `json:"sockets,omitempty"`
	// DenyRead and DenyWrite are globs for what stays unreadable, or unchangeable, inside a root or a grant. One that
	// is not absolute matches at any depth, unless it begins with "./".
	DenyRead  []string `json:"denyRead,omitempty"`
	DenyWrite []string `json:"denyWrite,omitempty"`
	// Env names variables that are passed on or that a call may set. LANG, LC_ALL and TZ are always allowed.
	Env []string `json:"env,omitempty"`
}

// IsTemplate reports whether the entry has Argv.
func (e Entry) IsTemplate() bool { return e.Argv != nil }

// AdmitsAnyArgs reports whether the entry has neither a template nor patterns.
func (e Entry) AdmitsAnyArgs() bool { return !e.IsTemplate() && len(e.ArgsPatterns) == 0 }

// Usage spells a template as a manual would: git log -n {count} [--stat] [{paths}...]. It is empty for an entry
// that is no valid template.
func (e Entry) Usage() string {
	if t, _ := newTemplate(e); t != nil {
		return t.usage(e.Executable)
	}
	return ""
}

// holdsGrants reports whether the entry asks for more than the roots and a profile.
func (e Entry) holdsGrants() bool {
	return e.Network || e.LongRunning || len(slices.Concat(e.Read, e.Write, e.WriteInRoots, e.Exec, e.Env, e.Hosts, e.Sockets)) > 0
}

func (e Entry) clone() Entry {
	e.ArgsPatterns = append([]string{}, e.ArgsPatterns...)
	for _, list := range []*[]string{&e.Read, &e.Write, &e.WriteInRoots, &e.Exec, &e.Env, &e.Hosts, &e.Sockets, &e.DenyRead, &e.DenyWrite} {
		*list = slices.Clone(*list)
	}
	e.Argv, e.Params = slices.Clone(e.Argv), maps.Clone(e.Params)
	for i, item := range e.Argv {
		if nested, isList := itemsOf(item); isList {
			e.Argv[i] = nested
		}
	}
	for name, param := range e.Params {
		e.Params[name] = param.clone()
	}
	return e
}

// A tool is an entry made ready. It never changes.
type tool struct {
	Entry
	// registeredAs is Executable as it was given.
	registeredAs string
	program      sandbox.Program
	patterns     []pattern
	// template is nil for an entry without Argv.
	template *template
	grants   sandbox.Grants
}

func (t *tool) limitsArgs() bool { return len(t.patterns) > 0 || t.template != nil && !t.RunsInput }

// A fieldError names the setting, as a policy file spells it, that makes an entry invalid.
type fieldError struct {
	key string
	// below are the keys that lead on from it.
	below []string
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
			return nil, &fieldError{key: "args_patterns", item: i, err: err}
		}
		t.patterns = append(t.patterns, p)
	}
	if t.MaxBytes < 0 {
		return nil, &fieldError{key: "max_bytes", err: errors.New("a reply's size cannot be negative")}
	}
	var invalid *fieldError
	if t.template, invalid = newTemplate(t.Entry); invalid != nil {
		return nil, invalid
	}
	if err := t.findProgram(); err != nil {
		return nil, &fieldError{key: "executable", err: fmt.Errorf("executable %w", err)}
	}
	return t, cmp.Or(t.prove(), t.resolveGrants())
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
	t.DenyRead, t.DenyWrite = anchorGlobs(t.DenyRead, "."), anchorGlobs(t.DenyWrite, ".")
	for _, list := range []struct {
		key   string
		items []string
		grant func(...string) error
	}{
		{"read", t.Read, paths.AllowRead},
		{"write", t.Write, paths.AllowWrite},
		{"write_in_roots", t.WriteInRoots, checkLocal},
		{"exec", t.Exec, t.grants.AllowExec},
		{"env", t.Env, sandbox.CheckEnvNames},
		{"hosts", t.Hosts, t.grants.AllowHosts},
		{"sockets", t.Sockets, t.grants.AllowSockets},
		{"deny_read", t.DenyRead, t.grants.DenyReading},
		{"deny_write", t.DenyWrite, t.grants.DenyWriting},
	} {
		for i, item := range list.items {
			if err := list.grant(item); err != nil {
				return &fieldError{key: list.key, item: i, err: fmt.Errorf("%s: %w", list.key, err)}
			}
		}
	}
	t.Read, t.Write, t.Sockets = paths.Read, paths.Write, t.grants.Sockets
	t.grants.Read, t.grants.Write = slices.Concat(t.Read, t.grants.Read), t.Write
	return nil
}

func checkLocal(paths ...string) error {
	for _, path := range paths {
		if !filepath.IsLocal(path) {
			return fmt.Errorf(`%s is not a path inside a root, such as ".git" or "."`, quote(path))
		}
	}
	return nil
}

// writableIn gives all that the tool may write under these roots.
func (t *tool) writableIn(roots []string) []string {
	writable := slices.Clone(t.Write)
	for _, root := range roots {
		for _, inside := range t.WriteInRoots {
			if resolved, _ := sandbox.RealPath(filepath.Join(root, inside)); resolved == filepath.Join(root, inside) {
				writable = append(writable, resolved)
			}
		}
	}
	return writable
}

var globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)

// anchorGlobs makes the globs that begin with "./", "../" or "~/" absolute, so that they mean the same for every call.
func anchorGlobs(globs []string, folder string) []string {
	anchored := slices.Clone(globs)
	for i, glob := range globs {
		start := folder
		switch first, rest, _ := strings.Cut(glob, "/"); first {
		case "~":
			start, glob = sandbox.ExpandHome("~"), rest
		case ".", "..":
		default:
			continue
		}
		if start, err := sandbox.RealPath(start); err == nil {
			anchored[i] = path.Join(globSyntax.ReplaceAllString(filepath.ToSlash(start), `\$0`), glob)
		}
	}
	return anchored
}

func (t *tool) deny(meta Meta, format string, args ...any) *Error {
	meta["toolName"] = t.ToolName
	return newError(CodeDenied, meta, "%s: %s", t.ToolName, fmt.Sprintf(format, args...))
}

// An invocation is what a call's arguments or parameters come to.
type invocation struct {
	args []string
	// stdin is nil unless a parameter is fed to the command.
	stdin *string
}

// invoke gives a nil *Error for arguments, or parameters, that the entry admits.
func (t *tool) invoke(args []string, params map[string]any, within *scope) (invocation, *Error) {
	switch {
	case t.template == nil && len(params) > 0:
		return invocation{}, t.deny(Meta{}, "the entry is no template, so a call gives args and not params")
	case t.template == nil:
		return invocation{args: args}, t.checkPatterns(args)
	case params != nil && len(args) > 0:
		return invocation{}, t.deny(Meta{}, "a call gives params or args, not both")
	case params != nil || args == nil:
		bound, wrong := t.template.bind(params, within)
		if wrong != nil {
			return invocation{}, t.deny(Meta{"param": wrong.name, "reason": wrong.reason}, "parameter %s %s", quote(wrong.name), wrong.reason)
		}
		return invocation{t.template.render(bound), t.template.renderStdin(bound)}, nil
	}
	bound, at, reason := t.template.match(args, within)
	if bound != nil {
		return invocation{args, t.template.renderStdin(bound)}, nil
	}
	which := fmt.Sprint(at + 1)
	if at < len(args) {
		which += ", " + quote(args[at]) + ","
	}
	return invocation{}, t.deny(Meta{"argIndex": at, "reason": reason}, "argument %s %s; the form is: %s", which, reason,
		t.template.usage(t.Executable))
}

func (t *tool) checkPatterns(args []string) *Error {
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
