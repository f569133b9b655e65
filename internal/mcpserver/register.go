package mcpserver

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

type registerInput struct {
	ToolName       nonEmpty      `json:"toolName" jsonschema:"A name of your choice, by which calls refer to the entry"`
	Executable     nonEmpty      `json:"executable" jsonschema:"An absolute path, or a name on the server's PATH"`
	ArgsPatterns   patternList   `json:"argsPatterns" jsonschema:"RE2 patterns, one of which each argument must match as a whole. An argument that starts with a dash matches only a pattern that spells that dash. An empty list allows any arguments"`
	CwdPattern     string        `json:"cwdPattern,omitempty" jsonschema:"A glob for the working directory, such as /srv/project/**"`
	SandboxProfile guard.Profile `json:"sandboxProfile,omitempty" jsonschema:"strict: 5 s and 1 MB of output. standard, the default: 30 s and 10 MB. permissive: 5 min and 100 MB"`
}

type registerOutput struct {
	Registered       bool          `json:"registered"`
	ToolName         string        `json:"toolName"`
	Executable       string        `json:"executable" jsonschema:"The absolute path"`
	ArgsPatternCount int           `json:"argsPatternCount"`
	SandboxProfile   guard.Profile `json:"sandboxProfile"`
	DerivedTrustTier guard.Tier    `json:"derivedTrustTier"`
}

func (s *server) register(_ context.Context, request *mcp.CallToolRequest, in registerInput) (registerOutput, error) {
	entry := guard.Entry{
		ToolName: string(in.ToolName), Executable: string(in.Executable),
		ArgsPatterns: in.ArgsPatterns, CwdPattern: in.CwdPattern, Profile: in.SandboxProfile,
	}
	s.registering.Lock()
	defer s.registering.Unlock()
	line := decision{Tool: request.Params.Name, ToolName: entry.ToolName, Executable: entry.Executable, ArgsPatterns: entry.ArgsPatterns}
	if err := s.log.record(line, s.checkRegistration(entry)); err != nil {
		return registerOutput{}, err
	}
	if err := s.Registry.Replace(entry); err != nil {
		return registerOutput{}, err
	}
	s.callerTools[entry.ToolName] = true
	entry, _ = s.Registry.Lookup(entry.ToolName)
	return registerOutput{true, entry.ToolName, entry.Executable, len(entry.ArgsPatterns), entry.Profile, s.guard.Trust(entry.ToolName).Tier}, nil
}

func (s *server) checkRegistration(entry guard.Entry) error {
	refuse := func(format string, args ...any) error {
		refusal := newError(guard.CodeDenied, format, args...)
		refusal.Meta["toolName"] = entry.ToolName
		return refusal
	}
	_, taken := s.Registry.Lookup(entry.ToolName)
	switch {
	case !s.AllowRegister:
		return refuse("register_allowlist is off under --policy and --unconfined; the operator can turn it on with --allow-register")
	case taken && !s.callerTools[entry.ToolName]:
		return refuse("%q is the operator's entry and can't be replaced; choose another name", entry.ToolName)
	case !taken && len(s.callerTools) >= maxRegistrations:
		return refuse("%d entries are registered, which is the limit; reuse the name of one of them", maxRegistrations)
	}
	if err := new(guard.Registry).Register(entry); err != nil || s.Guard.Unconfined {
		return err
	}
	foreign, err := s.foreignFiles(entry.Executable)
	if foreign != "" {
		return refuse("%s would read %s, which is outside the roots and belongs to nothing on PATH; only the operator's policy can offer it", entry.Executable, foreign)
	}
	return err
}

// foreignFiles gives a path that the executable would get to read as part of its installation, although the operator
// vouches for it neither with a root nor with PATH. Otherwise, naming a program of another project would open that
// project's lib or node_modules.
func (s *server) foreignFiles(executable string) (string, error) {
	const name = "trial"
	var registry guard.Registry
	if err := registry.Register(guard.Entry{ToolName: name, Executable: executable}); err != nil {
		return "", err
	}
	trial, err := guard.New(&registry, guard.Options{Roots: []string{}, Unconfined: true, NoReplay: true})
	if err != nil {
		return "", err
	}
	plan, err := trial.Check(guard.Call{ToolName: name})
	if err != nil {
		return "", err
	}
	entry, _ := registry.Lookup(name)
	home, _ := os.UserHomeDir()
	vouched := append(s.guard.Roots(), "/usr", "/etc")
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.Clean(folder) == filepath.Dir(entry.Executable) {
			return "", nil
		}
		if prefix := realPath(filepath.Dir(filepath.Clean(folder))); filepath.IsAbs(prefix) && !inside(prefix, realPath(home)) && prefix != "/" {
			vouched = append(vouched, prefix)
		}
	}
	for _, path := range plan.Read {
		if !slices.ContainsFunc(vouched, func(folder string) bool { return inside(folder, path) }) {
			return path, nil
		}
	}
	return "", nil
}

func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

func inside(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
