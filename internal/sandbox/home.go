package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// HoldsHome reports whether a real path is the user's home folder or lies above it. No such folder is granted unasked.
func HoldsHome(folder string) bool {
	if filepath.Dir(folder) == folder {
		return true
	}
	for _, home := range homeFolders() {
		if resolved, err := RealPath(home); err == nil && Inside(folder, resolved) {
			return true
		}
	}
	return false
}

// systemTrees hold the machine's settings and state. Below systemTops there may be projects, as /var/www.
var (
	systemTrees = []string{"/etc", "/proc", "/sys", "/dev", "/run", "/boot", "/var/log", "/var/spool", "/var/mail", "/var/backups", "/private/etc"}
	systemTops  = []string{"/var", "/var/lib", "/usr", "/usr/local", "/home", "/root", "/Users"}
)

const removableDisks = "/run/media"

// DefaultRoot gives the working directory, unless that is where settings and credentials are kept: the home folder or
// above, one of the system's, or a hidden folder of the home folder.
func DefaultRoot() (string, bool) {
	cwd, err := WorkingDirectory()
	if err != nil || HoldsHome(cwd) || InsideAny(systemTrees, cwd) && !Inside(removableDisks, cwd) || slices.Contains(systemTops, cwd) || access.IsSecret(cwd) {
		return "", false
	}
	for _, home := range homeFolders() {
		home, err := RealPath(home)
		if err != nil {
			continue
		}
		entries, _ := os.ReadDir(home)
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' && name != "Library" && name != "AppData" {
				continue
			}
			// Tools keep checkouts in such folders, and those are projects like any other.
			settings, err := RealPath(filepath.Join(home, entry.Name()))
			if err == nil && Inside(settings, cwd) && !inCheckoutBelow(settings, cwd) {
				return "", false
			}
		}
	}
	return cwd, true
}

func inCheckoutBelow(top, folder string) bool {
	for ; folder != top; folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, ".git")) {
			return true
		}
	}
	return false
}

// homeFolders gives $HOME and the account's folder: some MCP clients start a server without the former.
func homeFolders() (homes []string) {
	if home, err := os.UserHomeDir(); err == nil {
		homes = append(homes, home)
	}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	return homes
}
