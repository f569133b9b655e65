package access

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/gitconfig"
)

// A Map holds one run's grants and what is kept out of them. All its paths are real.
type Map struct {
	grants    []Grant
	globs     []glob
	home      string
	protected map[string]protection
	// split holds the folders that lead to protected paths, and the rights that their rules must lack.
	split map[string]Rights
	// pinned, like split folders, can't be moved or removed.
	pinned []string
	// withheld is all that some rule lacks of its grant.
	withheld Rights
	// linked holds protected files that have further names.
	linked map[uint64]Rights

	// The rest is filled by AddRules, for Judge.
	granted map[string]Rights
	rules   map[string]rule
	// guarded finds protected paths and split folders again, should someone outside have moved them.
	guarded map[Identity]string
}

// A protection is the rights that a path, and all below it, loses.
type protection struct {
	byDefault, byGlob Rights
	// unsearched marks a folder that could hide anything.
	unsearched bool
}

func (p protection) loses() Rights { return p.byDefault | p.byGlob }

// NewMap searches the grants for what is protected at this moment.
func NewMap(grants []Grant, except Exceptions) *Map {
	m := &Map{grants: slices.Clone(grants), home: except.Home, protected: map[string]protection{}, split: map[string]Rights{}}
	writes := slices.ContainsFunc(grants, func(g Grant) bool { return g.Rights&Write != 0 && g.Origin == Named })
	m.deny(except.DenyRead, hidden)
	if writes {
		m.deny(except.DenyWrite, frozen)
		for _, path := range except.Fixed {
			m.protect(path, protection{byDefault: frozen})
		}
	}
	if len(except.DenyRead)+len(except.DenyWrite) > 0 {
		for i, g := range m.grants {
			if g.Origin == System {
				m.grants[i].Path, _ = follow(g.Path)
			}
		}
	}
	m.searchGrants(nil, writes)
	if m.linked != nil {
		m.searchGrants(m.linked, writes)
	}
	m.lift()
	m.splitFolders()
	return m
}

// Withholds reports whether the rules lack some of these rights where they are granted.
func (m *Map) Withholds(rights Rights) bool { return m.withheld&rights != 0 }

func (m *Map) deny(texts []string, loses Rights) {
	globs, paths := literalGlobs(texts, loses)
	m.globs = append(m.globs, globs...)
	for _, path := range paths {
		m.protect(path, protection{byGlob: loses})
	}
}

func (m *Map) searchGrants(inodes map[uint64]Rights, writes bool) {
	done := map[string]bool{}
	for _, g := range m.grants {
		s := search{inodes: inodes, defaults: g.Origin <= OwnCode && !slices.Contains(dependencyFolders, filepath.Base(g.Path))}
		for _, glob := range m.globs {
			// A glob for any depth is about the operator's files. In a runtime, "*.pem" would hide its certificates.
			if g.Origin != Private && glob.reaches(g.Path) && (glob.base != "" || g.Origin <= OwnCode) {
				s.globs = append(s.globs, glob)
			}
		}
		if done[g.Path] || !s.defaults && len(s.globs) == 0 {
			continue
		}
		done[g.Path] = s.defaults
		for path := g.Path; path != ""; path = parent(path) {
			for _, glob := range s.globs {
				if (path == g.Path || glob.base != "") && glob.matches(path) {
					m.protect(path, protection{byGlob: glob.loses})
				}
			}
		}
		m.collect(g.Path, s.run(g.Path), writes)
	}
	for _, g := range m.grants {
		var info unix.Stat_t
		if g.Origin == Named && g.Rights&Write != 0 && unix.Lstat(g.Path, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR {
			for _, name := range settingsIn(g.Path) {
				m.protect(join(g.Path, name), protection{byDefault: frozen})
			}
		}
	}
}

func (m *Map) collect(path string, found *folder, writes bool) {
	if found.unsearched {
		m.protect(path, protection{byDefault: hidden, unsearched: true})
	}
	for _, mark := range found.marks {
		if mark.name == ".git" && writes && mark.byGlob == 0 {
			// Only a link to the repository is fixed, and not all that it leads to.
			m.add(join(path, mark.name), protection{byDefault: mark.byDefault})
		} else if writes || mark.byDefault|mark.byGlob == hidden {
			m.protect(join(path, mark.name), protection{byDefault: mark.byDefault, byGlob: mark.byGlob})
		}
	}
	if found.repository && writes {
		m.protectRepository(path)
	}
	for _, sub := range found.subfolders {
		if len(sub.marks)+len(sub.subfolders) > 0 || sub.repository || sub.unsearched {
			m.collect(join(path, sub.name), sub, writes)
		}
	}
}

func (m *Map) protectRepository(path string) {
	for _, name := range repositorySettings {
		m.protect(join(path, name), protection{byDefault: frozen})
	}
	m.pinned = append(m.pinned, join(path, "objects"))
	reader := gitconfig.Reader{Home: m.home, EveryInclude: true}
	settings := reader.Read(join(path, "config"))
	elsewhere := reader.Included
	for _, s := range settings {
		if s.Key == "core.hookspath" && s.Value != "" {
			// husky's hooks only start those of the folder above.
			elsewhere = append(elsewhere, reader.Path(strings.TrimSuffix(s.Value, "/_"), strings.TrimSuffix(path, "/.git")))
		}
	}
	for _, path := range elsewhere {
		if !strings.HasPrefix(path, "/dev/") {
			m.protect(path, protection{byDefault: frozen})
		}
	}
}

// protect covers what a path leads to, and fixes the links on the way. Of a path that doesn't exist, the first missing
// part can't be created.
func (m *Map) protect(path string, p protection) {
	resolved, links := follow(path)
	fixed := protection{byDefault: p.byDefault & frozen, byGlob: p.byGlob & frozen}
	for _, link := range links {
		m.add(link, fixed)
	}
	// A link in a checkout must not take away what lies outside it, such as a program's runtime.
	if p.byGlob == 0 && !slices.ContainsFunc(m.grants, func(g Grant) bool { return g.Origin <= OwnCode && within(g.Path, resolved) }) {
		return
	}
	var info unix.Stat_t
	for unix.Lstat(resolved, &info) == unix.ENOENT && unix.Lstat(parent(resolved), &info) == unix.ENOENT {
		resolved, p = parent(resolved), fixed
	}
	isNew := m.protected[resolved].byDefault&p.byDefault != p.byDefault
	m.add(resolved, p)
	if isNew && info.Mode&unix.S_IFMT == unix.S_IFDIR && !p.unsearched {
		m.protectOtherNames(resolved, protection{byDefault: p.byDefault}, otherNamesDepth)
	}
	m.noteFurtherNames(&info, p)
}

func (m *Map) noteFurtherNames(info *unix.Stat_t, p protection) {
	if info.Mode&unix.S_IFMT == unix.S_IFREG && info.Nlink > 1 && m.linked[info.Ino]&p.loses() != p.loses() {
		if m.linked == nil {
			m.linked = map[uint64]Rights{}
		}
		m.linked[info.Ino] |= p.loses()
	}
}

// otherNamesDepth reaches .claude/hooks/NAME, but not into the checkouts and caches that such folders hold.
const otherNamesDepth = 2

// protectOtherNames covers the files of a protected folder that also lie elsewhere, as a hook that is a link to one of
// the project's scripts.
func (m *Map) protectOtherNames(folder string, p protection, depth int) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		var info unix.Stat_t
		switch path := join(folder, entry.Name()); {
		case entry.IsDir() && depth > 1:
			m.protectOtherNames(path, p, depth-1)
		case entry.Type() == fs.ModeSymlink:
			if target, _ := follow(path); !within(target, path) && !within(folder, target) {
				m.protect(path, p)
			}
		case entry.Type().IsRegular() && unix.Lstat(path, &info) == nil:
			m.noteFurtherNames(&info, p)
		}
	}
}

func (m *Map) add(path string, p protection) {
	had := m.protected[path]
	m.protected[path] = protection{had.byDefault | p.byDefault, had.byGlob | p.byGlob, had.unsearched || p.unsearched}
}

// lift settles between grants and protections: a default gives way to a grant that names its path, and all else holds
// against the grants at or below it.
func (m *Map) lift() {
	for _, g := range m.grants {
		if p, ok := m.protected[g.Path]; ok && (g.Origin == Named && !p.unsearched || g.Origin == Private) {
			p.byDefault &^= g.Rights | Execute
			if m.protected[g.Path] = p; p.loses() == 0 || g.Origin == Private {
				delete(m.protected, g.Path)
			}
		}
	}
	for i, g := range m.grants {
		for path := g.Path; path != "" && g.Origin != Private && len(m.protected) > 0; path = parent(path) {
			p := m.protected[path]
			m.grants[i].Rights &^= p.byGlob
			if g.Origin == OwnCode || g.Origin == Installed || p.unsearched && path == g.Path {
				m.grants[i].Rights &^= p.byDefault
			}
		}
	}
}

func (m *Map) splitFolders() {
	for _, g := range m.grants {
		// Other commands' private folders will appear beside this one.
		if g.Origin == Private && slices.ContainsFunc(m.grants, func(o Grant) bool { return o.Path != g.Path && within(o.Path, g.Path) }) {
			m.splitAbove(g.Path, hidden&^Execute)
		}
	}
	for path, p := range m.protected {
		// Starting a program needs the right to read it, so that one may stay whole.
		loses := p.loses() &^ Execute
		var info unix.Stat_t
		if loses&List != 0 && unix.Lstat(path, &info) == nil && info.Mode&unix.S_IFMT != unix.S_IFDIR {
			loses &^= List
		}
		m.splitAbove(path, loses)
	}
	for _, g := range m.grants {
		m.withheld |= g.Rights & m.split[g.Path]
	}
}

func (m *Map) splitAbove(path string, loses Rights) {
	for path = parent(path); path != "" && m.split[path]&loses != loses; path = parent(path) {
		m.split[path] |= loses
	}
}
