package guard_test

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// These tests are of what wrap asks of the sandbox. They are here so that they also run as nobody and in the guests.

func wrapSpec(args []string) sandbox.Spec {
	spec := sandbox.Spec{Program: must(sandbox.FindProgram(actor)), Args: args, WatchFiles: true, ShowHome: true}
	spec.Grants.AllowProgram(spec.Program)
	return spec
}

// wrapped gives the actor's output and its denials. The scene's root is readable.
func (s scene) wrapped(t *testing.T, line string, change func(*sandbox.Spec) error) (output string, denials []string) {
	t.Helper()
	needSandbox(t)
	var text strings.Builder
	spec := wrapSpec(s.act(line).Args)
	spec.Dir, spec.Stdout, spec.Stderr = s.root, &text, &text
	spec.Denied = func(d sandbox.Denial) { denials = append(denials, d.String()) }
	check(t, spec.Grants.AllowRead(s.root))
	if change != nil {
		check(t, change(&spec))
	}
	must(sandbox.Run(t.Context(), spec))
	return text.String(), denials
}

// followAdvice grants what a denial's line ends in.
func followAdvice(denial string) func(*sandbox.Spec) error {
	_, advice, _ := strings.Cut(denial, "; allow with --")
	flag, value, _ := strings.Cut(advice, " ")
	return func(spec *sandbox.Spec) error {
		g := &spec.Grants
		if g.Network = flag == "network"; g.Network {
			return nil
		}
		return map[string]func(...string) error{
			"read": g.AllowRead, "write": g.AllowWrite, "exec": g.AllowExec, "host": g.AllowHosts, "socket": g.AllowSockets,
		}[flag](sandbox.ExpandHome(value))
	}
}

func TestConfineNamesDenials(t *testing.T) {
	s := newScene(t)
	t.Setenv("HOME", realTempDir(t))
	writeFile(t, s.root+"/.env", "secret")
	copyProgram(t, actor, s.outside+"/other")
	socket, _ := counter(t, "unix", s.outside+"/s")
	address, _ := counter(t, "tcp", "127.0.0.1:0")
	host := strings.Replace(address, "127.0.0.1", "localhost", 1)
	for line, want := range map[string]string{
		"read link":                 "read OUTSIDE/file; allow with --read OUTSIDE/file",
		"list OUTSIDE":              "read OUTSIDE; allow with --read OUTSIDE",
		"read .env":                 "read ROOT/.env (protected by default); allow with --read ROOT/.env",
		"write file":                "write ROOT/file; allow with --write ROOT/file",
		"mkdir OUTSIDE/new":         "write OUTSIDE/new; allow with --write OUTSIDE",
		"run OUTSIDE/other nothing": "exec OUTSIDE/other; allow with --exec OUTSIDE/other",
		"send unix " + socket:       "socket OUTSIDE/s; allow with --socket OUTSIDE/s",
		"send tcp " + address:       "connect " + host + "; allow with --host " + host,
		"listen":                    "listen 127.0.0.1:0; allow with --network",
		"send unix @shellguard":     "socket @shellguard (no grant covers an abstract socket)",
	} {
		want = "denied " + strings.NewReplacer("ROOT", s.root, "OUTSIDE", s.outside).Replace(want)
		if output, denials := s.wrapped(t, line, nil); !slices.Equal(denials, []string{want}) || !strings.Contains(output, "[EACCES]") {
			t.Errorf("%s: got %q and %q, want %q", line, output, denials, want)
		}
		if !strings.Contains(want, "allow with") {
			continue
		}
		if output, denials := s.wrapped(t, line, followAdvice(want)); len(denials) > 0 || strings.Contains(output, "[E") {
			t.Errorf("%s, as advised: got %q and %q", line, output, denials)
		}
	}
	if _, denials := s.wrapped(t, "read OUTSIDE/missing", nil); len(denials) > 0 {
		t.Errorf("a missing file gave %q", denials)
	}
}

func TestConfineShowsTheRealHome(t *testing.T) {
	s, home := newScene(t), realTempDir(t)
	t.Setenv("HOME", home)
	settings := writeFile(t, home+"/.config/app/settings", "kept")
	const line = "stat $HOME/.config/app/settings then read $HOME/.config/app/settings"
	want := "denied read " + settings + "; allow with --read ~/.config/app/settings"
	if output, denials := s.wrapped(t, line, nil); !slices.Equal(denials, []string{want}) || !strings.Contains(output, "[EACCES]") {
		t.Errorf("got %q and %q", output, denials)
	}
	if output, _ := s.wrapped(t, line, followAdvice(want)); output != "kept" {
		t.Errorf("as advised: %q", output)
	}
	for line, want := range map[string]string{
		"stat $HOME/.config/missing":                                   "[ENOENT]",
		"write $HOME/.config/app/own then read $HOME/.config/app/own":  "written",
		"write $HOME/.config/app/settings":                             "[EACCES]",
		"write $HOME/new then stat $HOME/new then list $HOME/.config":  "[EACCES]",
		"remove $HOME/.config/app/settings then stat $HOME/.config/on": "[EACCES]",
	} {
		if output, _ := s.wrapped(t, line, nil); !strings.Contains(output, want) {
			t.Errorf("%s: got %q, want %q", line, output, want)
		}
	}
	if entries := must(os.ReadDir(home + "/.config/app")); len(entries) != 1 || string(must(os.ReadFile(settings))) != "kept" {
		t.Errorf("the real home has changed: %v", entries)
	}
	s.wrapped(t, "write $HOME/.config/app/settings", followAdvice("; allow with --write ~/.config/app"))
	if got := string(must(os.ReadFile(settings))); got != "written" {
		t.Errorf("with a write grant, the real file holds %q", got)
	}
}

func TestConfineInheritedTerminal(t *testing.T) {
	s := newScene(t)
	master, terminal, err := pty.Open()
	check(t, err)
	defer master.Close()
	defer terminal.Close()
	inherit := func(spec *sandbox.Spec) error { spec.Stdio[0] = terminal; return nil }
	if output, _ := s.wrapped(t, "terminal then resize 0", inherit); !strings.HasPrefix(output, "typed") || !strings.Contains(output, "[ENOTTY]") {
		t.Errorf("got %q", output)
	}
	if size := must(pty.GetsizeFull(terminal)); size.Rows != 0 {
		t.Errorf("the user's terminal is now %+v", size)
	}
}

// adoptingVariable makes the test binary adopt orphans, which would reap the other tests' children. It names a folder.
const adoptingVariable = "SHELLGUARD_TEST_ADOPTING"

func hostAdopting(folder string, args []string) {
	spec := wrapSpec(args)
	spec.Dir, spec.InheritStdio, spec.AdoptOrphans = folder, true, true
	grantErr := spec.Grants.AllowWrite(folder)
	if _, err := sandbox.Run(context.Background(), spec); errors.Join(grantErr, err) != nil {
		log.Panic(grantErr, err)
	}
}

// Yama, which the guests have on, lets an ordinary user's process look only into its own descendants.
func TestConfineServesOrphans(t *testing.T) {
	needSandbox(t)
	folder := realTempDir(t)
	cmd := testBinary(t, "orphan", "write", "new")
	cmd.Env = append(cmd.Env, adoptingVariable+"="+folder)
	output, err := cmd.CombinedOutput()
	if _, statErr := os.Stat(folder + "/new"); errors.Join(err, statErr) != nil {
		t.Errorf("%v, %v: %s", err, statErr, output)
	}
}

func TestOrdinaryShellWithJobs(t *testing.T) {
	needPrograms(t, "dash")
	output, _ := newScene(t).wrapped(t, "", func(spec *sandbox.Spec) (err error) {
		spec.Program, err = sandbox.FindProgram("dash")
		spec.Grants.AllowProgram(spec.Program)
		spec.Args = []string{"-c", `i=0; while [ $((i += 1)) -le 500 ]; do true & true & [ -f file ] && [ -d . ] || echo lost; done; wait; echo done`}
		return err
	})
	if output != "done\n" {
		t.Errorf("got %q", output)
	}
}
