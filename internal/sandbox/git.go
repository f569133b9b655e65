package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/gitconfig"
)

// sharedGitSettings are all that a command gets of the user's global config, with the excludes. The rest holds
// credentials and names programs.
var sharedGitSettings = []string{"user.name", "user.email", "author.name", "author.email", "committer.name", "committer.email", "safe.directory"}

func (s *Spec) gitConfig(private string) string { return filepath.Join(s.home(private), ".gitconfig") }

// mayUseGit errs towards yes for a server, which may hold a library that reads the same files.
func (s *Spec) mayUseGit() bool {
	return s.WatchFiles || slices.ContainsFunc(s.Grants.Exec, func(path string) bool {
		name := strings.TrimSuffix(filepath.Base(path), ".exe")
		return name == "git" || slices.Contains(s.Grants.searchPath, path) && exists(filepath.Join(path, "git"))
	})
}

// furnishGit keeps git from committing as nobody, and from staging what the user ignores everywhere.
func (s *Spec) furnishGit(private string) error {
	if !s.mayUseGit() {
		return nil
	}
	home := ExpandHome("~")
	if own, err := RealPath(filepath.Join(home, ".gitconfig")); err == nil && (s.showsHome() || s.Env["HOME"] == home) &&
		(slices.Contains(s.Grants.Read, own) || slices.Contains(s.Grants.Write, own)) {
		return nil // it is granted whole, and will be found
	}
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	files := []string{filepath.Join(folder, "config"), filepath.Join(home, ".gitconfig")}
	if named, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		files = []string{named}
	}
	reader, excludes := gitconfig.Reader{Home: home, GitDir: enclosingGitDir(s.Dir)}, filepath.Join(folder, "ignore")
	var shared []gitconfig.Setting
	for _, file := range files {
		for _, setting := range reader.Read(file) {
			if setting.Key == "core.excludesfile" {
				excludes = reader.Path(setting.Value, home)
			}
			if setting.Key == "safe.directory" && strings.HasPrefix(setting.Value, "~/") {
				setting.Value = reader.Path(setting.Value, home)
			}
			if slices.Contains(sharedGitSettings, setting.Key) {
				shared = append(shared, setting)
			}
		}
	}
	if patterns := gitconfig.ReadFile(excludes); patterns != "" {
		copied := filepath.Join(private, ".gitexcludes")
		if err := os.WriteFile(copied, []byte(patterns), 0o600); err != nil {
			return err
		}
		shared = append(shared, gitconfig.Setting{Key: "core.excludesfile", Value: filepath.ToSlash(copied)})
	}
	if _, passed := s.Env["HOME"]; len(shared) == 0 && (!passed || !slices.ContainsFunc(files, exists)) {
		return nil
	}
	return os.WriteFile(s.gitConfig(private), []byte(gitconfig.Format(shared)), 0o600)
}

func enclosingGitDir(folder string) string {
	folder, err := RealPath(folder)
	for ; err == nil && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if gitDir := filepath.Join(folder, ".git"); exists(gitDir) {
			if elsewhere, ok := strings.CutPrefix(gitconfig.ReadFile(gitDir), "gitdir: "); ok {
				return new(gitconfig.Reader).Path(strings.TrimSpace(elsewhere), folder)
			}
			return gitDir
		}
	}
	return ""
}
