// Command shellguard audits MCP servers for command injection and runs commands in a sandbox.
package main

import (
	"os"

	"github.com/mcp-shellguard/shellguard/internal/cli"
)

func main() { os.Exit(cli.Shellguard(os.Args[1:])) }
