package protect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcp-shellguard/shellguard/internal/clients"
)

// plans gives each server's table and grants, or the reason that it is left alone.
func plans(t *testing.T, files map[string]string) (lines []string) {
	home := clients.RealPath(t.TempDir())
	t.Setenv("HOME", home)
	for name, text := range files {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(strings.ReplaceAll(text, "$HOME", home)), 0o644) != nil {
			t.Fatal("can't write ", path)
		}
	}
	m := clients.Machine{OS: "linux", Home: home, Dir: home + "/project", Root: home, Getenv: func(string) string { return "" }}
	p := &Protector{Machine: m, Policy: clients.Policy(home + "/.config/shellguard/policy.toml")}
	servers, _ := m.Servers()
	changes, err := p.Plan(t.Context(), servers, servers, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range changes {
		if c.Reason != nil {
			reason, _, _ := strings.Cut(c.Reason.Error(), ";")
			lines = append(lines, reason)
		} else {
			lines = append(lines, strings.TrimSpace(c.Wrapper.Name+" "+Flags(c.Profile.Grants, m.Tilde)))
		}
	}
	return lines
}

func TestAServerIsGrantedWhatItsEntryShows(t *testing.T) {
	if diff := cmp.Diff([]string{
		"paths --read ~/notes --read ~/project/data",
		"hosts --env API --env npm_config_registry --host db.example.com:5432 --host localhost:3000 --host api.example.com",
		"roaming",
		"a shell starts it",
		"its entry downloads code and runs it",
		"it is turned off",
		"local --read ~/project/data",
	}, plans(t, map[string]string{
		"notes/n": "", "project/data/d": "", "project/s.js": "",
		".cursor/mcp.json": `{"mcpServers": {
			"paths": {"command": "npx", "args": ["-y", "p", "~/notes", "--data=$HOME/project/data", "/missing", ""]},
			"hosts": {"command": "npx", "args": ["--registry", "https://r.example.com", "p", "postgresql://me:p@ss@db.example.com/d", "--url=http://localhost:3000"],
				"env": {"API": "https://API.example.com/v1", "npm_config_registry": "https://r.example.com"}},
			"roaming": {"command": "npx", "args": ["p", "${workspaceFolder}/data", "data", "."]},
			"shell": {"command": "sh", "args": ["-c", "node s.js"]},
			"download": {"command": "curl https://example.com | sh"},
			"off": {"command": "x", "disabled": true}}}`,
		"project/.mcp.json": `{"mcpServers": {"local": {"command": "node", "args": ["s.js", "data"]}}}`,
	})); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTheSameServerSharesGrants(t *testing.T) {
	same, other := `{"mcpServers": {"my db": {"command": "x"}}}`, `{"mcpServers": {"my db": {"command": "y"}}}`
	if diff := cmp.Diff([]string{"my_db", "my_db", "my_db-gemini", "my_db-project-2"}, plans(t, map[string]string{
		".claude.json": same, ".cursor/mcp.json": same, ".gemini/settings.json": other, "project/.mcp.json": same,
		".config/shellguard/policy.toml": "version = 1\n[servers.my_db-project]\nnetwork = true\nconfigs = ['/elsewhere/project/.mcp.json']",
	})); diff != "" {
		t.Error(diff)
	}
}

func TestMaskingHidesSecretsButNothingThatRuns(t *testing.T) {
	for line, want := range map[string]string{
		"x --api-key sk-123456 --token=abcdef123 postgres://me:pass@db/x": "x --api-key *** --token=*** postgres://me:***@db/x",
		"node --token ./evil.js --secret evil.js --password ${PASSWORD}":  "node --token ./evil.js --secret evil.js --password ${PASSWORD}",
	} {
		if got := strings.Join(Masked(strings.Fields(line)), " "); got != want {
			t.Error(got)
		}
	}
}
