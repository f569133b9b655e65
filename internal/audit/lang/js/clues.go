package js

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
)

// A file that names a sink has one of sinkNames, or imports one of sinkPackages.
var (
	sinkNames = strings.Fields(`child_process. eval( eval) eval; eval, Function( AsyncFunction Bun.spawn Bun.$ globalThis.Bun
		Deno.run Deno.Command globalThis.Deno StdioClientTransport MCPServerStdio MultiServerMCPClient Experimental_StdioMCPTransport`)
	sinkPackages = strings.Fields(`child_process vm vm2 execa cross-spawn shelljs zx node-pty tinyexec nano-spawn child-process bun
		mcp-use applescript sudo-prompt simple-git worker_threads spawn-rx spawn-async promise-spawn await-spawn teen_process dax
		node-cmd shell-exec osascript python-shell`)

	sinkWords = lang.NewWords(slices.Concat(sinkNames, sinkPackages, []string{"eval (", "Function (", "Function", "Bun.spawnSync"})...)
	// inSpecifier matches the text before a package's name where that is imported.
	inSpecifier = regexp.MustCompile("(\\(|from|import)\\s*[\"'`][\\w@:/-]*$")

	handlerWords = lang.NewWords(strings.Fields(`modelcontextprotocol fastmcp inputSchema tools/call setRequestHandler registerTool
		addTool req.body req.query req.params request.body request.query request.json c.req ctx.query`)...)
)

func (*frontEnd) NamesSink(text string) bool { return NamesSink(text) }

// NamesSink reports whether a file's text names something that starts a process or runs code.
func NamesSink(text string) bool {
	return sinkWords.In(text, func(word string, at int) bool {
		before := text[max(at-64, 0):at]
		if word == "Function" {
			// Other than in a call, it is mostly a type or a word.
			return strings.HasSuffix(strings.TrimRight(before, " "), "=")
		}
		return !slices.Contains(sinkPackages, word) || inSpecifier.MatchString(before)
	})
}

func (*frontEnd) MayServe(text string) bool {
	return handlerWords.In(text, func(string, int) bool { return true })
}
