//go:build !linux

package document

import (
	"io/fs"
	"os"
)

// With no sandbox here, the only edit is an undo.

func linkCount(fs.FileInfo) int { return 1 }

func copyOwner(string, fs.FileInfo, *os.File) error { return nil }

func replace(target, temporary string, _ []byte) error { return os.Rename(temporary, target) }
