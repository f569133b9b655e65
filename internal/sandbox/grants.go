package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/relay"
)

// Grants is what a command may reach beyond the system's files and its private folder. Every path is absolute and has
// no link in it; one that has gained a link by the time of a run fails that run.
type Grants struct {
	Read, Write, Exec []string
	Network           bool
	// Hosts are NAME[:PORT] for TCP, and Sockets the paths of unix sockets.
	Hosts, Sockets []string
	// DenyRead and DenyWrite are globs for what stays out of reach inside the other grants.
	DenyRead, DenyWrite []string
	// Policies are the policy files in use, which no write grant on a folder covers.
	Policies []string

	// installed and ownCode are those of the paths above that the operator didn't name, but that a program needs.
	installed, ownCode []string
	// searchPath lets the command find by name the programs that it may start.
	searchPath []string
}

// AllowRead grants reading files or folders, which must exist.
func (g *Grants) AllowRead(paths ...string) error { return appendReal(&g.Read, paths) }

// AllowWrite grants reading and writing files or folders, which must exist, and changing their modes and times.
func (g *Grants) AllowWrite(paths ...string) error { return appendReal(&g.Write, paths) }

// AllowHosts grants TCP to each NAME[:PORT], where a name may be an address or begin with "*.".
func (g *Grants) AllowHosts(hosts ...string) error {
	for _, text := range hosts {
		host, err := relay.ParseHost(text)
		if err != nil {
			return err
		}
		g.Hosts = unique(append(slices.Clip(g.Hosts), host.String()))
	}
	return nil
}

// AllowSockets grants connecting to unix sockets. One that doesn't exist yet needs only its folder to.
func (g *Grants) AllowSockets(paths ...string) error {
	for _, path := range paths {
		resolved, err := RealPath(path)
		if errors.Is(err, fs.ErrNotExist) {
			resolved, err = RealPath(filepath.Dir(path))
			resolved = filepath.Join(resolved, filepath.Base(path))
		} else if info, statErr := os.Stat(resolved); statErr == nil && info.Mode().Type() != fs.ModeSocket {
			err = fmt.Errorf("%q is not a unix socket", path)
		}
		if err != nil {
			return err
		}
		g.Sockets = append(slices.Clip(g.Sockets), resolved)
	}
	return nil
}

// DenyReading hides what matches the globs, whatever else is granted. A glob that isn't absolute matches at any depth,
// unless it begins with "./", which is the working directory.
func (g *Grants) DenyReading(globs ...string) error { return appendGlobs(&g.DenyRead, globs) }

// DenyWriting keeps what matches the globs from being changed. They are read as for DenyReading.
func (g *Grants) DenyWriting(globs ...string) error { return appendGlobs(&g.DenyWrite, globs) }

// ProtectPolicy keeps policy files from being changed through a write grant on a folder above them.
func (g *Grants) ProtectPolicy(paths ...string) error {
	for _, path := range paths {
		// The path as it is given counts too, since a link along it could be replaced.
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		g.Policies = unique(append(slices.Clip(g.Policies), absolute))
	}
	return nil
}

var globSyntax = regexp.MustCompile(`[][*?{}\\]`)

func appendGlobs(to *[]string, globs []string) error {
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
			return fmt.Errorf("%q is not a glob", glob)
		}
		if glob == "." || glob == ".." || strings.HasPrefix(glob, "./") || strings.HasPrefix(glob, "../") {
			cwd, err := WorkingDirectory()
			if err != nil {
				return err
			}
			glob = filepath.Join(globSyntax.ReplaceAllString(filepath.ToSlash(cwd), `\$0`), glob)
		}
		*to = append(slices.Clip(*to), glob)
	}
	return nil
}

// AllowExec grants starting programs, each a name, a path or a folder of programs.
func (g *Grants) AllowExec(names ...string) error {
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.IsDir() && filepath.Base(name) != name {
			if err := g.allowProgramFolder(name); err != nil {
				return err
			}
			continue
		}
		program, err := FindProgram(name)
		if err != nil {
			return err
		}
		g.AllowProgram(program)
	}
	return nil
}

func (g *Grants) allowProgramFolder(folder string) error {
	if err := appendReal(&g.Exec, []string{folder}); err != nil {
		return err
	}
	g.searchPath = append(g.searchPath, g.Exec[len(g.Exec)-1])
	// The programs in it need the system's dynamic loader, which the shell names.
	if loader, err := RealPath(elfLoader("/bin/sh")); err == nil {
		g.imply(&g.Exec, &g.installed, []string{loader})
	}
	return nil
}

// AllowProgram grants starting a program, and reading what belongs to it.
func (g *Grants) AllowProgram(p Program) {
	g.imply(&g.Exec, &g.installed, p.exec)
	g.imply(&g.Read, &g.installed, p.read)
	g.searchPath = unique(slices.Concat(g.searchPath, p.searchPath))
}

// imply adds paths that the operator didn't name. One that is named as well is then listed twice.
func (g *Grants) imply(to, kind *[]string, paths []string) {
	for _, path := range paths {
		if !slices.Contains(*kind, path) || !slices.Contains(*to, path) {
			*to, *kind = append(slices.Clip(*to), path), append(slices.Clip(*kind), path)
		}
	}
}

// Explain says what was granted, for a user whose command has failed.
func (g Grants) Explain() string {
	list := func(paths []string, always ...string) string {
		return Printable(strings.Join(append(unique(paths), always...), ", "))
	}
	network := "off"
	if g.Network {
		network = "on"
	} else if len(g.Hosts) > 0 {
		network = "TCP to " + list(g.Hosts)
	}
	text := fmt.Sprintf("  read:    %s\n  write:   %s\n  exec:    %s\n  network: %s",
		list(g.Read, "system libraries"), list(g.Write, "its private $HOME"), list(g.Exec), network)
	if len(g.Sockets) > 0 {
		text += "\n  sockets: " + list(g.Sockets)
	}
	text += "\n  hidden:  " + list(g.DenyRead, ".env, other credentials and clients' configs (unless named above)")
	if len(g.Write) > 0 {
		text += "\n  fixed:   " + list(slices.Concat(g.DenyWrite, g.Policies), "git's hooks and config and editors' and shells' settings (unless named above)")
	}
	if support, err := Probe(); err == nil && support.Shortfall() != "" {
		text += "\n  note:    " + support.Shortfall()
	}
	return text
}

// Printable escapes what a terminal would act on.
func Printable(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

func appendReal(to *[]string, paths []string) error {
	for _, path := range paths {
		resolved, err := RealPath(path)
		if err != nil {
			return err
		}
		*to = append(slices.Clip(*to), resolved)
	}
	return nil
}

// RealPath resolves links and ".." as the kernel would, and makes the path absolute.
func RealPath(path string) (string, error) {
	if path == "" {
		return "", errors.New("a path is empty")
	}
	full := path
	if !filepath.IsAbs(path) {
		cwd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// Join would cancel "link/.." by its spelling.
		full = cwd + string(filepath.Separator) + path
	}
	resolved, err := filepath.EvalSymlinks(full)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", fmt.Errorf("%q: %w", path, err)
	}
	return resolved, nil
}

// Inside reports whether path is folder or lies below it. Both are real paths.
func Inside(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator))
}

// InsideAny is Inside for any of the folders.
func InsideAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Inside(folder, path) })
}

// ExpandHome replaces a leading "~" with the home folder, for paths from files that no shell has read.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if homes := homeFolders(); len(homes) > 0 {
			return homes[0] + path[1:]
		}
	}
	return path
}
