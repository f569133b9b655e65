//go:build linux

package guard_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// repositoryWithOneCommit holds notes.txt, changed since its commit.
func repositoryWithOneCommit() (folder string, cleanUp func()) {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	folder, err := os.MkdirTemp("", "repository")
	check(err)
	notes := filepath.Join(folder, "notes.txt")
	check(os.WriteFile(notes, []byte("first\n"), 0o644))
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "Add the notes"}} {
		git := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
		git.Dir, git.Env = folder, []string{"HOME=" + folder}
		check(git.Run())
	}
	check(os.WriteFile(notes, []byte("second\n"), 0o644))
	return folder, func() { os.RemoveAll(folder) }
}
