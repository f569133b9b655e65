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
		ToolName:     "git-log",
		Executable:   "git",
		ArgsPatterns: []string{`^log$`, `^--oneline$`, `^-n$`, `^\d+$`},
		Profile:      guard.Strict,
	})
	if err != nil {
		log.Panic(err)
	}
	g, err := guard.New(&registry, guard.Options{Roots: []string{repository}})
	if err != nil {
		log.Panic(err)
	}

	ctx := context.Background()
	result, err := g.Exec(ctx, guard.Call{ToolName: "git-log", Args: []string{"log", "--oneline", "-n", "10"}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Print(result.Stdout[len("abcdef0 "):])
	fmt.Println(result.TrustTier)

	_, err = g.Exec(ctx, guard.Call{ToolName: "git-log", Args: []string{"log", "--output=notes.txt"}})
	fmt.Println(errors.Is(err, guard.CodeDenied), err)
	// Output:
	// Add the notes
	// CRITICAL
	// true git-log: argument 2, "--output=notes.txt", matches none of the patterns
}
