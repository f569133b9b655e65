//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/supervisor"
)

// evaluate runs a filter as the kernel would, on a call whose arguments are all 1.
func evaluate(t *testing.T, program []unix.SockFilter, arch, number uint32) uint32 {
	var a, x, memory uint32
	for at := 0; ; at++ {
		in := program[at]
		jump := func(taken bool) {
			if taken {
				at += int(in.Jt)
			} else {
				at += int(in.Jf)
			}
		}
		switch in.Code {
		case unix.BPF_RET:
			return in.K
		case unix.BPF_LD | unix.BPF_ABS:
			a = []uint32{number, arch, 1}[min(in.K/4, 2)]
		case unix.BPF_LDX | unix.BPF_IMM:
			x = in.K
		case unix.BPF_LDX | unix.BPF_MEM:
			x = memory
		case unix.BPF_ST:
			memory = a
		case unix.BPF_MISC | unix.BPF_TXA:
			a = x
		case unix.BPF_ALU | unix.BPF_AND:
			a &= in.K
		case unix.BPF_ALU | unix.BPF_RSH | unix.BPF_X:
			a >>= x
		case unix.BPF_ALU | unix.BPF_NEG:
			a = -a
		case unix.BPF_JMP | unix.BPF_JA:
			at += int(in.K)
		case unix.BPF_JMP | unix.BPF_JEQ:
			jump(a == in.K)
		case unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_X:
			jump(a == x)
		case unix.BPF_JMP | unix.BPF_JGE:
			jump(a >= in.K)
		case unix.BPF_JMP | unix.BPF_JGT:
			jump(a > in.K)
		case unix.BPF_JMP | unix.BPF_JSET:
			jump(a&in.K != 0)
		default:
			t.Fatalf("unknown instruction %+v", in)
		}
	}
}

// Every combination of options must fit BPF's jumps, and none may let a call pass that only the supervisor can judge.
func TestFilterAllowsOnlyTheListedCalls(t *testing.T) {
	const x32 = 1 << 30
	always := slices.Concat(allowedCalls, legacyAllowedCalls)
	checkedByLandlock := slices.Concat(supervisor.Calls(supervisor.Entries), supervisor.Calls(supervisor.Links),
		supervisor.Calls(supervisor.Moves), supervisor.Calls(supervisor.Lookups),
		slices.Collect(maps.Keys(openCalls)), slices.Collect(maps.Keys(creatCalls)), slices.Collect(maps.Keys(nodeCalls)),
		[]uint32{unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_EXECVE})
	byArguments := []uint32{
		unix.SYS_RT_SIGACTION, unix.SYS_CLONE, unix.SYS_FCNTL, unix.SYS_SOCKETPAIR, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG, unix.SYS_SETSOCKOPT,
	}
	for _, abi := range []int{2, 3, 6} {
		for variant := range 1 << 10 {
			bit := func(n int) bool { return variant&(1<<n) != 0 }
			o := filterOptions{Support: Support{abi, bit(0), bit(0) && bit(1)}, network: bit(2), writes: bit(3), terminal: bit(4)}
			o.relayed = bit(5) && o.takesDescriptors && !o.network
			o.hosts, o.opens, o.entries = bit(6) && o.relayed, bit(7) && o.supervised, bit(8) && o.supervised
			o.programs, o.lookups = bit(9) && o.supervised, bit(9) && o.supervised
			if _, built := builtFilters.Load(o); built {
				continue
			}
			may := slices.Concat(always, checkedByLandlock, byArguments)
			add := func(holds bool, calls ...uint32) {
				if holds {
					may = append(may, calls...)
				}
			}
			add(abi >= 3, unix.SYS_TRUNCATE)
			add(abi >= 3 && !o.writes && !o.opens, unix.SYS_OPENAT2)
			add(abi >= 6, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_SEND_SIGNAL)
			add(o.takesDescriptors, append(slices.Clone(watcherCalls), unix.SYS_SOCKET)...)
			add(o.takesDescriptors && !o.relayed, unix.SYS_LISTEN)
			add(!o.takesDescriptors && o.network, unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_LISTEN)
			program := seccompFilter(o).program
			for number := range uint32(600) {
				switch got := evaluate(t, program, auditArch, number); {
				case got == unix.SECCOMP_RET_ALLOW && !slices.Contains(may, number),
					got != unix.SECCOMP_RET_ALLOW && slices.Contains(always, number),
					got == unix.SECCOMP_RET_USER_NOTIF && !o.supervised:
					t.Fatalf("%+v: call %d gives %#x", o, number, got)
				}
				if evaluate(t, program, auditArch, x32|number) != unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS) ||
					evaluate(t, program, unix.AUDIT_ARCH_I386, number) != unix.SECCOMP_RET_KILL_PROCESS {
					t.Fatalf("%+v: call %d of another ABI is not refused", o, number)
				}
			}
		}
	}
}

// A kernel enforces only what a ruleset asks of it, so this one can stand in for older ones, with runtimes that the
// guests lack.
func TestRuntimesUnderOlderABIs(t *testing.T) {
	newest, err := Probe()
	if err != nil {
		t.Skip(err)
	}
	programs := map[string][]string{
		"python3": {"-c", `
import os, subprocess, sys
try: subprocess.run([sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.1)
except subprocess.TimeoutExpired: print("killed its child")
try: os.kill(int(sys.argv[1]), 28)
except PermissionError: print("spared the guard")
open("file", "w").write("a"); open("file", "w").close(); print(os.path.getsize("file"))`},
		"node": {"-e", `
require("child_process").execFile(process.execPath, ["-e", "setTimeout(() => {}, 6e5)"], {timeout: 100}, error => {
	if (error.signal) console.log("killed its child");
	try { process.kill(+process.argv[1], 28) } catch { console.log("spared the guard") }
	fs.writeFileSync("file", "a"); fs.writeFileSync("file", ""); console.log(fs.statSync("file").size + "");
})`},
	}
	original := probe
	defer func() { probe = original }()
	for name, args := range programs {
		program, lookupErr := FindProgram(name)
		for abi := minLandlockABI; abi <= min(newest.LandlockABI, 6); abi++ {
			t.Run(fmt.Sprint(name, " ABI ", abi), func(t *testing.T) {
				if lookupErr != nil {
					t.Skip(lookupErr)
				}
				support, err := probeAt(abi)
				if err != nil || !support.supervised {
					t.Skipf("seccomp's listener is taken (%v)", err)
				}
				probe = func() (Support, error) { return support, nil }
				var output strings.Builder
				spec := Spec{Program: program, Args: append(args, strconv.Itoa(os.Getpid())), Stdout: &output, Stderr: &output}
				spec.Grants.AllowProgram(program)
				before, _ := os.ReadDir("/proc/self/fd")
				exit, err := Run(t.Context(), spec)
				if err != nil || exit.Code != 0 || output.String() != "killed its child\nspared the guard\n0\n" {
					t.Errorf("%+v, %v:\n%s", exit, err, &output)
				}
				spec.Program.Path = "/no/such/program"
				if _, err := Run(t.Context(), spec); err == nil {
					t.Error("a missing program started")
				}
				if after, _ := os.ReadDir("/proc/self/fd"); len(after) != len(before) {
					t.Errorf("descriptors went from %v to %v", before, after)
				}
			})
		}
	}
}

func TestLesserMachinesAreStricter(t *testing.T) {
	full, err := Probe()
	if err != nil || full.Shortfall() != "" {
		t.Skip(err, full.Shortfall())
	}
	original := probe
	defer func() { probe = original }()
	for _, support := range []Support{full, {full.LandlockABI, true, false}, {full.LandlockABI, false, false}} {
		probe = func() (Support, error) { return support, nil }
		folder := t.TempDir()
		var spec Spec
		spec.Program, err = FindProgram("sh")
		spec.Grants.AllowProgram(spec.Program)
		if err := errors.Join(err, os.Mkdir(folder+"/sub", 0o755), os.WriteFile(folder+"/.env", []byte("secret\n"), 0o644),
			spec.Grants.AllowWrite(folder), spec.Grants.AllowExec("chmod")); err != nil {
			t.Fatal(err)
		}
		var output strings.Builder
		spec.Dir, spec.Stdout, spec.Stderr = folder, &output, new(strings.Builder)
		spec.Args = []string{"-c", `read x <.env; echo $x; echo >sub/new && echo below; echo >new && echo top; chmod 700 sub && echo mode`}
		want := "\nbelow\n"
		if support.supervised {
			want += "top\nmode\n"
		}
		if _, err := Run(t.Context(), spec); err != nil || output.String() != want || !strings.Contains(spec.Grants.Explain(), support.Shortfall()) {
			t.Errorf("%+v: %v, %q\n%s", support, err, &output, spec.Grants.Explain())
		}
		spec.Grants.Hosts = []string{"example.test"}
		if _, err := Run(t.Context(), spec); errors.Is(err, ErrUnavailable) == support.takesDescriptors {
			t.Errorf("%+v: with a host: %v", support, err)
		}
	}
}
