// Command bench measures the auditor on published MCP servers. The code that it fetches is only read.
//
//	go run ./bench accuracy
//	go run ./bench fixes
//	go run ./bench speed
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

var (
	cache  = flag.String("cache", defaultCache(), "where to keep what is fetched")
	clones = flag.String("clones", "", "a folder of git clones named OWNER+NAME, to use in place of GitHub")
	runs   = flag.Int("runs", 5, "how often each command is timed")
)

func defaultCache() string {
	dir, _ := os.UserCacheDir()
	return filepath.Join(dir, "shellguard-bench")
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	measure := map[string]func(shellguard string) error{"accuracy": accuracy, "fixes": fixes, "speed": speed}[flag.Arg(0)]
	if measure == nil || flag.NArg() != 1 {
		log.Fatal("usage: go run ./bench [FLAGS] accuracy|fixes|speed")
	}
	shellguard := filepath.Join(*cache, "shellguard")
	_, err := output(".", "go", "build", "-o", shellguard, "github.com/mcp-shellguard/shellguard/cmd/shellguard")
	if err == nil {
		err = measure(shellguard)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// output runs a command that must succeed.
func output(dir, program string, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, &complaint
	out, err := command.Output()
	if err != nil {
		return out, fmt.Errorf("%s: %w: %s", command, err, &complaint)
	}
	return out, nil
}

// once gives a folder of the cache, which fill makes if it isn't there.
func once(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(*cache, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := dir + ".partial"
	defer os.RemoveAll(partial)
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}
