// Command mcp-stdio-shellguard-demo is shellguard's serve.
package main

import (
	"os"

	"github.com/mcp-shellguard/shellguard/internal/cli"
)

func main() { os.Exit(cli.Demo(os.Args[1:])) }
