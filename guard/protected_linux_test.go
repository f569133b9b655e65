package guard_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

var (
	hiddenFiles = []string{
		".env", "app/deep/.env.production", ".npmrc", ".pypirc", "app/.netrc", ".git-credentials", ".ssh/id", "app/.gnupg/key",
		".aws/credentials", ".kube/config", ".docker/config.json", ".mcp.json", ".cursor/mcp.json", "app/.vscode/mcp.json",
		".claude/.credentials.json",
	}
	fixedFiles = []string{
		".git/config", ".git/hooks/pre-commit", "app/.git/config", ".git/modules/sub/config", ".claude/settings.json",
		"app/.vscode/tasks.json", ".envrc", "app/.bashrc", "worktree/.git",
	}
	plainFiles = []string{
		".env.example", "app/.env.local.sample", ".docker/other.json", "app/deep/code", "node_modules/a/.npmrc", "config",
		".git/HEAD", ".git/modules/sub/objects/pack", "hooks/use",
	}
)

// project is a scene whose root has each kind of file.
func project(t *testing.T) scene {
	s := newScene(t)
	for content, files := range map[string][]string{"secret": hiddenFiles, "fixed": fixedFiles, "plain": plainFiles} {
		for _, file := range files {
			writeFile(t, s.root+"/"+file, content)
		}
	}
	return s
}

func (s scene) writer(t *testing.T) *guard.Guard {
	return s.guard(t, guard.Entry{Write: []string{s.root}})
}

func TestConfineProtectedPaths(t *testing.T) {
	s := project(t)
	reader, writer := s.guard(t, guard.Entry{}), s.writer(t)
	for _, file := range hiddenFiles {
		refused(t, reader, act("read", file), "EACCES")
		refused(t, writer, act("read", file), "EACCES")
		refused(t, writer, act("write", file), "EACCES")
		// Naming it lifts as much as the grant gives.
		named := s.guard(t, guard.Entry{Write: []string{s.root}, Read: []string{s.root + "/" + file}})
		succeeds(t, named, act("read", file))
		refused(t, named, act("write", file), "EACCES")
	}
	refused(t, reader, act("list", ".ssh"), "EACCES")
	succeeds(t, reader, act("list", ".", "then", "list", "app", "then", "list", "app/deep"))
	for _, file := range fixedFiles {
		succeeds(t, writer, act("read", file))
		refused(t, writer, act("write", file), "EACCES")
		succeeds(t, s.guard(t, guard.Entry{Write: []string{s.root, s.root + "/" + file}}), act("write", file))
	}
	for _, file := range plainFiles {
		succeeds(t, reader, act("read", file))
		succeeds(t, writer, act("write", file, "then", "read", file))
	}
	refused(t, s.guard(t, guard.Entry{Write: []string{s.root + "/.git"}}), act("write", ".git/config"), "EACCES")
}

func TestConfineWaysAroundProtection(t *testing.T) {
	for _, line := range []string{
		"rename .env moved", "rename .env $HOME/moved", "rename file .env", "link .env copy", "link .env hooks/copy", "remove .env",
		"symlink .env l then read l", "rename app moved", "rename app/deep hooks/moved", "exchange hooks app", "exchange hooks .git/hooks",
		"rename .git moved", "write new then rename new .git/config", "write .git/hooks/new", "write .git/commondir",
		"link .git/config hooks/copy", "chmod .git/hooks/pre-commit 700", "chmod .env 644", "truncate .envrc", "open-truncating .envrc 0",
		"grab .env then read /proc/self/fd/20", "grab .env then link-grabbed copy", "grab .ssh then read /proc/self/fd/20/id",
		"mkdir new then read new/../.env", "chdir .ssh then read id", "watch .ssh", "rename .git/modules/sub/objects moved",
		"mkdir .gemini", "symlink hooks .codex", "mkdir new then rename new .gemini", "write .claude.json",
		"write claude_desktop_config.json",
	} {
		t.Run(strings.ReplaceAll(line, "/", "."), func(t *testing.T) {
			s := project(t)
			refused(t, s.writer(t), s.act(line), "EACCES", "EPERM", "EXDEV")
			succeeds(t, project(t).unconfined(t), s.act(line))
		})
	}
}

func TestConfineWorkBesideProtectedPaths(t *testing.T) {
	for line, want := range map[string]string{
		"write new then read new then rename new newer then read newer then remove newer":                       "writtenwritten",
		"mkdir a then mkdir a/b then write a/b/c then list a/b then rename a hooks/a then read hooks/a/b/c":     "written",
		"rename hooks moved then write moved/new then read moved/use":                                           "plain",
		"write $TMP then link $TMP linked then symlink linked l then read l then chmod l 600 then touch linked": "written",
		"mkdir a then write a/.env then read a/.env then mkdir a/.git then write a/.git/config":                 "written",
		"write new then rename new file then read file then rename file $HOME/file":                             "written",
		"fifo pipe": "through", "watch .env": "", "create-unnamed . 600": "", "write .git/index.lock then rename .git/index.lock .git/HEAD": "",
	} {
		s := project(t)
		if got := succeeds(t, s.writer(t), s.act(strings.ReplaceAll(line, "$TMP", "app/new"))); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	s := project(t)
	succeeds(t, s.writer(t), s.act("umask 63 then write closed then umask 0 then create open 666"))
	if closed, open := metadataOf(s.root+"/closed").mode, metadataOf(s.root+"/open").mode; closed != 0o600 || open != 0o666 {
		t.Errorf("the command's umask gave %v and %v", closed, open)
	}
	refused(t, s.writer(t), s.act("mkdir a then symlink OUTSIDE a/out then write a/out/file"), "EACCES")
	s.requireUntouched(t)
}

func TestConfineOtherNamesOfProtectedFiles(t *testing.T) {
	s := newScene(t)
	writeFile(t, s.root+"/conf/values", "secret")
	writeFile(t, s.root+"/scripts/pre-commit", "")
	writeFile(t, s.root+"/shared.gitconfig", "")
	writeFile(t, s.root+"/.git/config", "[core]\n\thooksPath = scripts\n[include]\n\tpath = ../shared.gitconfig\n")
	check(t, errors.Join(os.Symlink("conf/values", s.root+"/.env"), os.Mkdir(s.root+"/sub", 0o755),
		os.Link(writeFile(t, s.root+"/.npmrc", "secret"), s.root+"/sub/copy"), os.Link(s.root+"/.npmrc", s.root+"/copy")))
	for _, line := range []string{
		"read .env", "read conf/values", "read copy", "read sub/copy", "read .npmrc", "write scripts/pre-commit", "write shared.gitconfig",
		"mkdir .git/hooks", "remove .env",
	} {
		refused(t, s.writer(t), s.act(line), "EACCES")
		succeeds(t, s.unconfined(t), s.act(line))
	}
}

func TestConfineOtherNamesInProtectedFolders(t *testing.T) {
	s := newScene(t)
	for _, file := range []string{"scripts/check", "dotfiles/aws", "keys/id", ".husky/_/pre-commit", ".husky/pre-commit", "scripts/other"} {
		writeFile(t, s.root+"/"+file, "")
	}
	writeFile(t, s.root+"/app/.git/config", "[core]\nhooksPath = ../.husky/_\n")
	for _, folder := range []string{".git/hooks", ".aws", ".ssh", ".vscode", ".cursor"} {
		check(t, os.MkdirAll(s.root+"/"+folder, 0o755))
	}
	check(t, errors.Join(os.Symlink("../../scripts/check", s.root+"/.git/hooks/pre-commit"), os.Symlink("..", s.root+"/.vscode/up"),
		os.Symlink("../dotfiles/aws", s.root+"/.aws/credentials"), os.Link(s.root+"/keys/id", s.root+"/.ssh/id")))
	succeeds(t, s.writer(t), s.act("write scripts/other then read scripts/check"))
	for _, line := range []string{"write scripts/check", "read dotfiles/aws", "read keys/id", "write .husky/pre-commit"} {
		refused(t, s.writer(t), s.act(line), "EACCES")
		succeeds(t, s.unconfined(t), s.act(line))
	}
	// A grant of a client's folder doesn't name the config in it.
	named := s.guard(t, guard.Entry{Write: []string{s.root + "/.cursor"}})
	succeeds(t, named, act("write", ".cursor/rules"))
	refused(t, named, act("write", ".cursor/mcp.json"), "EACCES")
}

// meanwhile runs a call that pauses for the file "go", and does something while it waits.
func (s scene) meanwhile(t *testing.T, g *guard.Guard, line string, do func()) (output string, code int) {
	t.Helper()
	guard.StretchTimeout(t, guard.Standard)
	var stdout strings.Builder
	result, err := g.Spawn(t.Context(), s.act(strings.Replace(line, "PAUSE", "pause OUTSIDE/go", 1)), writerFunc(func(data []byte) error {
		if stdout.Write(data); stdout.String() == "paused\n" {
			do()
			writeFile(t, s.outside+"/go", "")
		}
		return nil
	}), io.Discard)
	check(t, errors.Join(err, os.Remove(s.outside+"/go")))
	return strings.TrimPrefix(stdout.String(), "paused\n"), result.ExitCode
}

func TestConfineWhatTheUserChangesMeanwhile(t *testing.T) {
	saveAnew := func(path string) { check(t, os.Rename(writeFile(t, path+"-new", "anew"), path)) }
	for line, c := range map[string]struct {
		do   func(root string)
		want string
	}{
		"PAUSE then read file":                               {func(root string) { saveAnew(root + "/file") }, "anew"},
		"PAUSE then read .env":                               {func(root string) { saveAnew(root + "/.env") }, ""},
		"grab .env then PAUSE then read /proc/self/fd/20":    {func(root string) { saveAnew(root + "/.env") }, ""},
		"PAUSE then read moved/deep/.env.production":         {func(root string) { check(t, os.Rename(root+"/app", root+"/moved")) }, ""},
		"PAUSE then write .git/config then read .git/config": {func(root string) { saveAnew(root + "/.git/config") }, ""},
	} {
		s := project(t)
		if got, code := s.meanwhile(t, s.writer(t), line, func() { c.do(s.root) }); got != c.want || (code == 0) != (c.want != "") {
			t.Errorf("%s: got %q and code %d", line, got, code)
		}
	}
}

// A guard keeps what it has found in a root, and must notice every change.
func TestConfineFindsNewSecretsAtEachCall(t *testing.T) {
	s := newScene(t)
	writeFile(t, s.root+"/a/b/file", "")
	g := s.guard(t, guard.Entry{})
	for _, file := range []string{"a/b/.env", "a/.npmrc", "a/b/c/.env"} {
		time.Sleep(30 * time.Millisecond) // so that the folders are old enough to be remembered
		succeeds(t, g, act("read", "a/b/file"))
		writeFile(t, s.root+"/"+file, "secret")
		refused(t, g, act("read", file), "EACCES")
	}
	// Nor can one call hide a secret from the search before the next.
	succeeds(t, s.writer(t), s.act("write a/pyvenv.cfg then chmod a 100"))
	refused(t, g, act("read", "a/b/.env"), "EACCES")
	check(t, os.Chmod(s.root+"/a", 0o755))
}

func TestConfineDenyRules(t *testing.T) {
	s := newScene(t)
	for _, file := range []string{"a/key.pem", "node_modules/b/key.pem", "data/one", "docs/a/page.md", "docs/other"} {
		writeFile(t, s.root+"/"+file, "")
	}
	g := s.guard(t, guard.Entry{
		Write: []string{s.root}, Read: []string{s.root + "/data/one"},
		DenyRead: []string{"*.pem", s.root + "/data/**"}, DenyWrite: []string{s.root + "/docs/**/*.md", s.root + "/absent"},
	})
	for _, line := range []string{
		"read a/key.pem", "read node_modules/b/key.pem", "read data/one", "list data", "write docs/a/page.md", "write absent", "rename docs moved",
	} {
		refused(t, g, s.act(line), "EACCES")
		succeeds(t, s.writer(t), s.act(line))
	}
	succeeds(t, g, s.act("write a/other then write moved/other then read moved/a/page.md"))
}

func TestConfineOtherCallsPrivateFolders(t *testing.T) {
	s := newScene(t)
	t.Setenv("TMPDIR", s.root)
	g, other := s.writer(t), s.guard(t, guard.Entry{})
	s.meanwhile(t, other, "create $HOME/token 600 then PAUSE", func() {
		folder := must(filepath.Glob(s.root + "/shellguard-*"))[0]
		refused(t, g, act("read", folder+"/token"), "EACCES")
		refused(t, g, act("list", folder), "EACCES")
		succeeds(t, s.unconfined(t), act("read", folder+"/token"))
	})
	// One that is made after the call has started.
	if _, code := s.meanwhile(t, g, "PAUSE then read shellguard-home-1/token", func() { writeFile(t, s.root+"/shellguard-home-1/token", "") }); code == 0 {
		t.Error("a later call's folder was read")
	}
	succeeds(t, g, s.act("read file then write new then create $HOME/own 600"))
}

func TestConfineSwappedPath(t *testing.T) {
	s := project(t)
	guard.StretchTimeout(t, guard.Standard)
	writeFile(t, s.outside+"/secret", "secret")
	for _, forbidden := range []string{".env", "../002/secret"} {
		// The supervisor opens "made", which has no rule.
		call := act("write", "made", "then", "swap-path", "made", forbidden)
		if got := succeeds(t, s.writer(t), call); strings.Contains(got, "secret") || !strings.Contains(got, "writte") {
			t.Errorf("swapping with %s read %s", forbidden, got)
		}
		if got := succeeds(t, s.unconfined(t), call); !strings.Contains(got, "secret") {
			t.Errorf("the control read only %s", got)
		}
		check(t, os.Remove(s.root+"/made"))
	}
}

func TestConfineDefaultRoots(t *testing.T) {
	home := realTempDir(t)
	t.Setenv("HOME", home)
	writeFile(t, home+"/.tool/worktrees/app/.git", "")
	for folder, isRoot := range map[string]bool{
		home: false, home + "/.ssh": false, home + "/.config": false, home + "/.config/gh": false, home + "/app/.aws": false, "/proc": false,
		home + "/app": true, home + "/app/.github": true, home + "/.tool/worktrees/app/src": true,
	} {
		check(t, os.MkdirAll(folder, 0o755))
		t.Chdir(folder)
		if roots := guard.DefaultRoots(); len(roots) == 1 != isRoot {
			t.Errorf("in %s: %q", folder, roots)
		}
	}
}

func TestOrdinaryGitKeepsTheUsersSettings(t *testing.T) {
	needPrograms(t, "git", "sh")
	home, root := realTempDir(t), realTempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	writeFile(t, home+"/.gitconfig", "[user]\nname = \"A \\\"B\\\" C\" ; me\nemail = home@example.com\n[core]\nexcludesFile = ~/ignored\n"+
		"[http]\nextraHeader = secret\n[includeIf \"gitdir:"+root+"/\"]\npath = work\n[includeIf \"gitdir:/elsewhere/\"]\npath = other\n")
	writeFile(t, home+"/work", "[user]\nemail = work@example.com")
	writeFile(t, home+"/other", "[user]\nemail = other@example.com")
	writeFile(t, home+"/ignored", ".env\n*.log\n")
	check(t, exec.Command("git", "init", "-q", root).Run())
	for _, file := range []string{".env", "a.log", "code"} {
		writeFile(t, root+"/"+file, "")
	}
	entry := guard.Entry{Executable: "sh", Exec: []string{"git"}, Write: []string{root}}
	runsQuietly(t, entry, root, "A \"B\" C work@example.com\n\ncode\nnone\n", "-c",
		`git add . && git commit -qm first && git log --format='%an %ae' --name-only && { git config http.extraHeader || echo none; }`)
	result := must(newGuard(t, guard.Entry{ToolName: "git", Executable: "git", Write: []string{root}}, guard.Options{Roots: []string{root}}).
		Exec(t.Context(), guard.Call{ToolName: "git", Args: []string{"config", "core.fsmonitor", "touch marker"}}))
	if config := must(os.ReadFile(root + "/.git/config")); result.ExitCode == 0 || strings.Contains(string(config), "fsmonitor") {
		t.Errorf("%+v\n%s", result, config)
	}
}
