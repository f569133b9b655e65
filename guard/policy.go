package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Policy is a loaded policy file. Use it as New(policy.Registry, Options{Roots: policy.Roots}).
type Policy struct {
	Registry *Registry
	// Roots are real paths, and nil if the file doesn't set them.
	Roots []string
}

const (
	policyVersion  = 1
	maxPolicyBytes = 1 << 20
)

type policyFile struct {
	Version int                   `toml:"version"`
	Roots   *[]string             `toml:"roots"`
	Tools   map[string]policyTool `toml:"tools"`
}

type policyTool struct {
	Executable   string     `toml:"executable"`
	ArgsPatterns []string   `toml:"args_patterns"`
	CwdPattern   string     `toml:"cwd_pattern"`
	Profile      string     `toml:"profile"`
	Read         []string   `toml:"read"`
	Write        []string   `toml:"write"`
	Exec         []string   `toml:"exec"`
	Network      bool       `toml:"network"`
	Env          []string   `toml:"env"`
	Allow        [][]string `toml:"allow"`
	Deny         [][]string `toml:"deny"`
}

// LoadPolicy reads a TOML policy file, registers its tools and checks their examples. Paths in it are relative to the
// file. The error is a [CodeInvalidRegistration] that names the file and the line.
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
	for _, name := range slices.Sorted(maps.Keys(file.Tools)) {
		t, invalid := l.newTool(name, file.Tools[name])
		if invalid != nil {
			return nil, l.errorAt(lineOf(l.text, invalid.item, "tools", name, invalid.key), "tool %s: %v", quote(name), invalid.err)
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
	t, invalid := newTool(Entry{
		ToolName: name, Executable: sandbox.ExpandHome(spec.Executable), ArgsPatterns: spec.ArgsPatterns,
		CwdPattern: sandbox.ExpandHome(spec.CwdPattern), Profile: Profile(spec.Profile),
		Read: l.locate(spec.Read), Write: l.locate(spec.Write), Exec: l.locatePrograms(spec.Exec),
		Network: spec.Network, Env: spec.Env,
	})
	if invalid != nil {
		return nil, invalid
	}
	for i, args := range spec.Allow {
		if denial := t.checkArgs(args); denial != nil {
			reason := strings.TrimPrefix(denial.Message, name+": ")
			return nil, &fieldError{"allow", i, fmt.Errorf("allow example %d is denied: %s", i+1, reason)}
		}
	}
	for i, args := range spec.Deny {
		if t.checkArgs(args) == nil {
			return nil, &fieldError{"deny", i, fmt.Errorf("deny example %d, %q, is allowed", i+1, args)}
		}
	}
	return t, nil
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
