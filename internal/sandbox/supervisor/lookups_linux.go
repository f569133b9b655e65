//go:build linux && (amd64 || arm64)

package supervisor

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// execute only names what Landlock will refuse.
func (c *call) execute(name fileName) error {
	p, err := c.locate(name)
	if err != nil || p.file < 0 {
		return c.lookUp(name)
	}
	if p.kind() != unix.S_IFREG || p.info.Mode&0o111 == 0 {
		return errProceed
	}
	// Nothing can be started for the command, so only a rule will do.
	if verdict := c.Paths.Judge(p.path, access.Execute|access.ReadFiles); verdict != access.Ruled {
		// People know /usr/bin/sh by that name, and Python finds its virtual environment by its link.
		if named, err := c.locateEntryOf(name); err == nil && !strings.HasPrefix(named.path, c.Private) {
			p = named
		}
		c.refuseFile("exec", p.path, p.path, verdict)
	} else if interpreter := interpreterOf(p.file); filepath.IsAbs(interpreter) {
		// A grant of a folder of scripts doesn't bring their interpreters.
		if resolved, err := filepath.EvalSymlinks(interpreter); err == nil {
			if verdict := c.Paths.Judge(resolved, access.Execute|access.ReadFiles); verdict != access.Ruled {
				c.refuseFile("exec", interpreter, interpreter, verdict)
			}
		}
	}
	return errProceed
}

func interpreterOf(program int) string {
	file, err := os.Open(ownDescriptor(program))
	if err != nil {
		return ""
	}
	defer file.Close()
	var interpreter string
	_, _ = fmt.Fscanf(io.LimitReader(file, 256), "#!%s", &interpreter)
	return interpreter
}

// lookUp sees a path that is only asked about, so that what the user has doesn't seem to be missing.
func (c *call) lookUp(name fileName) error {
	path, err := c.readPath(name.path)
	if err != nil || !filepath.IsAbs(path) {
		return errProceed
	}
	c.Home.reveal(c.Paths, unix.AT_FDCWD, path)
	// A search of the command's PATH that has come to its last folder has failed.
	if program, ok := strings.CutPrefix(path, "/bin/"); ok && !strings.Contains(program, "/") && unix.Access(path, unix.F_OK) != nil {
		if found, err := exec.LookPath(program); err == nil {
			c.refuseFile("exec", found, found, access.Ungranted)
		}
	}
	return errProceed
}

func (c *call) changeDirectory(name fileName) error {
	c.ruled.forget()
	if name.hasPath && c.Home != nil {
		return c.lookUp(name)
	}
	return errProceed
}

// addWatch watches only what may be read. Landlock would let inotify report every name in any folder.
func (c *call) addWatch() error {
	mask, name := uint32(c.args[2]), byPath(c.args[1], 0)
	if mask&unix.IN_DONT_FOLLOW != 0 {
		name.flags = unix.AT_SYMLINK_NOFOLLOW
	}
	p, err := c.locateFile(name)
	if err != nil {
		return err
	}
	allowed := c.Paths.Judge(p.path, access.List).Allowed()
	if p.kind() != unix.S_IFDIR && p.path != "" {
		// A watcher of a tree would fail at its .env, of which a watch on the folder tells as much.
		allowed = c.Paths.Judge(p.path, access.ReadFiles).Allowed() || c.Paths.Judge(filepath.Dir(p.path), access.List).Allowed()
	}
	// It goes unnamed, since watchers try every folder above the one that they want.
	if !allowed {
		return unix.EACCES
	}
	watcher, err := c.take(c.args[0])
	if err != nil {
		return err
	}
	watch, err := unix.InotifyAddWatch(watcher, ownDescriptor(p.file), mask&^unix.IN_DONT_FOLLOW)
	c.value = int64(watch)
	return err
}
