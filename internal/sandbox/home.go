package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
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
