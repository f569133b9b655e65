package document

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func linkCount(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

// copyOwner also copies extended attributes, in which an access list and a security label live.
func copyOwner(model string, info fs.FileInfo, to *os.File) error {
	names, value := make([]byte, 64<<10), make([]byte, 64<<10)
	if size, err := unix.Listxattr(model, names); err == nil {
		for name := range strings.SplitSeq(string(names[:size]), "\x00") {
			if size, err := unix.Getxattr(model, name, value); err == nil {
				_ = unix.Fsetxattr(int(to.Fd()), name, value[:size], 0) // some are the kernel's to set
			}
		}
	}
	owner := info.Sys().(*syscall.Stat_t)
	return to.Chown(int(owner.Uid), int(owner.Gid))
}

// replace swaps the two files, so that a write at the last moment is seen in the one that came out, and put back.
func replace(target, temporary string, old []byte) error {
	swap := func() error {
		return unix.Renameat2(unix.AT_FDCWD, temporary, unix.AT_FDCWD, target, unix.RENAME_EXCHANGE)
	}
	if swap() != nil {
		return os.Rename(temporary, target) // as on NFS
	}
	if holds(temporary, old) {
		return nil
	}
	if err := swap(); err != nil {
		return err
	}
	return errChanged
}
