package guard

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Registry is the allowlist: a set of entries by tool name. The zero value is empty and ready for use.
type Registry struct {
	mutex sync.RWMutex
	tools map[string]*tool
	// policyFiles and policyRoots are the names and the roots of the file that it was loaded from. They never change.
	policyFiles []string
	policyRoots []string
}

// Register adds an entry. It fails with [CodeInvalidRegistration] if the entry is invalid or its name is taken.
func (r *Registry) Register(entry Entry) error { return r.add(entry, false) }

// Replace is like Register, but takes the place of an entry with the same name.
func (r *Registry) Replace(entry Entry) error { return r.add(entry, true) }

func (r *Registry) add(entry Entry, replace bool) error {
	t, err := validTool(entry)
	if err != nil {
		return err
	}
	return r.store(t, replace)
}

func validTool(entry Entry) (*tool, error) {
	t, invalid := newTool(entry)
	if invalid != nil {
		return nil, newError(CodeInvalidRegistration, Meta{"toolName": entry.ToolName}, "tool %s: %v", quote(entry.ToolName), invalid.err)
	}
	return t, nil
}

func (r *Registry) store(t *tool, replace bool) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.tools[t.ToolName] != nil && !replace {
		return newError(CodeInvalidRegistration, Meta{"toolName": t.ToolName}, "tool %s is already registered", quote(t.ToolName))
	}
	if r.tools == nil {
		r.tools = map[string]*tool{}
	}
	r.tools[t.ToolName] = t
	return nil
}

// Remove takes an entry out and reports whether there was one. Calls that are running go on.
func (r *Registry) Remove(toolName string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	_, found := r.tools[toolName]
	delete(r.tools, toolName)
	return found
}

// Lookup gives an entry as registered: with its profile filled in and its executable, Read and Write absolute.
func (r *Registry) Lookup(toolName string) (Entry, bool) {
	t, err := r.find(toolName)
	if err != nil {
		return Entry{}, false
	}
	return t.clone(), true
}

// Entries gives all entries, sorted by name.
func (r *Registry) Entries() []Entry {
	entries := []Entry{}
	for _, t := range r.sorted() {
		entries = append(entries, t.clone())
	}
	return entries
}

// Match gives the first entry that admits a command line as a shell in the folder cwd would run it: program is a name
// on PATH or a path. It checks the executable, the arguments and CwdPattern, and runs nothing. If no entry admits it,
// the [CodeDenied] error says why. The roots for a template's paths are the policy's, or else [DefaultRoots].
func (r *Registry) Match(program string, args []string, cwd string) (Entry, error) {
	cwd, _ = sandbox.RealPath(cwd)
	path := program
	if isBareName(program) {
		path, _ = exec.LookPath(program)
	} else if !filepath.IsAbs(program) {
		path = cwd + string(filepath.Separator) + program
	}
	roots := r.policyRoots
	if roots == nil {
		roots = DefaultRoots()
	}
	var objections []string
	for _, t := range r.sorted() {
		if !sameProgram(path, t.Executable) {
			continue
		}
		_, denial := t.invoke(append([]string{}, args...), nil, t.scope(roots, cwd))
		if denial == nil {
			denial = t.checkCwd(cwd)
		}
		if denial == nil {
			return t.clone(), nil
		}
		objections = append(objections, denial.Message)
	}
	if objections == nil {
		return Entry{}, newError(CodeDenied, Meta{"command": program}, "no entry runs %s", quote(program))
	}
	return Entry{}, newError(CodeDenied, Meta{"command": program}, "%s", strings.Join(objections, "; "))
}

// sameProgram follows links among folders, so that /bin/git can be /usr/bin/git, but not the last one: a program such
// as busybox acts by the name that it is started under.
func sameProgram(a, b string) bool {
	folderA, nameA := filepath.Split(a)
	folderB, nameB := filepath.Split(b)
	if nameA != nameB {
		return false
	}
	realA, errA := sandbox.RealPath(folderA)
	realB, errB := sandbox.RealPath(folderB)
	return errA == nil && errB == nil && realA == realB
}

func (r *Registry) find(toolName string) (*tool, error) {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if t := r.tools[toolName]; t != nil {
		return t, nil
	}
	return nil, newError(CodeDenied, Meta{"toolName": toolName}, "tool %s is not registered", quote(toolName))
}

func (r *Registry) sorted() []*tool {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return slices.SortedFunc(maps.Values(r.tools), func(a, b *tool) int { return strings.Compare(a.ToolName, b.ToolName) })
}
