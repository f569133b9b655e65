package access

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A rule holds for a file, not for its path.
type rule struct {
	rights Rights
	file   Identity
	folder bool
}

// An Identity tells a file from one that has taken over its inode's number.
type Identity struct {
	major, minor uint32
	inode        uint64
	born         unix.StatxTimestamp
}

func identify(at int, path string) (id Identity, isFolder, ok bool) {
	var info unix.Statx_t
	err := unix.Statx(at, path, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_BTIME, &info)
	return Identity{info.Dev_major, info.Dev_minor, info.Ino, info.Btime}, info.Mode&unix.S_IFMT == unix.S_IFDIR, err == nil
}

// Identify gives an open file's identity.
func Identify(fd int) (Identity, bool) {
	id, _, ok := identify(fd, "")
	return id, ok
}

// An AddRule adds a Landlock rule for an open file or folder.
type AddRule func(fd int, rights Rights, origin Origin, maybeFolder bool) error

// AddRules adds the rules that come closest to the grants. With judged, it notes what Judge needs to know of every path,
// and without, only of what may be written.
func (m *Map) AddRules(add AddRule, judged bool) error {
	m.granted, m.rules = map[string]Rights{}, map[string]rule{}
	for _, g := range m.grants {
		if err := m.addGrant(g, add, judged || g.Rights&Write != 0 && g.Origin != System); err != nil {
			return fmt.Errorf("granting %q: %w", g.Path, err)
		}
	}
	if !judged && !m.Withholds(Write) {
		return nil
	}
	m.guarded = map[Identity]string{}
	guard := func(path string) {
		if id, _, ok := identify(unix.AT_FDCWD, path); ok {
			m.guarded[id] = path
		}
	}
	for path := range m.protected {
		guard(path)
	}
	for path := range m.split {
		guard(path)
	}
	return nil
}

func (m *Map) addGrant(g Grant, add AddRule, judged bool) error {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC}
	if g.Origin != System {
		// A command that may write could swap a granted path or another's private folder for a link, and so widen that run.
		how.Resolve = unix.RESOLVE_NO_SYMLINKS
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, g.Path, &how)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.EACCES), errors.Is(err, unix.ENOTDIR):
		return nil // what this process can't reach needs no rule
	case errors.Is(err, unix.ELOOP):
		return errors.New("it has become a link since it was granted")
	case err != nil:
		return err
	}
	defer unix.Close(fd)
	if g.Origin == System && judged {
		if resolved, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)); err == nil {
			g.Path = resolved
		}
	}
	m.granted[g.Path] |= g.Rights
	return m.addBelow(fd, g, add, judged, true)
}

func (m *Map) addBelow(fd int, g Grant, add AddRule, judged, maybeFolder bool) error {
	whole, rest := g.Rights&^m.split[g.Path], g.Rights&m.split[g.Path]
	if judged {
		if id, isFolder, ok := identify(fd, ""); ok {
			m.rules[g.Path] = rule{m.rules[g.Path].rights | whole, id, isFolder}
		}
	}
	if whole != 0 {
		if err := add(fd, whole, g.Origin, maybeFolder); err != nil {
			return err
		}
	}
	if rest == 0 {
		return nil
	}
	listing, err := unix.Openat(fd, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // its entries go without rules
	}
	defer unix.Close(listing)
	var failed error
	err = eachEntry(listing, func(name string, kind uint8, _ uint64) {
		entry := Grant{join(g.Path, name), rest, g.Origin}
		entry.Rights &^= m.protected[entry.Path].loses()
		// A private folder may be younger than the search.
		if failed != nil || kind == unix.DT_LNK || entry.Rights == 0 || isPrivate(name) || kind != unix.DT_DIR && entry.Rights == List {
			return
		}
		child, err := unix.Openat(fd, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return
		}
		defer unix.Close(child)
		var info unix.Stat_t
		if m.linked != nil && unix.Fstat(child, &info) == nil {
			entry.Rights &^= m.linked[info.Ino]
		}
		failed = m.addBelow(child, entry, add, judged, kind == unix.DT_DIR)
	})
	return errors.Join(failed, err)
}

// A Verdict is what becomes of an access.
type Verdict uint8

// The verdicts.
const (
	// Ruled is allowed by Landlock itself.
	Ruled Verdict = iota
	// Granted is refused by Landlock, but may be done for the command.
	Granted
	Ungranted
	// Protected is kept out of a grant by default, and Denied by the operator.
	Protected
	Denied
)

// Allowed reports whether the command is to get its way.
func (v Verdict) Allowed() bool { return v <= Granted }

// Judge decides on an access to a real path, which need not exist.
func (m *Map) Judge(path string, need Rights) Verdict {
	var have, granted Rights
	var lost protection
	top := ""
	for at := path; at != ""; at = parent(at) {
		p := m.protected[at]
		lost.byDefault, lost.byGlob = lost.byDefault|p.byDefault, lost.byGlob|p.byGlob
		granted |= m.granted[at]
		if have |= m.granted[at] &^ lost.loses(); have&need == need {
			top = at
			break
		}
	}
	switch {
	case top != "" && m.isRuled(path, need):
		return Ruled
	case top != "":
		return m.judgeUnruled(top, path, need)
	case lost.byGlob&need != 0:
		return Denied
	case lost.byDefault&need != 0 && (granted|have)&need == need:
		return Protected
	}
	return Ungranted
}

func (m *Map) isRuled(path string, need Rights) bool {
	for at := path; at != "" && need != 0; at = parent(at) {
		if r := m.rules[at]; r.rights&need != 0 {
			if id, _, ok := identify(unix.AT_FDCWD, at); ok && id == r.file {
				need &^= r.rights
			}
		}
	}
	return need == 0
}

// judgeUnruled looks at what has appeared in a grant since the start. The command can't move what is protected, but its
// user can.
func (m *Map) judgeUnruled(top, path string, need Rights) Verdict {
	if r := m.rules[top]; r.folder {
		if id, _, ok := identify(unix.AT_FDCWD, top); !ok || id != r.file {
			return Ungranted
		}
	}
	writable := false
	for at := parent(path); at != ""; at = parent(at) {
		writable = writable || m.granted[at]&Write != 0
	}
	for at := path; at != top; at = parent(at) {
		folder := parent(at)
		name, _ := below(folder, at)
		if byGlobs(m.globs, at)&need != 0 {
			return Denied
		}
		// Where the command may write, a new file of a protected name may be its own.
		if isPrivate(name) || !writable && byName(folder, name)&need != 0 {
			return Protected
		}
		if id, _, ok := identify(unix.AT_FDCWD, at); ok && m.WasMoved(id, at, need) {
			return Protected
		}
	}
	return Granted
}

// WasMoved reports whether the file at a path started out elsewhere, where it lacked these rights.
func (m *Map) WasMoved(id Identity, path string, need Rights) bool {
	was, ok := m.guarded[id]
	return ok && was != path && (m.protected[was].loses()|m.split[was])&need != 0
}

// JudgeEntry decides on creating, removing or replacing a folder's entry.
func (m *Map) JudgeEntry(path string) Verdict {
	folder := parent(path)
	verdict := m.Judge(folder, Write)
	if verdict != Granted {
		return verdict
	}
	name, _ := below(folder, path)
	if m.split[path] != 0 || slices.Contains(m.pinned, path) || m.protected[join(folder, strings.ToLower(name))].byDefault != 0 {
		return Protected
	}
	return max(Granted, m.Judge(path, Write))
}

// MayChangeMode is Judge for a mode or times. A folder that couldn't be searched may be opened up for the next search.
func (m *Map) MayChangeMode(path string) Verdict {
	if m.protected[path].unsearched {
		path = parent(path)
	}
	return m.Judge(path, Write)
}
