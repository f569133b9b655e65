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
	// MCP clients start servers with a reduced environment, so $HOME alone is not enough.
	fromEnv, _ := os.UserHomeDir()
	homes := []string{fromEnv}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	for _, home := range homes {
		if resolved, err := RealPath(home); err == nil && Inside(folder, resolved) {
			return true
		}
	}
	return false
}
