package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

func TestGitLog(t *testing.T) {
	if _, err := sandbox.Probe(); err != nil {
		t.Skip(err)
	}
	t.Chdir(t.TempDir())
	for _, line := range []string{"init", "-c user.name=test -c user.email=test@example.invalid commit --allow-empty -m Start"} {
		git := exec.Command("git", strings.Fields(line)...)
		git.Env = []string{"HOME=."}
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	server, err := newServer()
	if err != nil {
		t.Fatal(err)
	}
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	go func() { _ = server.Run(t.Context(), serverEnd) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	for ref, want := range map[string]string{
		"HEAD": " Start", "missing": "git failed", "--output": "no leading dash", "HEAD; touch marker": "must be a word",
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "git_log", Arguments: logArgs{ref}})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, want) || result.IsError != (ref != "HEAD") {
			t.Errorf("%q gave %q, isError %v", ref, text, result.IsError)
		}
	}
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("the repository now holds %v", files)
	}
}
