package audit

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

// exampleFiles holds, for each language, a file with a gap for a rule's example.
var exampleFiles = map[string]struct{ name, text string }{
	"JavaScript": {"server.js", `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { exec, execFile, execFileSync, execSync, spawn } from "node:child_process";
import { z } from "zod";
const server = new McpServer({ name: "example", version: "1.0.0" });
%s
`},
	"Python": {"server.py", `import json, os, subprocess
from typing import Literal
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.server.fastmcp import FastMCP
mcp = FastMCP("example")
%s
`},
	"Go": {"server.go", `package example
import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)
type Input struct{ File, Folder, Linter, Name, Ref, Text, Value, Zone string }
func Example(ctx context.Context, server *mcp.Server, folder, formatter, order string) {
%s
}
`},
}

func scanExample(t *testing.T, language, code string) []Finding {
	t.Helper()
	dir, file := t.TempDir(), exampleFiles[language]
	overlay := map[string][]byte{filepath.Join(dir, file.name): fmt.Appendf(nil, file.text, code)}
	report, err := Scan(t.Context(), nil, Options{Dir: dir, Overlay: overlay})
	if err != nil || len(report.Errors) > 0 {
		t.Fatalf("got %+v, %v", report, err)
	}
	return report.Findings
}

func TestRuleExamplesAreTrue(t *testing.T) {
	for _, rule := range Rules() {
		for _, example := range rule.Examples {
			t.Run(rule.ID+"/"+example.Language, func(t *testing.T) {
				before := scanExample(t, example.Language, example.Before)
				if !slices.ContainsFunc(before, func(f Finding) bool {
					// A CRITICAL shape finding takes over the flows of its call.
					return f.ID == rule.ID || rule.Flow && f.Severity == Critical && len(f.Flows) > 0
				}) {
					t.Errorf("the rule does not fire before the fix: %+v", before)
				}
				for _, f := range scanExample(t, example.Language, example.After) {
					if f.ID == rule.ID || len(f.Flows) > 0 {
						t.Errorf("after the fix: %+v", f)
					}
				}
			})
		}
	}
}
