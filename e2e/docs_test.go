//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	fence := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range fence.FindAllStringSubmatch(readFile(t, filepath.Join(here, "..", page)), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheManualsPoliciesLoad(t *testing.T) {
	loaded := 0
	for _, page := range []string{"README.md", "docs/guard.md", "docs/server.md", "docs/templates.md"} {
		for _, text := range codeBlocks(t, page, "toml") {
			if strings.Contains(text, "[tools.") {
				_, err := guard.LoadPolicy(filepath.Join(folder(t, map[string]string{"policy.toml": text}), "policy.toml"))
				must(t, err)
				loaded++
			}
		}
	}
	if loaded < 3 {
		t.Errorf("only %d policies were found", loaded)
	}
}

func repositoryWithTheManualsPolicy(t *testing.T) string {
	needSandbox(t)
	dir := smallRepository(t)
	must(t, os.WriteFile(filepath.Join(dir, "shellguard.toml"), []byte(codeBlocks(t, "docs/templates.md", "toml")[0]), 0o644))
	return dir
}

func TestInspectorCallsTheManualsTool(t *testing.T) {
	var result mcp.CallToolResult
	inspect(t, &result, repositoryWithTheManualsPolicy(t), []string{"--policy", "shellguard.toml"},
		"--method", "tools/call", "--tool-name", "git_log", "--tool-arg", "count=3", "--tool-arg", "stat=true")
	wantText(t, result.Content[0].(*mcp.TextContent).Text, " Start", "3 files changed")
}

func TestPythonRecipe(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		skipOutsideCI(t, err.Error())
	}
	t.Setenv("PATH", filepath.Dir(shellguard)+":"+os.Getenv("PATH"))
	out, err := command(repositoryWithTheManualsPolicy(t), "python3", "-c", codeBlocks(t, "docs/templates.md", "python")[0]+`
print(run("git_log", ref="main", count=1, stat=True, author=None)["stdout"])
print("exit", run("git_log", ref="missing")["exitCode"])
try:
    run("git_log", ref="--output=x")
except GuardError as error:
    print(error)
`).Output()
	must(t, err)
	wantText(t, string(out), " Start", "3 files changed", "exit 128", `parameter "ref" must be a word`)
}
