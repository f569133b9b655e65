//go:build linux && (amd64 || arm64)

package supervisor

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// A Home makes the real home folder show through a command's private one, so that a setting is never silently missing.
// When the command looks for a path that the real home has, a link to it appears, and Landlock decides as for any link.
// A folder that isn't granted appears as a placeholder, in which the command can keep files of its own.
type Home struct {
	private, original string
	// links and placeholders map paths in the private home to real ones.
	links, placeholders map[string]string
}

// NewHome takes real paths.
func NewHome(private, original string) *Home {
	return &Home{private, original, map[string]string{}, map[string]string{}}
}

func (h *Home) link(path string) (original string, ok bool) {
	if h != nil {
		original, ok = h.links[path]
	}
	return original, ok
}

func (h *Home) placeholder(path string) (original string, ok bool) {
	if h != nil {
		original, ok = h.placeholders[path]
	}
	return original, ok
}

func (h *Home) reveal(paths *access.Map, start int, path string) {
	if h == nil {
		return
	}
	if !filepath.IsAbs(path) {
		path = currentPath(start) + "/" + path
	}
	if !strings.HasPrefix(path, h.private) {
		return
	}
	rest, ok := strings.CutPrefix(filepath.Clean(path), h.private+"/")
	if !ok {
		return
	}
	// The command may change its home meanwhile, so each step is taken from a descriptor and follows no link.
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	folder, err := unix.Openat2(unix.AT_FDCWD, h.private, how)
	relative := ""
	for name := range strings.SplitSeq(rest, "/") {
		if err != nil {
			return
		}
		relative += "/" + name
		next := -1
		if err = h.revealEntry(paths, folder, name, relative); err == nil {
			next, err = unix.Openat2(folder, name, how)
		}
		unix.Close(folder)
		folder = next
	}
	if err == nil {
		unix.Close(folder)
	}
}

func (h *Home) revealEntry(paths *access.Map, folder int, name, relative string) error {
	original, err := filepath.EvalSymlinks(h.original + relative)
	if err != nil {
		return err
	}
	info, err := os.Stat(original)
	if err != nil {
		return err
	}
	need := access.ReadFiles
	if info.IsDir() {
		need = access.List
	}
	granted := paths.Judge(original, need).Allowed()
	switch {
	// git has been given its part of these. A shell looks for its profile unasked, and complains if it is refused.
	case !granted && (relative == "/.gitconfig" || relative == "/.config/git" || access.IsShellProfile(relative[1:])):
		return unix.ENOENT
	case granted || !info.IsDir():
		if unix.Symlinkat(original, folder, name) == nil {
			h.links[h.private+relative] = original
		}
	case unix.Mkdirat(folder, name, 0o700) == nil:
		h.placeholders[h.private+relative] = original
	}
	return nil
}
