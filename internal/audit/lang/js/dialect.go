package js

import (
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

var flowSyntax = regexp.MustCompile(`(?m)^\s*(//|/?\*+).*@(no)?flow\b|^(import typeof|(export )?opaque type|declare export) `)

func isSyntaxError(err error) bool { return strings.HasPrefix(err.Error(), "syntax") }

// explain names the cause where a JavaScript file fails to parse because it has types.
func explain(path, text string, err error) string {
	if !isSyntaxError(err) || source.IsTypeScript(path) {
		return err.Error()
	}
	if flowSyntax.MatchString(text) {
		return "Flow syntax can't be read, so scan the compiled output: " + err.Error()
	}
	if _, asTypeScript := strip("file.tsx", text, api.SourceMapNone); asTypeScript == nil {
		return "it has Flow or TypeScript syntax, which a JavaScript file can't have: " + err.Error()
	}
	return err.Error()
}
