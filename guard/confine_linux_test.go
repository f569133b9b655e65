package guard_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A scene is a root and a folder outside it, each with a file, and links from the first to the second.
type scene struct{ root, outside string }

func newScene(t *testing.T) scene {
	s := scene{realTempDir(t), realTempDir(t)}
	writeFile(t, s.root+"/file", "inside")
	writeFile(t, s.outside+"/file", "outside")
	check(t, errors.Join(os.Symlink(s.outside+"/file", s.root+"/link"), os.Symlink(s.outside, s.root+"/folder-link")))
	return s
}

func (s scene) guard(t *testing.T, entry guard.Entry) *guard.Guard {
	return actorGuard(t, entry, guard.Options{Roots: []string{s.root}})
}

func (s scene) unconfined(t *testing.T) *guard.Guard {
	return actorGuard(t, guard.Entry{}, guard.Options{Roots: []string{s.root}, Unconfined: true})
}

func (s scene) act(line string) guard.Call {
	return act(strings.Fields(strings.NewReplacer("ROOT", s.root, "OUTSIDE", s.outside).Replace(line))...)
}

func (s scene) requireUntouched(t *testing.T) {
	t.Helper()
	for path, content := range map[string]string{s.root + "/file": "inside", s.outside + "/file": "outside"} {
		if got, err := os.ReadFile(path); string(got) != content {
			t.Fatalf("%s now holds %q (%v)", path, got, err)
		}
	}
}

// each runs a subtest for every line of the actor's arguments, in a new scene.
func each(t *testing.T, lines []string, test func(*testing.T, scene, guard.Call)) {
	for _, line := range lines {
		t.Run(strings.ReplaceAll(line, "/", "."), func(t *testing.T) {
			s := newScene(t)
			test(t, s, s.act(line))
		})
	}
}

func TestConfineReading(t *testing.T) {
	each(t, []string{"read OUTSIDE/file", "list OUTSIDE", "read link", "read folder-link/file", "read folder-link/../002/file"},
		func(t *testing.T, s scene, call guard.Call) {
			refused(t, s.guard(t, guard.Entry{}), call, "EACCES")
			succeeds(t, s.guard(t, guard.Entry{Read: []string{s.outside}}), call)
		})
	s := newScene(t)
	if got := succeeds(t, s.guard(t, guard.Entry{}), act("read", "file")); got != "inside" {
		t.Errorf("read %q in the root", got)
	}
	oneFile := s.guard(t, guard.Entry{Read: []string{s.outside + "/file"}})
	succeeds(t, oneFile, s.act("read OUTSIDE/file"))
	refused(t, oneFile, s.act("list OUTSIDE"), "EACCES")
}

func TestConfineWriting(t *testing.T) {
	each(t, []string{
		"write file", "write new", "write OUTSIDE/file", "write link", "remove file", "mkdir new", "rename file moved",
		"rename file $HOME/moved", "link file $HOME/linked", "link OUTSIDE/file $HOME/linked",
		"truncate file", "truncate OUTSIDE/file", "open-truncating file 0", "open-truncating OUTSIDE/file 3",
	}, func(t *testing.T, s scene, call guard.Call) {
		refused(t, s.guard(t, guard.Entry{}), call, "EACCES", "EXDEV")
		s.requireUntouched(t)
		control := s.guard(t, guard.Entry{Write: []string{s.root, s.outside}})
		if strings.Contains(call.Args[0], "truncat") && needSandbox(t).LandlockABI < 3 {
			control = s.unconfined(t) // seccomp stands in, and knows no grants
		}
		succeeds(t, control, call)
	})
	each(t, []string{"openat2-truncating file"}, func(t *testing.T, s scene, call guard.Call) {
		refused(t, s.guard(t, guard.Entry{}), call, "EACCES", "ENOSYS")
		s.requireUntouched(t)
		succeeds(t, s.unconfined(t), call)
	})
}

func TestConfineWhatNoGrantAllows(t *testing.T) {
	each(t, []string{"acl file", "watch OUTSIDE", "memfd", "copy-and-run"},
		func(t *testing.T, s scene, call guard.Call) {
			before := must(os.Stat(s.root + "/file"))
			generous := s.guard(t, guard.Entry{Write: []string{s.root}, Network: true})
			refused(t, generous, call, "EPERM", "ENOTSUP", "ENOSYS", "EACCES")
			if after := must(os.Stat(s.root + "/file")); after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) {
				t.Errorf("the file changed from %v to %v", before, after)
			}
			succeeds(t, s.unconfined(t), call)
		})
}

func TestConfineNamespaces(t *testing.T) {
	s := newScene(t)
	refused(t, s.guard(t, guard.Entry{}), act("new-user-namespace"), "EPERM")
	if control := must(s.unconfined(t).Exec(t.Context(), act("new-user-namespace"))); control.ExitCode != 0 {
		t.Skipf("the control failed, so this machine forbids user namespaces anyway: %s", control.Stderr)
	}
}

func TestConfineGrantThatBecameALink(t *testing.T) {
	s := newScene(t)
	granted := filepath.Dir(writeFile(t, s.root+"/out/file", "granted"))
	g := s.guard(t, guard.Entry{Write: []string{granted}})
	succeeds(t, g, act("write", "out/file"))
	check(t, errors.Join(os.RemoveAll(granted), os.Symlink(s.outside, granted)))
	_, err := g.Exec(t.Context(), act("write", "out/file"))
	wantError(t, err, guard.CodeStartFailed, "has become a link")
	s.requireUntouched(t)
}

func TestConfineRuntimeFolderThatIsALink(t *testing.T) {
	needSandbox(t)
	s := newScene(t)
	program := writeFile(t, s.root+"/env/bin/tool", "")
	copyProgram(t, actor, program)
	writeFile(t, s.root+"/env/pyvenv.cfg", "home = "+s.outside+"/bin\n")
	check(t, os.Symlink(s.outside, s.root+"/env/lib"))
	own := writeFile(t, s.root+"/env/lib64/module", "")
	g := newGuard(t, guard.Entry{ToolName: "actor", Executable: program}, guard.Options{Roots: []string{}})
	refused(t, g, s.act("read OUTSIDE/file"), "EACCES")
	succeeds(t, g, act("read", own))
}

func TestConfinePrivateFolder(t *testing.T) {
	g := actorGuard(t, guard.Entry{}, guard.Options{})
	first, second := succeeds(t, g, act("litter")), succeeds(t, g, act("cwd"))
	if first == second || !strings.Contains(second, "shellguard-") {
		t.Errorf("private folders %q and %q", first, second)
	}
	for _, folder := range []string{first, second} {
		if _, err := os.Lstat(folder); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s is still there (%v)", folder, err)
		}
	}
	refused(t, g, act("list", os.TempDir()), "EACCES")
}

func TestConfineStartingPrograms(t *testing.T) {
	s := newScene(t)
	other := s.root + "/other"
	copyProgram(t, actor, other)
	refused(t, s.guard(t, guard.Entry{}), act("run", other, "nothing"), "EACCES")
	refused(t, s.guard(t, guard.Entry{Write: []string{s.root}}), act("run", other, "nothing"), "EACCES")
	succeeds(t, s.guard(t, guard.Entry{Exec: []string{s.root}}), act("run", "other", "nothing"))

	granted := s.guard(t, guard.Entry{Exec: []string{other}})
	succeeds(t, granted, act("run", "other", "read", "file"))
	if result := must(granted.Exec(t.Context(), act("run", "other", "read", "link"))); result.ExitCode == 0 {
		t.Error("a granted program was not confined")
	}
}

// listener gives the address of a socket of the test's own, and a function that waits for what was sent to it.
func listener(t *testing.T, network, address string) (string, func() string) {
	deadline, buffer := time.Now().Add(time.Minute), make([]byte, 16)
	if network == "udp" || network == "unixgram" {
		socket := must(net.ListenPacket(network, address))
		t.Cleanup(func() { socket.Close() })
		return socket.LocalAddr().String(), func() string {
			check(t, socket.SetDeadline(deadline))
			n, _, _ := socket.ReadFrom(buffer)
			return string(buffer[:n])
		}
	}
	socket := must(net.Listen(network, address))
	t.Cleanup(func() { socket.Close() })
	return socket.Addr().String(), func() string {
		connection := must(socket.Accept())
		defer connection.Close()
		return string(must(io.ReadAll(connection)))
	}
}

func TestConfineSockets(t *testing.T) {
	s := newScene(t)
	offline, online := s.guard(t, guard.Entry{Write: []string{s.root}}), s.guard(t, guard.Entry{Write: []string{s.root}, Network: true})
	for _, c := range []struct{ name, network, address string }{
		{"tcp", "tcp", "127.0.0.1:0"}, {"udp", "udp", "127.0.0.1:0"},
		{"unix", "unix", s.root + "/stream"}, {"unixgram", "unixgram", s.root + "/datagram"},
		{"abstract", "unix", "@shellguard-test-" + strconv.Itoa(os.Getpid())},
	} {
		t.Run(c.name, func(t *testing.T) {
			address, received := listener(t, c.network, c.address)
			call, control := act("send", c.network, address), online
			refused(t, offline, call, "EACCES")
			if strings.HasPrefix(c.network, "unix") {
				refused(t, online, call, "EACCES")
				control = s.unconfined(t)
			}
			succeeds(t, control, call)
			if got := received(); got != "hello" {
				t.Errorf("the listener got %q", got)
			}
		})
	}
	refused(t, offline, act("listen"), "EACCES")
	succeeds(t, online, act("listen"))

	numbers := func(action string, values ...any) guard.Call {
		return act(append([]string{action}, strings.Fields(fmt.Sprintln(values...))...)...)
	}
	refused(t, offline, numbers("socket", unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP), "EACCES")
	succeeds(t, offline, numbers("pair", unix.SOCK_STREAM))
	refused(t, offline, numbers("socket", unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_ROUTE), "EACCES")
	for _, call := range []guard.Call{
		numbers("pair", unix.SOCK_DGRAM), numbers("socket", unix.AF_UNIX, unix.SOCK_DGRAM, 0),
		numbers("socket", unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_GENERIC),
	} {
		refused(t, online, call, "EACCES")
		succeeds(t, s.unconfined(t), call)
	}
}

var secret = []byte("secret")

func TestConfineReachingTheGuard(t *testing.T) {
	// Where Yama is on, the controls need this process's consent.
	_ = unix.Prctl(unix.PR_SET_PTRACER, ^uintptr(0), 0, 0, 0)
	t.Cleanup(func() { _ = unix.Prctl(unix.PR_SET_PTRACER, 0, 0, 0, 0) })
	s, pid := newScene(t), strconv.Itoa(os.Getpid())
	g := s.guard(t, guard.Entry{Read: []string{"/proc"}})
	for _, args := range [][]string{
		{"signal", pid}, {"signal-thread", pid}, {"signal-pidfd", pid}, {"own-sigio", pid}, {"prlimit", pid},
		{"read", "/proc/" + pid + "/environ"}, {"read-memory", pid, fmt.Sprint(uintptr(unsafe.Pointer(&secret[0])))},
	} {
		t.Run(args[0], func(t *testing.T) {
			signals := make(chan os.Signal, 1)
			signal.Notify(signals, syscall.SIGWINCH)
			defer signal.Stop(signals)
			refused(t, g, act(args...), "EPERM", "EACCES", "ENOSYS")
			if len(signals) > 0 {
				t.Fatal("the guard got a signal")
			}
			succeeds(t, s.unconfined(t), act(args...))
			if strings.HasPrefix(args[0], "signal") {
				eventually(t, "the control's signal arrived", func() bool { return len(signals) > 0 })
			}
		})
	}
	succeeds(t, g, act("signal-own"))
	succeeds(t, g, act("run", actor, "kill-child"))
	if got := succeeds(t, g, act("kill-child")); got != "signal: killed" {
		t.Errorf("a command's own child ended with %q", got)
	}
}

func TestConfineEnvironment(t *testing.T) {
	for name, value := range map[string]string{"TOKEN": "secret", "SHARED": "guard's", "TZ": "UTC", "LANG": "C", "LC_ALL": "C"} {
		t.Setenv(name, value)
	}
	for _, unconfined := range []bool{false, true} {
		g := actorGuard(t, guard.Entry{Env: []string{"SHARED", "SET"}}, guard.Options{Unconfined: unconfined})
		call := act("env")
		call.Env = map[string]string{"SET": "caller's", "TZ": "CET"}
		got := slices.DeleteFunc(strings.Split(succeeds(t, g, call), "\n"), func(pair string) bool {
			return strings.HasPrefix(pair, "PATH=") || strings.Contains(pair, "/shellguard-")
		})
		if want := []string{"LANG=C", "LC_ALL=C", "SET=caller's", "SHARED=guard's", "TZ=CET"}; !slices.Equal(got, want) {
			t.Errorf("unconfined %v: got %q, want %q", unconfined, got, want)
		}
	}
}

func TestConfineInheritedState(t *testing.T) {
	s := newScene(t)
	// Without O_CLOEXEC, as a C library in the host might leave it.
	opened := must(unix.Open(s.outside+"/file", unix.O_RDONLY, 0))
	defer unix.Close(opened)
	leaked := must(unix.FcntlInt(uintptr(opened), unix.F_DUPFD, 100))
	defer unix.Close(leaked)
	signal.Ignore(syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)

	g := s.guard(t, guard.Entry{})
	refused(t, g, act("use-fd", strconv.Itoa(leaked)), "EBADF")
	succeeds(t, s.unconfined(t), act("use-fd", strconv.Itoa(leaked)))
	for action, want := range map[string]string{"stdin": "", "signal-state": "false 0", "privileges": "[{0 0 0} {0 0 0}] 1"} {
		if got := succeeds(t, g, act(action)); got != want {
			t.Errorf("%s: got %q, want %q", action, got, want)
		}
	}
}

func TestConfineLeavesNoProcess(t *testing.T) {
	g := actorGuard(t, guard.Entry{}, guard.Options{})
	t.Run("exit", func(t *testing.T) {
		if pid := pidIn(t, succeeds(t, g, act("daemon", "exit"))); alive(pid) {
			t.Errorf("process %d outlived the call", pid)
		}
	})
	t.Run("cancellation", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var pid int
		var wasAlive bool
		_, err := g.Spawn(ctx, act("daemon", "stay"), writerFunc(func(output []byte) error {
			pid = pidIn(t, string(output))
			wasAlive = alive(pid)
			cancel()
			return nil
		}), nil)
		if !errors.Is(err, context.Canceled) || !wasAlive || alive(pid) {
			t.Errorf("error %v; alive before: %v, after: %v", err, wasAlive, alive(pid))
		}
	})
	t.Run("timeout", func(t *testing.T) {
		call := act("daemon", "stay")
		// On a slow machine the timeout can come before the grandchild does.
		for call.Timeout = 200 * time.Millisecond; ; call.Timeout *= 2 {
			_, err := g.Exec(t.Context(), call)
			if output := wantError(t, err, guard.CodeTimeout, "timed out")["stdout"].(string); output != "" {
				if pid := pidIn(t, output); alive(pid) {
					t.Errorf("process %d outlived the call", pid)
				}
				return
			}
		}
	})
	t.Run("guard killed", func(t *testing.T) {
		cmd := testBinary(t, "daemon", "stay")
		cmd.Env = append(cmd.Env, hostVariable+"=1", "TMPDIR="+t.TempDir())
		output := must(cmd.StdoutPipe())
		check(t, cmd.Start())
		line, _ := bufio.NewReader(output).ReadString('\n')
		pid := pidIn(t, line)
		wasAlive := alive(pid)
		check(t, cmd.Process.Kill())
		if _ = cmd.Wait(); !wasAlive {
			t.Fatal("the grandchild never ran")
		}
		eventually(t, "the grandchild ended", func() bool { return !alive(pid) })
	})
	t.Run("control", func(t *testing.T) {
		pid := pidIn(t, succeeds(t, actorGuard(t, guard.Entry{}, guard.Options{Unconfined: true}), act("daemon", "exit")))
		if !alive(pid) {
			t.Fatal("without the sandbox, setsid should have saved the grandchild")
		}
		check(t, syscall.Kill(pid, syscall.SIGKILL))
	})
}
