//go:build linux && (amd64 || arm64)

package supervisor

import (
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// ruledFolders spares a program that reads many files of a folder from having each path followed. It holds, by their
// spelling, folders whose files Landlock lets it read. A stale entry lets a call go on, which is always safe.
type ruledFolders map[spelling]*ruledFolder

// A spelling is a folder's path, with the thread for whose working directory it holds.
type spelling struct {
	thread uint32
	path   string
}

type ruledFolder struct {
	fd, uses int
	expires  time.Time
	// linkless is set once a listing has shown that no entry leads elsewhere.
	linkless bool
}

const (
	ruledFolderLifetime = 50 * time.Millisecond
	maxRuledFolders     = 32
	// Listing a folder pays after this many uses, unless it is very large.
	usesBeforeListing = 4
	maxListedBytes    = 64 << 10
)

func (r ruledFolders) covers(thread uint32, at int32, path string) bool {
	folder, name := filepath.Split(path)
	known := r[spelling{thread, folder}]
	if known == nil || at != unix.AT_FDCWD || name == ".." || time.Now().After(known.expires) {
		return false
	}
	if known.uses++; known.uses == usesBeforeListing {
		known.linkless = access.HasNoLinks(known.fd, maxListedBytes)
	}
	if known.linkless {
		return true
	}
	var text [1]byte
	_, err := unix.Readlinkat(known.fd, name, text[:])
	return err != nil
}

func (r ruledFolders) forget() {
	for _, known := range r {
		unix.Close(known.fd)
	}
	clear(r)
}

func (c *call) noteRuledFolder(at int32, path string, p *place) {
	// After a link, the place is not in the folder that the path spells.
	if at != unix.AT_FDCWD || p.folder < 0 || p.followed || p.slash != "" || strings.HasPrefix(p.path, c.Private) ||
		strings.HasPrefix(p.path, "/proc/") || c.Paths.Judge(filepath.Dir(p.path), access.Read) != access.Ruled {
		return
	}
	fd, err := unix.FcntlInt(uintptr(p.folder), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return
	}
	folder, _ := filepath.Split(path)
	key := spelling{c.thread, folder}
	if len(c.ruled) >= maxRuledFolders {
		c.ruled.forget()
	} else if known := c.ruled[key]; known != nil {
		unix.Close(known.fd)
	}
	c.ruled[key] = &ruledFolder{fd: fd, expires: time.Now().Add(ruledFolderLifetime)}
}
