//go:build linux

package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/mcp-shellguard/shellguard/guard"
)

func Example() {
	repository, cleanUp := repositoryWithOneCommit()
	defer cleanUp()

	var registry guard.Registry
	err := registry.Register(guard.Entry{
		ToolName:   "git_log",
		Executable: "git",
		Argv:       []any{"log", "--oneline", "-n", "10", "--end-of-options", "{ref}"},
		Params:     map[string]guard.Param{"ref": {Type: guard.Word, Default: "HEAD"}},
	})
	if err != nil {
		log.Panic(err)
	}
	g, err := guard.New(&registry, guard.Options{Roots: []string{repository}})
	if err != nil {
		log.Panic(err)
	}

	ctx := context.Background()
	result, err := g.Exec(ctx, guard.Call{ToolName: "git_log"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Print(result.Stdout[len("abcdef0 "):])
	fmt.Println(result.TrustTier)

	_, err = g.Exec(ctx, guard.Call{ToolName: "git_log", Params: map[string]any{"ref": "--output=x"}})
	fmt.Println(errors.Is(err, guard.CodeDenied), err)
	// Output:
	// Add the notes
	// CRITICAL
	// true git_log: parameter "ref" must be a word (a string with no leading dash, white space or control character), not "--output=x"
}
