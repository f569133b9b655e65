package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// ordinaryServers are popular ones, with no bundled browser or compiler among them.
var ordinaryServers = strings.Fields(`@modelcontextprotocol/server-filesystem@2026.8.31 @modelcontextprotocol/server-memory@2026.8.31
	@modelcontextprotocol/server-sequential-thinking@2026.8.31 @modelcontextprotocol/server-everything@2026.8.31
	@modelcontextprotocol/server-github@2025.4.8 @modelcontextprotocol/server-slack@2025.4.25 @upstash/context7-mcp@4.7.1
	mcp-server-kubernetes@4.1.7 mcp-server-commands@0.5.0 tavily-mcp@0.2.22 firecrawl-mcp@3.22.2 @notionhq/notion-mcp-server@2.5.2`)

// BenchmarkClients times `shellguard clients` on twelve servers, each installed by itself as npx would. None is run.
func BenchmarkClients(b *testing.B) {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	entries := map[string]any{}
	for _, spec := range ordinaryServers {
		dir, err := install(filepath.Join("clients", spec), []string{spec})
		must(err)
		entries[spec] = map[string]any{"command": "npx", "args": []string{"-y", spec}, "cwd": dir}
	}
	config, shellguard := filepath.Join(b.TempDir(), "mcp.json"), filepath.Join(b.TempDir(), "shellguard")
	text, err := json.Marshal(map[string]any{"mcpServers": entries})
	must(err)
	must(os.WriteFile(config, text, 0o600))
	_, err = output(".", "go", "build", "-o", shellguard, "../cmd/shellguard")
	must(err)

	var cpu time.Duration
	for b.Loop() {
		command := exec.Command(shellguard, "clients", "--json", config)
		out, _ := command.Output() // it exits 1, since input reaches a call
		cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		if strings.Count(string(out), `"status"`) != len(ordinaryServers) || strings.Contains(string(out), `"not-analysed"`) {
			b.Fatalf("not all were scanned: %s", out)
		}
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
}
