//go:build unix

package source

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFIFOsNeverBlock(t *testing.T) {
	dir := makeTree(t, ".git/HEAD", "a.js")
	for _, name := range []string{"pipe.js", ".gitignore", "package.json"} {
		must(t, unix.Mkfifo(filepath.Join(dir, name), 0o644))
	}
	tree := walk(t, Options{Dir: dir})
	if names(tree.Files) != "a.js" || tree.Skipped != 1 || len(tree.Manifests) > 0 {
		t.Errorf("got %+v", tree)
	}
	if _, err := tree.Read(filepath.Join(dir, "pipe.js")); !errors.Is(err, errNotRegular) {
		t.Errorf("reading gave %v", err)
	}
	if named := walk(t, Options{Dir: dir}, "pipe.js"); len(named.Errors) != 1 {
		t.Errorf("naming one gave %+v", named)
	}
}

func TestUnreadableFolderIsAnError(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads every folder")
	}
	dir := makeTree(t, "a.js")
	must(t, os.Mkdir(filepath.Join(dir, "locked"), 0))
	if tree := walk(t, Options{Dir: dir}); len(tree.Files) != 1 || len(tree.Errors) != 1 {
		t.Errorf("got %+v", tree)
	}
}
