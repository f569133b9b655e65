package access

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sys/unix"
)

// maxDepth bounds the descriptors that a search holds. A folder deeper than this is out of reach.
const maxDepth = 128

// A folder is what a search found in one. It never changes, so that searches can share it.
type folder struct {
	name string
	// stamp tells whether the entries are still the same. It is zero where it can't.
	stamp      stamp
	marks      []mark
	subfolders []*folder
	// repository is set for git's own folder, and unsearched where the folder could hide anything.
	repository, unsearched bool
}

type mark struct {
	name string
	// byDefault and byGlob are the rights that it loses.
	byDefault, byGlob Rights
}

type stamp struct {
	device, inode uint64
	changed       unix.Timespec
}

// stampOf leaves out a folder that has just changed: a further change within the clock's tick would not show.
func stampOf(info *unix.Stat_t, now time.Time) stamp {
	tick := 20 * time.Millisecond
	if info.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	if now.Sub(time.Unix(info.Ctim.Unix())) < tick {
		return stamp{}
	}
	return stamp{uint64(info.Dev), info.Ino, info.Ctim} //nolint:unconvert // its type varies by architecture
}

// stampsEveryChange is false for network and FUSE file systems, where a folder's times may be old or made up.
func stampsEveryChange(folder int) bool {
	const zfs = 0x2fc12fc1
	var system unix.Statfs_t
	return unix.Fstatfs(folder, &system) == nil && slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfs,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
	}, uint32(system.Type))
}

// A search looks for protected paths below a grant.
type search struct {
	globs []glob
	// inodes are protected files that have further names.
	inodes map[uint64]Rights
	// defaults is whether to look for what is protected by default.
	defaults bool
	started  time.Time
}

// searched spares a guard that runs many calls from listing the same folders for each. It still looks at every folder.
var searched, _ = lru.New[string, *folder](64)

func (s search) run(top string) *folder {
	s.started = time.Now()
	if s.inodes != nil {
		return s.visit(unix.AT_FDCWD, top, top, nil, 0)
	}
	key := fmt.Sprint(top, "\x00", s.defaults, s.globs)
	earlier, _ := searched.Get(key)
	found := s.visit(unix.AT_FDCWD, top, top, earlier, 0)
	if found != earlier {
		searched.Add(key, found)
	}
	return found
}

// visit gives what is in a folder now: earlier itself, if nothing in it has changed.
func (s search) visit(at int, name, path string, earlier *folder, depth int) *folder {
	var info unix.Stat_t
	if err := unix.Fstatat(at, name, &info, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &folder{name: name, unsearched: !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) && depth > 0}
	}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR || path == "/proc" || path == "/sys" || path == "/dev" {
		return &folder{name: name}
	}
	found := &folder{name: name, stamp: stampOf(&info, s.started)}
	unchanged := earlier != nil && earlier.stamp == found.stamp && found.stamp != stamp{}
	if unchanged && len(earlier.subfolders) == 0 {
		return earlier
	}
	fd, err := unix.Openat(at, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		// What the command can't enter either, and can't open up, hides nothing from it.
		closed := errors.Is(err, unix.EACCES) && int(info.Uid) != os.Geteuid() && unix.Faccessat(at, name, unix.X_OK, 0) != nil
		return &folder{name: name, unsearched: !closed && !errors.Is(err, unix.ENOENT)}
	}
	defer unix.Close(fd)
	switch {
	case unchanged:
		found.marks, found.repository, found.subfolders = earlier.marks, earlier.repository, slices.Clone(earlier.subfolders)
	case depth >= maxDepth || s.list(fd, path, found, earlier) != nil:
		return &folder{name: name, unsearched: true}
	case !stampsEveryChange(fd):
		found.stamp = stamp{}
	}
	// Looking at a folder that is known is too little work to share.
	share(len(found.subfolders), !unchanged, func(i int) {
		inner, before := s, found.subfolders[i]
		inner.defaults = s.defaults && !isDependencyOrStore(before.name, path, found.repository)
		found.subfolders[i] = inner.visit(fd, before.name, join(path, before.name), before, depth+1)
	})
	if unchanged && slices.Equal(found.subfolders, earlier.subfolders) {
		return earlier
	}
	return found
}

// helpers bounds the goroutines that all searches have beside their own.
var helpers = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)

// share calls do for each index, with what help is free.
func share(count int, wantsHelp bool, do func(int)) {
	const worthSharing = 4
	var next atomic.Int64
	var helping sync.WaitGroup
	take := func() int { return int(next.Add(1)) - 1 }
	for i := take(); i < count; i = take() {
		if wantsHelp && count-i >= worthSharing {
			select {
			case helpers <- struct{}{}:
				helping.Go(func() {
					for i := take(); i < count; i = take() {
						do(i)
					}
					<-helpers
				})
			default:
			}
		}
		do(i)
	}
	helping.Wait()
}

// isDependencyOrStore goes by the name alone. A marker file would let one command hide a folder from the next search.
// So could files that make it look like a bare repository.
func isDependencyOrStore(name, folder string, isRepository bool) bool {
	return slices.Contains(dependencyFolders, name) ||
		isRepository && slices.Contains(repositoryStores, name) && strings.Contains(folder+"/", "/.git/")
}

func (s search) list(fd int, path string, found, earlier *folder) error {
	known := map[string]*folder{}
	if earlier != nil {
		for _, sub := range earlier.subfolders {
			known[sub.name] = sub
		}
	}
	var subfolders []string
	var config, objects, shared bool
	err := eachEntry(fd, func(name string, kind uint8, inode uint64) {
		m := mark{name: name, byDefault: s.inodes[inode]}
		if s.defaults {
			m.byDefault |= byName(path, name)
			if name == ".git" && kind != unix.DT_DIR {
				m.byDefault |= frozen // it says where the repository is
			}
			if name == ".env" && kind == unix.DT_DIR && unix.Faccessat(fd, ".env/pyvenv.cfg", unix.F_OK, 0) == nil {
				m.byDefault = 0 // a virtual environment
			}
			config, shared = config || name == "config" && kind != unix.DT_DIR, shared || name == "commondir"
			objects = objects || name == "objects"
		}
		if len(s.globs) > 0 {
			m.byGlob = byGlobs(s.globs, join(path, name))
		}
		if m.byDefault|m.byGlob != 0 {
			found.marks = append(found.marks, m)
		}
		if kind == unix.DT_DIR && m.byDefault != hidden && m.byGlob != hidden {
			subfolders = append(subfolders, name)
		}
	})
	// HEAD would be a better sign, but a command could take that away before the next search.
	found.repository = s.defaults && (filepath.Base(path) == ".git" || config && objects || shared && strings.Contains(path, "/.git/"))
	for _, name := range subfolders {
		reached := slices.ContainsFunc(s.globs, func(g glob) bool { return g.reaches(join(path, name)) })
		if !reached && (!s.defaults || isDependencyOrStore(name, path, found.repository)) {
			continue
		}
		if known[name] == nil {
			known[name] = &folder{name: name}
		}
		found.subfolders = append(found.subfolders, known[name])
	}
	return err
}

var entryBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// eachEntry lists a folder with its entries' inodes, which os.ReadDir doesn't give.
func eachEntry(fd int, visit func(name string, kind uint8, inode uint64)) error {
	const lengthAt, kindAt, nameAt = 16, 18, 19 // in struct linux_dirent64
	buffer := entryBuffers.Get().(*[32 << 10]byte)
	defer entryBuffers.Put(buffer)
	for {
		n, err := unix.Getdents(fd, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return err
		}
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			name, kind := string(rest[nameAt:nameAt+bytes.IndexByte(rest[nameAt:], 0)]), rest[kindAt]
			if name == "." || name == ".." {
				continue
			}
			var info unix.Stat_t
			if kind == unix.DT_UNKNOWN && unix.Fstatat(fd, name, &info, unix.AT_SYMLINK_NOFOLLOW) == nil {
				kind = uint8(info.Mode >> 12)
			}
			visit(name, kind, binary.NativeEndian.Uint64(rest))
		}
	}
}

// HasNoLinks lists a folder, unless it is larger than that.
func HasNoLinks(folder int, maxBytes int64) bool {
	var info unix.Stat_t
	if unix.Fstat(folder, &info) != nil || info.Size > maxBytes {
		return false
	}
	fd, err := unix.Openat(folder, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	none := true
	return eachEntry(fd, func(_ string, kind uint8, _ uint64) { none = none && kind != unix.DT_LNK }) == nil && none
}

// follow gives the real path of one that need not exist, and the links along the way.
func follow(path string) (resolved string, links []string) {
	const maxLinks = 40
	resolved = "/"
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || len(links) >= maxLinks {
			resolved = next
			continue
		}
		links, rest = append(links, next), append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}
