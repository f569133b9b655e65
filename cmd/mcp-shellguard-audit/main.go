// Command mcp-shellguard-audit is shellguard's scan, with Markdown as its default format.
package main

import (
	"os"

	"github.com/mcp-shellguard/shellguard/internal/cli"
)

func main() { os.Exit(cli.Audit(os.Args[1:])) }
