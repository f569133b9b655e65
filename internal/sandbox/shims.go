package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A version manager's shim starts a dozen programs to choose one. Granting those would grant a shell, so the manager
// is asked once, with "NAME which PROGRAM", and its answer runs instead.
var versionManagers = []versionManager{
	{"pyenv", "PYENV_ROOT", "~/.pyenv", "shims"},
	{"nodenv", "NODENV_ROOT", "~/.nodenv", "shims"},
	{"rbenv", "RBENV_ROOT", "~/.rbenv", "shims"},
	{"asdf", "ASDF_DATA_DIR", "~/.asdf", "shims"},
	{"mise", "MISE_DATA_DIR", "~/.local/share/mise", "shims"},
	{"volta", "VOLTA_HOME", "~/.volta", "bin"},
}

type versionManager struct{ name, rootVariable, defaultRoot, shims string }

func (m versionManager) root() string {
	return cmp.Or(os.Getenv(m.rootVariable), ExpandHome(m.defaultRoot))
}

func underVersionManager(path string) bool {
	return slices.ContainsFunc(versionManagers, func(m versionManager) bool { return Inside(m.root(), path) })
}

const versionManagerTimeout = 30 * time.Second

// behindShim gives the program that a shim would choose, and any other path unchanged. The manager runs unconfined, so
// it is found from the operator's environment alone, never from path, which an MCP caller may have chosen.
func behindShim(path string) (string, error) {
	for _, manager := range versionManagers {
		root, name := manager.root(), filepath.Base(path)
		if filepath.Dir(path) != filepath.Join(root, manager.shims) || name == manager.name || strings.HasPrefix(name, "-") {
			continue
		}
		program, err := exec.LookPath(filepath.Join(root, "bin", manager.name))
		if err != nil {
			program = manager.name
		}
		ctx, cancel := context.WithTimeout(context.Background(), versionManagerTimeout)
		answer, err := exec.CommandContext(ctx, program, "which", name).Output()
		cancel()
		if err != nil {
			return "", fmt.Errorf("%q is a shim, and `%s which %s` failed (%w): name the real program instead",
				path, manager.name, name, err)
		}
		return lookPath(strings.TrimSpace(string(answer)))
	}
	return path, nil
}
