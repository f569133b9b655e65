package audit

import (
	"fmt"
	"slices"
	"strings"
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

func TestRuleExamplesAreTrue(t *testing.T) {
	for _, rule := range Rules() {
		for _, example := range rule.Examples {
			t.Run(rule.ID+"/"+example.Language, func(t *testing.T) {
				dir, file := t.TempDir(), exampleFiles[example.Language]
				writeTree(t, dir, map[string]string{file.name: fmt.Sprintf(file.text, example.Before)})
				before, changes := fixTree(t, dir)
				if !slices.ContainsFunc(before.Findings, func(f Finding) bool {
					// A CRITICAL shape finding takes over the flows of its call.
					return f.ID == rule.ID || rule.Flow && f.Severity == Critical && len(f.Flows) > 0
				}) {
					t.Errorf("the rule does not fire before the fix: %+v", before.Findings)
				}
				if example.After == "" {
					return
				}
				if len(changes) != 1 || !strings.Contains(string(changes[0].After), example.After) {
					t.Fatalf("the fix is not the example's: %s", changes)
				}
				after, _ := planFixes(t, dir)
				for _, f := range after.Findings {
					if f.ID == rule.ID || len(f.Flows) > 0 {
						t.Errorf("after the fix: %+v", f)
					}
				}
			})
		}
	}
}
