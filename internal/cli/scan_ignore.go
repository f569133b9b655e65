package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// spreadIgnore reads `scan PATH --ignore A B` as mcp-stdio-shellguard did: once a path has been given,
// the words up to the next flag are all globs.
func spreadIgnore(scan *cobra.Command, args []string) (spread []string) {
	if len(args) == 0 || args[0] != scan.Name() {
		return args
	}
	spread = []string{args[0]}
	hasPath, inGlobs := false, false
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(spread, args[i:]...)
		case strings.HasPrefix(arg, "-"):
			spread, inGlobs = append(spread, arg), arg == "--ignore" && hasPath
			if flag := scan.Flags().Lookup(strings.TrimPrefix(arg, "--")); flag != nil && flag.NoOptDefVal == "" && i+1 < len(args) {
				i++
				spread = append(spread, args[i])
			}
		case inGlobs:
			spread = append(spread, "--ignore="+arg)
		default:
			spread, hasPath = append(spread, arg), true
		}
	}
	return spread
}

// readGlobs reads one glob a line, apart from blank lines and comments.
func readGlobs(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := source.Decode(data)
	globs := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	for i := range globs {
		globs[i] = strings.TrimSpace(globs[i])
	}
	return slices.DeleteFunc(globs, func(glob string) bool { return glob == "" || glob[0] == '#' }), err
}
