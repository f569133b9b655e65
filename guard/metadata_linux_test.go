package guard_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

type metadata struct {
	mode         os.FileMode
	modified     int64
	owner, group uint32
}

func metadataOf(path string) metadata {
	info := must(os.Lstat(path))
	raw := info.Sys().(*syscall.Stat_t)
	return metadata{info.Mode(), info.ModTime().UnixNano(), raw.Uid, raw.Gid}
}

// refusedUnchanged is refused, for a call that must also leave a file as it was.
func refusedUnchanged(t *testing.T, g *guard.Guard, call guard.Call, path string, errnos ...string) {
	t.Helper()
	before := metadataOf(path)
	refused(t, g, call, errnos...)
	if after := metadataOf(path); after != before {
		t.Errorf("%q changed %s from %+v to %+v", call.Args, path, before, after)
	}
}

func TestConfineModesAndTimes(t *testing.T) {
	for _, way := range strings.Fields(succeeds(t, actorGuard(t, guard.Entry{}, guard.Options{}), act("changes"))) {
		t.Run(way, func(t *testing.T) {
			s := newScene(t)
			inside, outside := s.root+"/file", s.outside+"/file"
			changes := func(g *guard.Guard, path, file string) {
				t.Helper()
				want := metadataOf(file)
				switch what, _, _ := strings.Cut(way, "-"); what {
				case "mode":
					want.mode = 0o604
				case "time":
					want.modified = int64(1000 * time.Second)
				}
				if succeeds(t, g, act("change", way, path)); metadataOf(file) != want {
					t.Errorf("%s has %+v, want %+v", file, metadataOf(file), want)
				}
			}
			refusedUnchanged(t, s.guard(t, guard.Entry{}), act("change", way, inside), inside, "EPERM")
			refusedUnchanged(t, s.guard(t, guard.Entry{Write: []string{s.outside}}), act("change", way, inside), inside, "EPERM")
			writesRoot := s.guard(t, guard.Entry{Write: []string{s.root}, Read: []string{s.outside}})
			for _, path := range []string{outside, s.root + "/link", s.root + "/folder-link/file", s.root + "/../002/file"} {
				refusedUnchanged(t, writesRoot, act("change", way, path), outside, "EPERM")
			}
			changes(writesRoot, inside, inside)
			changes(s.guard(t, guard.Entry{Write: []string{outside}}), s.root+"/link", outside)
		})
	}
}

func TestConfineModesAtTheEdgeOfAGrant(t *testing.T) {
	s := newScene(t)
	granted, neighbour := s.root+"/out", writeFile(t, s.root+"/out-too/file", "")
	writeFile(t, granted+"/file", "")
	check(t, os.Symlink(s.outside+"/file", granted+"/link"))
	g := s.guard(t, guard.Entry{Write: []string{granted, os.DevNull}})
	for _, path := range []string{s.root, "out/..", neighbour} {
		refused(t, g, act("chmod", path, "700"), "EPERM")
	}
	for _, path := range []string{granted, "out/file", "$HOME"} {
		succeeds(t, g, act("chmod", path, "700"))
	}
	succeeds(t, g, act("create-unnamed", "out", "600"))
	succeeds(t, s.guard(t, guard.Entry{}), act("chmod", "$HOME", "700"))
	refused(t, s.guard(t, guard.Entry{}), act("chmod", "$HOME", "755"), "EPERM")
	refused(t, g, act("touch", os.DevNull), "EPERM")

	target := metadataOf(s.outside + "/file")
	refused(t, g, act("lchmod", "out/link"), "ENOTSUP")
	succeeds(t, g, act("lchmod", "out/file"))
	refusedUnchanged(t, g, act("touch-link", "link"), s.root+"/link", "EPERM")
	succeeds(t, g, act("touch-link", "out/link"))
	if link := metadataOf(granted + "/link"); link.modified != int64(1000*time.Second) || metadataOf(s.outside+"/file") != target {
		t.Errorf("the link has %+v and its target %+v", link, metadataOf(s.outside+"/file"))
	}

	if _, err := os.Lstat(succeeds(t, g, act("lock-home"))); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a private folder with mode 0 is still there (%v)", err)
	}
}

func TestConfineSetIDBits(t *testing.T) {
	each(t, []string{"chmod file 4755", "chmod file 2755", "create new 4755", "mknod new 2755", "create-unnamed . 4755"},
		func(t *testing.T, s scene, call guard.Call) {
			g := s.guard(t, guard.Entry{Write: []string{s.root}})
			refusedUnchanged(t, g, call, s.root+"/file", "EPERM")
			call.Args[2] = "755"
			succeeds(t, g, call)
		})
	s := newScene(t)
	// A shared repository's folders hand their group down.
	if succeeds(t, s.guard(t, guard.Entry{Write: []string{s.root}}), act("chmod", ".", "2770")); metadataOf(s.root).mode&os.ModeSetgid == 0 {
		t.Errorf("the folder has %v", metadataOf(s.root).mode)
	}
}

func TestConfineChangesHaveNoPrivilege(t *testing.T) {
	s := newScene(t)
	g := s.guard(t, guard.Entry{Write: []string{s.root}})
	refusedUnchanged(t, g, act("chown", "file", "1", "-1"), s.root+"/file", "EPERM")
	refusedUnchanged(t, g, act("chown", "file", "-1", "1"), s.root+"/file", "EPERM")

	hidden := writeFile(t, s.root+"/closed/file", "")
	check(t, os.Chmod(s.root+"/closed", 0))
	refused(t, g, act("chmod", hidden, "600"), "EACCES")
	succeeds(t, g, act("chmod", "closed", "700"))
	succeeds(t, g, act("chmod", hidden, "600"))
	if os.Getuid() != 0 {
		return
	}
	check(t, os.Chown(s.root+"/file", nobody, nobody))
	for _, call := range []guard.Call{act("chmod", "file", "600"), act("touch", "file"), s.act("change time-path ROOT/file"), act("chown", "file", "0", "0")} {
		refusedUnchanged(t, g, call, s.root+"/file", "EPERM", "EACCES")
		succeeds(t, s.unconfined(t), call)
	}
	for _, thread := range must(os.ReadDir("/proc/self/task")) {
		if status, _ := os.ReadFile("/proc/self/task/" + thread.Name() + "/status"); strings.Contains(string(status), "CapEff:\t0000000000000000") {
			t.Errorf("the guard's thread %s didn't get its capabilities back", thread.Name())
		}
	}
}

func TestConfineModeOfASwappedLink(t *testing.T) {
	s := newScene(t)
	guard.StretchTimeout(t, guard.Standard)
	before := metadataOf(s.outside + "/file")
	succeeds(t, s.guard(t, guard.Entry{Write: []string{s.root}}), act("chmod-while-swapping", "file", "link"))
	if after := metadataOf(s.outside + "/file"); after != before {
		t.Errorf("the link's target changed from %+v to %+v", before, after)
	}
}

func TestConfineBadChangesFailAsInTheKernel(t *testing.T) {
	s := newScene(t)
	g, call := s.guard(t, guard.Entry{Write: []string{s.root}}), act("bad-changes", "file")
	want := succeeds(t, s.unconfined(t), call)
	before := len(must(os.ReadDir("/proc/self/fd")))
	if got := succeeds(t, g, call); got != want || strings.Contains(got, "<nil>") {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if after := len(must(os.ReadDir("/proc/self/fd"))); after > before {
		t.Errorf("%d descriptors were left open", after-before)
	}
}

func TestOrdinaryWriters(t *testing.T) {
	needPrograms(t, "sh", "tar")
	root := realTempDir(t)
	source := writeFile(t, root+"/tree/sub/file", "text")
	check(t, errors.Join(os.Chmod(source, 0o751), os.Chtimes(source, time.Unix(5, 0), time.Unix(5, 0)), os.Symlink("sub", root+"/tree/link")))
	check(t, exec.Command("tar", "-C", root+"/tree", "-cf", root+"/tree.tar", ".").Run())
	for _, c := range []struct{ program, line, want string }{
		{"touch", "touch new && touch -d @7 new && stat -c %Y new", "7"},
		{"git", "git init -q && : >a && git add a && git -c maintenance.auto=false -c user.name=A -c user.email=a@example.com commit -qm first && git log", "first"},
		{"cp", "cp -p $0/tree/sub/file . && stat -c '%a %Y' file", "751 5"},
		{"cp", "cp -a $0/tree . && stat -c '%a %Y' tree/link/file", "751 5"},
		{"tar", "tar -xf $0/tree.tar && stat -c '%a %Y' link/file", "751 5"},
		{"node", `node -e 'fs.copyFileSync(process.argv[1], "file")' $0/tree/sub/file && stat -c %a file`, "751"},
		{"python3", `python3 -c 'import shutil, sys; shutil.copytree(sys.argv[1], "a", True)' $0/tree && stat -c '%a %Y' a/sub/file`, "751 5"},
	} {
		t.Run(c.program, func(t *testing.T) {
			needPrograms(t, c.program)
			out := realTempDir(t)
			entry := guard.Entry{Executable: "sh", Exec: []string{c.program, "stat"}, Write: []string{out}}
			runsQuietly(t, entry, root, c.want, "-c", "cd $1 && "+c.line, root, out)
		})
	}
}
