package guard_test

import (
	"bufio"
	"errors"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/mcp-shellguard/shellguard/guard"
)

// counter accepts connections and counts them.
func counter(t testing.TB, network, address string) (string, *atomic.Int64) {
	listener, count := must(net.Listen(network, address)), new(atomic.Int64)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			count.Add(1)
			_, _ = connection.Read(make([]byte, 16))
			connection.Close()
		}
	}()
	return listener.Addr().String(), count
}

func TestConfineUnixSockets(t *testing.T) {
	s := newScene(t)
	writeFile(t, s.root+"/sub/file", "")
	granted, reached := counter(t, "unix", s.outside+"/a")
	other, strayed := counter(t, "unix", s.root+"/sub/b")
	g := s.guard(t, guard.Entry{Sockets: []string{granted}, Write: []string{s.root}})
	succeeds(t, g, s.act("send unix OUTSIDE/a then send unix folder-link/a"))
	eventually(t, "the granted socket was reached", func() bool { return reached.Load() == 2 })
	if result := must(g.Exec(t.Context(), act("send", "unix", other))); !strings.Contains(result.Hint, `sockets = ["`+other+`"]`) {
		t.Errorf("another socket gave %+v", result)
	}

	succeeds(t, s.guard(t, guard.Entry{}), act("serve-self", "$HOME/own"))
	for _, path := range []string{s.root + "/made", "@shellguard-test"} {
		refused(t, g, act("serve-self", path), "EACCES")
	}

	guard.StretchTimeout(t, guard.Standard)
	succeeds(t, g, act("swap-address", granted, other))
	refused(t, g, s.act("rename sub $HOME/sub then send-expanded $HOME/sub/b"), "EACCES")
	if strayed.Load() > 0 {
		t.Errorf("the other socket was reached %d times", strayed.Load())
	}
}

func TestConfineSwappedAddress(t *testing.T) {
	guard.StretchTimeout(t, guard.Standard)
	granted, _ := counter(t, "tcp", "127.0.0.1:0")
	other, strayed := counter(t, "tcp", "127.0.0.1:0")
	succeeds(t, actorGuard(t, guard.Entry{Hosts: []string{granted}}, guard.Options{}), act("swap-address", granted, other))
	if strayed.Load() > 0 {
		t.Errorf("the other address was reached %d times", strayed.Load())
	}
	// Here the second is refused by nobody listening, so that the control sees both outcomes.
	succeeds(t, actorGuard(t, guard.Entry{Network: true}, guard.Options{}), act("swap-address", other, "127.0.0.1:1"))
	eventually(t, "the control got through", func() bool { return strayed.Load() > 0 })
}

func TestConfineOrdinaryCalls(t *testing.T) {
	s := newScene(t)
	g := s.guard(t, guard.Entry{})
	for line, want := range map[string]string{
		"kill-group": "survived", "terminal": "typed", "watch-change file": "", "own-limits": "",
		"create $HOME/a 600 then chmod $HOME/a 700": "",
		// As sem_open and sem_unlink do.
		"write /dev/shm/sem.a then link /dev/shm/sem.a /dev/shm/sem.b then remove /dev/shm/sem.a then read $HOME/.sem.b": "written",
	} {
		if got := succeeds(t, g, s.act(line)); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if got := must(g.Exec(t.Context(), act("append-stderr"))); got.Stderr != "appended" {
		t.Errorf("appending to /dev/stderr gave %+v", got)
	}
	refused(t, g, act("write", "/dev/shm/shellguard-test"), "EACCES", "ENOENT")
	refused(t, g, act("write", "/dev/tty"), "EACCES", "ENXIO")
	refused(t, g, act("interfaces"), "EACCES")
	for _, entry := range []guard.Entry{{Network: true}, {Hosts: []string{"127.0.0.1:1"}}} {
		if got := succeeds(t, s.guard(t, entry), act("interfaces")); !strings.Contains(got, "loopback") {
			t.Errorf("%+v lists %s", entry, got)
		}
	}
}

func TestConfineOthersProcessesAndTerminals(t *testing.T) {
	s := newScene(t)
	g := s.guard(t, guard.Entry{})
	master, terminal, err := pty.Open()
	check(t, err)
	defer master.Close()
	defer terminal.Close()
	refused(t, g, act("write", terminal.Name()), "EACCES")
	succeeds(t, s.unconfined(t), act("write", terminal.Name()))

	bystander := exec.Command(actor, "sleep")
	bystander.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, bystander.Start())
	defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()
	pid := strconv.Itoa(bystander.Process.Pid)
	for _, action := range []string{"renice", "join-group", "move-other"} {
		refused(t, g, act(action, pid), "EPERM", "ESRCH")
	}
	if !alive(bystander.Process.Pid) {
		t.Error("a process outside was killed with the command")
	}
	succeeds(t, s.unconfined(t), act("renice", pid))
}

func TestConfineLeavesNoProcessOfAnyGroup(t *testing.T) {
	guard.StretchTimeout(t, guard.Standard)
	requireEnd := func(line string, ended func(pid int)) {
		if len(strings.Fields(line)) != 4 {
			t.Fatalf("the children are %q", line)
		}
		for pid := range strings.FieldsSeq(line) {
			ended(must(strconv.Atoi(pid)))
		}
	}
	for range 3 {
		requireEnd(succeeds(t, actorGuard(t, guard.Entry{}, guard.Options{}), act("hoppers", "exit")), func(pid int) {
			eventually(t, "a child ended with the call", func() bool { return !alive(pid) })
		})
		cmd := testBinary(t, "hoppers", "stay")
		cmd.Env = append(cmd.Env, hostVariable+"=1", "TMPDIR="+t.TempDir())
		output := must(cmd.StdoutPipe())
		check(t, cmd.Start())
		line, err := bufio.NewReader(output).ReadString('\n')
		check(t, errors.Join(err, cmd.Process.Kill()))
		_ = cmd.Wait()
		requireEnd(line, func(pid int) { eventually(t, "a child ended with the guard", func() bool { return !alive(pid) }) })
	}
}

func TestOrdinaryRuntimes(t *testing.T) {
	name := must(user.Current()).Username
	for _, c := range []struct {
		name, program, want string
		args                []string
	}{
		{"user", "id", name, []string{"-un"}},
		{"node user", "node", name, []string{"-p", "os.userInfo().username"}},
		{"timeout", "sh", "124", []string{"-c", "timeout 0.2 sleep 5; echo $?"}},
		{"threads", "python3", "33", []string{"-c", `
import threading, time
for _ in range(32): threading.Thread(target=time.sleep, args=(9,), daemon=True).start()
print(threading.active_count())`}},
		{"openpty", "python3", "x", []string{"-c", `import os; a, b = os.openpty(); os.write(b, b"x"); print(os.read(a, 1))`}},
		{"forkserver", "python3", "forked", []string{"-c", `
import multiprocessing
p = multiprocessing.get_context("forkserver").Process(target=print, args=("forked",)); p.start(); p.join()`}},
		{"pool", "python3", "[1]", []string{"-c", `import multiprocessing; print(multiprocessing.get_context("spawn").Pool(1).map(abs, [-1]))`}},
		{"java", "java", "Runtime", []string{"--version"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			needPrograms(t, c.program, "timeout")
			runsQuietly(t, guard.Entry{Executable: c.program, Exec: []string{"timeout", "sleep"}}, t.TempDir(), c.want, c.args...)
		})
	}
	if _, err := os.Stat("/etc/passwd"); err == nil {
		refused(t, actorGuard(t, guard.Entry{}, guard.Options{}), act("read", "/etc/passwd"), "EACCES")
	}
}
