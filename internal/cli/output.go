package cli

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

// standardStream returns the stream that an --output value stands for, or nil for a file.
// /dev/stdout can lead to a regular file, which must be written through the stream and not replaced.
func standardStream(path string) *os.File {
	if path == "" || path == "-" || path == "/dev/stdout" {
		return os.Stdout
	}
	if path == "/dev/stderr" {
		return os.Stderr
	}
	return nil
}

// isSaved reports whether a report goes to a file, by --output or by the shell's >.
func isSaved(stream *os.File) bool {
	if stream == nil {
		return true
	}
	info, err := stream.Stat()
	return err == nil && info.Mode().IsRegular()
}

// checkOutput refuses before a long scan what replaceFile would refuse after it.
func checkOutput(path string) error {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return errors.New("it is a folder")
	case err == nil && audit.IsSource(path): // as in `scan --output *.js`, with the report's name forgotten
		return errors.New("it is a source file, which the report would replace")
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}

// replaceFile gives path the contents text. A reader sees the old contents or the new, never a part.
func replaceFile(path, text string) error {
	existing, err := os.Stat(path)
	exists := err == nil
	if exists && (!existing.Mode().IsRegular() || strings.HasPrefix(path, "/dev/fd/")) {
		// A device, a pipe or an inherited descriptor cannot be replaced.
		return writeFile(path, os.O_APPEND, 0, text)
	}
	mode := fs.FileMode(0o666)
	if exists {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = existing.Mode().Perm()
	}
	temporary := filepath.Join(filepath.Dir(path), ".shellguard-"+rand.Text())
	err = writeFile(temporary, os.O_CREATE|os.O_EXCL|os.O_SYNC, mode, text)
	if err == nil && exists {
		keepOwner(temporary, existing)
		err = os.Chmod(temporary, mode) // past the umask
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // the first error is the one to report
	}
	return err
}

func writeFile(path string, flags int, mode fs.FileMode, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, mode)
	if err != nil {
		return err
	}
	if _, err := file.WriteString(text); err != nil {
		_ = file.Close() // the first error is the one to report
		return err
	}
	return file.Close()
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
