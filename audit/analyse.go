package audit

import (
	"context"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// analyse reads every file of the tree.
func analyse(ctx context.Context, tree *source.Tree, opts Options) (analysis, error) {
	var result analysis
	for i, file := range tree.Files {
		if err := ctx.Err(); err != nil {
			return analysis{}, err
		}
		if _, err := tree.Read(file.Path); err != nil {
			result.errors = append(result.errors, Error{File: file.Name, Message: err.Error()})
		} else {
			result.scanned++
		}
		if opts.Progress != nil {
			opts.Progress(i+1, len(tree.Files))
		}
	}
	return result, nil
}
