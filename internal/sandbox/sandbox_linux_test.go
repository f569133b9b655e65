//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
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

func TestFilterAllowsExactlyTheListedCalls(t *testing.T) {
	const x32 = 1 << 30
	for _, support := range []Support{{LandlockABI: 2}, {LandlockABI: 2, judgesSignals: true}, {LandlockABI: 3}, {LandlockABI: 6}} {
		for variant := range 4 {
			network, writes := variant&1 != 0, variant&2 != 0
			want := slices.Concat(allowedCalls, legacyAllowedCalls, []uint32{unix.SYS_CLONE, unix.SYS_FCNTL, unix.SYS_SOCKETPAIR})
			want = slices.AppendSeq(slices.AppendSeq(want, maps.Keys(openCalls)), maps.Keys(creatingCalls))
			if support.LandlockABI >= 3 {
				want = append(want, unix.SYS_TRUNCATE)
			}
			if support.LandlockABI >= 3 && !writes {
				want = append(want, unix.SYS_OPENAT2)
			}
			if support.scopesSignals() {
				want = append(want, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_SEND_SIGNAL)
			}
			if network {
				want = append(want, networkCalls...)
			}
			program := seccompFilter(filterOptions{support, network, writes, writes}).program
			for number := range uint32(1024) {
				if got := evaluate(t, program, auditArch, number); (got == unix.SECCOMP_RET_ALLOW) != slices.Contains(want, number) {
					t.Errorf("%+v, network %v, writes %v: call %d gives %#x", support, network, writes, number, got)
				} else if metadataCalls[number] != nil && (got == unix.SECCOMP_RET_USER_NOTIF) != writes {
					t.Errorf("%+v, writes %v: metadata call %d gives %#x", support, writes, number, got)
				}
				if evaluate(t, program, auditArch, x32|number) != unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS) ||
					evaluate(t, program, unix.AUDIT_ARCH_I386, number) != unix.SECCOMP_RET_KILL_PROCESS {
					t.Errorf("%+v: call %d of another ABI is not refused", support, number)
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
				if err != nil || !support.scopesSignals() && !support.judgesSignals {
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

func TestModesStayFixedWhereTheListenerIsTaken(t *testing.T) {
	program, err := FindProgram("chmod")
	if err != nil || !CanChangeMetadata() {
		t.Skipf("chmod is missing (%v), or %s", err, NoMetadataReason)
	}
	original := canChangeMetadata
	defer func() { canChangeMetadata = original }()
	for _, free := range []bool{true, false} {
		canChangeMetadata = func() bool { return free }
		folder := t.TempDir()
		spec := Spec{Program: program, Args: []string{"700", folder}, Stdout: io.Discard, Stderr: io.Discard}
		spec.Grants.AllowProgram(program)
		if err := spec.Grants.AllowWrite(folder); err != nil {
			t.Fatal(err)
		}
		exit, err := Run(t.Context(), spec)
		if told := strings.Contains(spec.Grants.Explain(), NoMetadataReason); err != nil || (exit.Code == 0) != free || told == free {
			t.Errorf("listener free: %v: %+v, %v\n%s", free, exit, err, spec.Grants.Explain())
		}
	}
}
