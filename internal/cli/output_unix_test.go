//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestReplacedFileKeepsItsOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.js")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chown(path, 1234, 5678); err != nil {
		t.Skipf("only root can give a file away: %v", err)
	}
	if err := replaceFile(path, "new"); err != nil {
		t.Fatal(err)
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil || stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("got %d:%d, %v", stat.Uid, stat.Gid, err)
	}
}
