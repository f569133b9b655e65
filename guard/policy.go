package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
	"github.com/mcp-shellguard/shellguard/policies"
)

// A Policy is a loaded policy file. Use it as New(policy.Registry, Options{Roots: policy.Roots}).
type Policy struct {
	Registry *Registry
	// Roots are real paths, and nil if the file doesn't set them.
	Roots []string
	// Path is the file's real path, and empty where it has none, as for a pipe or a shipped policy.
	Path string
}

const (
	policyVersion  = 1
	maxPolicyBytes = 1 << 20
	builtinPrefix  = "builtin:"
)

type policyFile struct {
	Version int                   `toml:"version"`
	Roots   *[]string             `toml:"roots"`
	Tools   map[string]policyTool `toml:"tools"`
	// Servers holds the grants of wrapped servers, which are not the guard's to read.
	Servers map[string]any `toml:"servers"`
}

type policyTool struct {
	Executable   string           `toml:"executable"`
	ArgsPatterns []string         `toml:"args_patterns"`
	CwdPattern   string           `toml:"cwd_pattern"`
	Profile      string           `toml:"profile"`
	Read         []string         `toml:"read"`
	Write        []string         `toml:"write"`
	WriteInRoots []string         `toml:"write_in_roots"`
	Exec         []string         `toml:"exec"`
	Network      bool             `toml:"network"`
	Env          []string         `toml:"env"`
	Hosts        []string         `toml:"hosts"`
	Sockets      []string         `toml:"sockets"`
	DenyRead     []string         `toml:"deny_read"`
	DenyWrite    []string         `toml:"deny_write"`
	Description  string           `toml:"description"`
	Argv         *[]any           `toml:"argv"`
	Params       map[string]Param `toml:"params"`
	RunsInput    bool             `toml:"runs_input"`
	Stdin        any              `toml:"stdin"`
	LongRunning  bool             `toml:"long_running"`
	MaxBytes     int              `toml:"max_bytes"`
	Allow        examples         `toml:"allow"`
	Deny         examples         `toml:"deny"`
}

// Each of the examples is a list of arguments or a table of parameters.
type examples []any

// LoadPolicy reads a TOML policy file, registers its tools and checks their examples. Paths in it are relative to the
// file. The error is a [CodeInvalidRegistration] that names the file and the line. The path "builtin:NAME" stands for
// one of the shipped policies: git-read, git-commit, search or jq.
func LoadPolicy(path string) (*Policy, error) {
	loader := &policyLoader{path: path}
	if err := loader.read(); err != nil {
		return nil, newError(CodeInvalidRegistration, Meta{"file": path}, "reading the policy: %v", err)
	}
	return loader.load()
}

type policyLoader struct {
	path, folder string
	text         []byte
}

func (l *policyLoader) read() error {
	if name, ok := strings.CutPrefix(l.path, builtinPrefix); ok {
		return l.readBuiltin(name)
	}
	file, err := os.Open(l.path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	if l.text, err = io.ReadAll(io.LimitReader(decoded, maxPolicyBytes+1)); err != nil {
		return err
	}
	if len(l.text) > maxPolicyBytes {
		return fmt.Errorf("%s is over the limit of 1 MB", l.path)
	}
	folder, _ := filepath.Split(l.path)
	l.folder, err = sandbox.RealPath(folder + ".")
	return err
}

func (l *policyLoader) readBuiltin(name string) (err error) {
	if l.text, err = policies.Files.ReadFile(name + ".toml"); err != nil {
		names, _ := fs.Glob(policies.Files, "*.toml") // the pattern is valid
		return fmt.Errorf("%s is not built in; the choices are %s", quote(name), strings.ReplaceAll(strings.Join(names, ", "), ".toml", ""))
	}
	l.folder, err = sandbox.WorkingDirectory()
	return err
}

func (l *policyLoader) errorAt(line int, format string, args ...any) error {
	return newError(CodeInvalidRegistration, Meta{"file": l.path, "line": line}, "%s:%d: %s", l.path, line, fmt.Sprintf(format, args...))
}

func (l *policyLoader) load() (*Policy, error) {
	file, err := l.decode()
	if err != nil {
		return nil, err
	}
	policy := &Policy{Registry: &Registry{tools: map[string]*tool{}}}
	if file.Roots != nil {
		policy.Roots = []string{}
		for i, root := range l.locate(*file.Roots) {
			resolved, err := realFolder(root)
			if err != nil {
				return nil, l.errorAt(lineOf(l.text, i, "roots"), "root %v", err)
			}
			policy.Roots = append(policy.Roots, resolved)
		}
	}
	policy.Registry.policyRoots = slices.Clone(policy.Roots)
	if policy.Path, _ = sandbox.RealPath(l.path); policy.Path != "" {
		named, _ := filepath.Abs(l.path) // can't fail where RealPath didn't
		policy.Registry.policyFiles = []string{named, policy.Path}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Tools)) {
		t, invalid := l.newTool(name, file.Tools[name])
		if invalid == nil {
			invalid = l.checkExamples(t, file.Tools[name], policy.Roots)
		}
		if invalid != nil {
			key := append([]string{"tools", name, invalid.key}, invalid.below...)
			return nil, l.errorAt(lineOf(l.text, invalid.item, key...), "tool %s: %v", quote(name), invalid.err)
		}
		policy.Registry.tools[name] = t
	}
	return policy, nil
}

func (l *policyLoader) decode() (*policyFile, error) {
	if at := bytes.IndexByte(l.text, 0); at >= 0 {
		return nil, l.errorAt(lineAt(l.text, at), "a NUL byte: save the file as UTF-8, or as UTF-16 with a byte-order mark")
	}
	var file policyFile
	err := toml.NewDecoder(bytes.NewReader(l.text)).Decode(&file)
	if syntaxErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntaxErr.Position()
		return nil, l.errorAt(line, "%s", explainDecodeError(l.text, syntaxErr))
	}
	if err != nil {
		return nil, l.errorAt(1, "%s", sandbox.Printable(err.Error()))
	}
	if file.Version != policyVersion {
		return nil, l.errorAt(lineOf(l.text, 0, "version"), "this release reads policies that say `version = %d`", policyVersion)
	}
	for key := range keysOf(l.text) {
		if known, unknown := checkKey(key.path); unknown != "" {
			return nil, l.errorAt(lineAt(l.text, key.offset), "unknown key %s; the keys here are %s", unknown, strings.Join(known, ", "))
		}
	}
	return &file, nil
}

func (l *policyLoader) newTool(name string, spec policyTool) (*tool, *fieldError) {
	entry := Entry{
		ToolName: name, Executable: sandbox.ExpandHome(spec.Executable), Description: spec.Description,
		Params: spec.Params, RunsInput: spec.RunsInput, ArgsPatterns: spec.ArgsPatterns,
		LongRunning: spec.LongRunning, MaxBytes: spec.MaxBytes,
		CwdPattern: sandbox.ExpandHome(spec.CwdPattern), Profile: Profile(spec.Profile),
		Read: l.locate(spec.Read), Write: l.locate(spec.Write), WriteInRoots: spec.WriteInRoots, Exec: l.locatePrograms(spec.Exec),
		Network: spec.Network, Hosts: spec.Hosts, Sockets: l.locate(spec.Sockets),
		DenyRead: anchorGlobs(spec.DenyRead, l.folder), DenyWrite: anchorGlobs(spec.DenyWrite, l.folder), Env: spec.Env,
	}
	if spec.Argv != nil {
		entry.Argv = append([]any{}, *spec.Argv...)
	}
	switch stdin := spec.Stdin.(type) {
	case nil:
	case bool:
		entry.Stdin = stdin
	case string:
		entry.StdinFrom = stdin
	default:
		return nil, &fieldError{key: "stdin", err: errors.New(`stdin takes true, false or "{NAME}"`)}
	}
	return newTool(entry)
}

// checkExamples runs the examples in the first root. Where the policy names none, an empty folder stands in for it, so
// that the policy loads wherever it is used.
func (l *policyLoader) checkExamples(t *tool, spec policyTool, roots []string) *fieldError {
	if len(roots) == 0 {
		roots = []string{filepath.Join(l.folder, "(root)")}
	}
	for _, list := range []struct {
		key string
		examples
	}{{"allow", spec.Allow}, {"deny", spec.Deny}} {
		for i, example := range list.examples {
			args, params, ok := readExample(example)
			_, denial := t.invoke(args, params, t.scope(roots, roots[0]))
			var err error
			switch {
			case !ok:
				err = fmt.Errorf("%s takes %s", list.key, typeInWords[reflect.TypeFor[examples]()])
			case list.key == "allow" && denial != nil:
				err = fmt.Errorf("allow example %d is denied: %s", i+1, strings.TrimPrefix(denial.Message, t.ToolName+": "))
			case list.key == "deny" && denial == nil && params == nil:
				err = fmt.Errorf("deny example %d, %q, is allowed", i+1, args)
			case list.key == "deny" && denial == nil:
				err = fmt.Errorf("deny example %d is allowed", i+1)
			case list.key == "deny":
				// A misspelt name would make the example pass whatever its values are.
				for _, name := range slices.Sorted(maps.Keys(params)) {
					if _, declared := t.Params[name]; !declared {
						err = fmt.Errorf("deny example %d: %s is not among the params", i+1, quote(name))
					}
				}
			}
			if err != nil {
				return &fieldError{key: list.key, item: i, err: err}
			}
		}
	}
	return nil
}

func readExample(example any) (args []string, params map[string]any, ok bool) {
	if params, ok = example.(map[string]any); ok {
		return nil, params, true
	}
	items, ok := example.([]any)
	args = make([]string, len(items))
	for i := 0; ok && i < len(items); i++ {
		args[i], ok = items[i].(string)
	}
	return args, nil, ok
}

// locate makes paths absolute. An empty one stays empty, to be refused.
func (l *policyLoader) locate(paths []string) []string {
	var located []string
	for _, path := range paths {
		if path = sandbox.ExpandHome(path); path != "" && !filepath.IsAbs(path) {
			path = l.folder + string(filepath.Separator) + path
		}
		located = append(located, path)
	}
	return located
}

func (l *policyLoader) locatePrograms(programs []string) []string {
	located := l.locate(programs)
	for i, program := range programs {
		if isBareName(program) {
			located[i] = program
		}
	}
	return located
}
