// Command mcp-stdio-shellguard is shellguard's serve.
package main

import (
	"os"

	"github.com/mcp-shellguard/shellguard/internal/cli"
)

func main() { os.Exit(cli.Server(os.Args[1:])) }
