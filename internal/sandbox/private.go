package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// AlwaysAllowedEnv names the variables that need no grant.
var AlwaysAllowedEnv = []string{"LANG", "LC_ALL", "TZ"}

// CheckEnvNames refuses what can't be the name of a variable.
func CheckEnvNames(names ...string) error {
	for _, name := range names {
		if before, _, hasValue := strings.Cut(name, "="); hasValue {
			return fmt.Errorf("give the name %q alone, and set its value in the environment", before)
		}
		if name == "" || strings.ContainsRune(name, 0) {
			return fmt.Errorf("%q is not the name of a variable", name)
		}
	}
	return nil
}

// InheritedEnv picks the named and the always allowed variables out of this process's environment.
func InheritedEnv(names []string) map[string]string {
	env := map[string]string{}
	for _, name := range slices.Concat(AlwaysAllowedEnv, names) {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	return env
}

func (s *Spec) environ(private string) []string {
	env := platformEnv(private)
	env["HOME"] = s.home(private)
	if _, passed := s.Env["HOME"]; passed && exists(s.gitConfig(private)) {
		env["GIT_CONFIG_GLOBAL"] = s.gitConfig(private)
	}
	env["PATH"] = strings.Join(unique(slices.Concat(s.Grants.searchPath, systemSearchPath())), string(os.PathListSeparator))
	maps.Copy(env, s.Env)
	pairs := make([]string, 0, len(env))
	for name, value := range env {
		pairs = append(pairs, name+"="+value)
	}
	slices.Sort(pairs)
	return pairs
}

func (s *Spec) showsHome() bool {
	_, passed := s.Env["HOME"]
	return s.ShowHome && s.WatchFiles && !s.Unconfined && !passed
}

// home is apart from TMPDIR where the real one shows through, or a temporary file could have a real one's name.
func (s *Spec) home(private string) string {
	if s.showsHome() {
		return filepath.Join(private, "home")
	}
	return private
}

func (s *Spec) furnish(private string) error {
	if s.showsHome() {
		if err := os.Mkdir(s.home(private), 0o700); err != nil {
			return err
		}
	}
	return s.furnishGit(private)
}

func makePrivateFolder() (string, error) {
	parent, err := RealPath(os.TempDir())
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, access.PrivatePrefix)
}

func removePrivateFolder(path string) {
	if syscall.Rmdir(path) == nil || os.RemoveAll(path) == nil {
		return
	}
	// The command left a folder that its owner can't list or empty.
	if parent, err := os.OpenRoot(filepath.Dir(path)); err == nil {
		unlockFolder(parent, filepath.Base(path))
		parent.Close()
	}
	_ = os.RemoveAll(path)
}

func unlockFolder(parent *os.Root, name string) {
	if parent.Chmod(name, 0o700) != nil {
		return
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer folder.Close()
	entries, _ := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			unlockFolder(folder, entry.Name())
		}
	}
}

// unique drops repeats and keeps the order.
func unique(items []string) []string {
	kept := make([]string, 0, len(items))
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
