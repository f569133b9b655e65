//go:build linux && (amd64 || arm64)

package sandbox

import (
	"maps"
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// A verdict is a piece of classic BPF that ends in a return on every path.
type verdict []unix.SockFilter

// Offsets in struct seccomp_data.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

// loadLeaderPID is the instruction whose operand the child replaces with its own process id.
const loadLeaderPID = unix.BPF_LDX | unix.BPF_IMM

func statement(code uint16, k uint32) verdict { return verdict{{Code: code, K: k}} }

func load(offset uint32) verdict { return statement(unix.BPF_LD|unix.BPF_W|unix.BPF_ABS, offset) }

// loadArg loads an argument's low half, which is all that the kernel reads of those that the filter looks at.
func loadArg(index uint32) verdict { return load(offsetArgs + 8*index) }

var allow = statement(unix.BPF_RET, unix.SECCOMP_RET_ALLOW)

func refuse(errno unix.Errno) verdict {
	return statement(unix.BPF_RET, unix.SECCOMP_RET_ERRNO|uint32(errno))
}

// branch compares the accumulator with k.
func branch(comparison uint16, k uint32, then, otherwise verdict) verdict {
	code := unix.BPF_JMP | comparison
	if len(then) <= math.MaxUint8 {
		return slices.Concat(verdict{{Code: code, K: k, Jf: uint8(len(then))}}, then, otherwise)
	}
	skip := statement(unix.BPF_JMP|unix.BPF_JA, uint32(len(then)))
	return slices.Concat(verdict{{Code: code, K: k, Jt: 1}}, skip, then, otherwise)
}

// ifArg takes then where the argument's bits under mask equal one of the values.
func ifArg(index, mask uint32, values []uint32, then, otherwise verdict) verdict {
	code := loadArg(index)
	if mask != allBits {
		code = append(code, statement(unix.BPF_ALU|unix.BPF_AND, mask)...)
	}
	for i, value := range values {
		jump := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: uint8(len(values) - 1 - i)}
		if i == len(values)-1 {
			jump.Jf = uint8(len(then))
		}
		code = append(code, jump)
	}
	return slices.Concat(code, then, otherwise)
}

const allBits = math.MaxUint32

// compile builds a binary search over runs of system call numbers with the same verdict. The kernel translates and
// analyses the filter at every start, so its length and depth are paid for by every command.
func compile(verdicts map[uint32]verdict, fallback verdict) verdict {
	type run struct {
		first   uint32
		verdict verdict
	}
	var runs []run
	for number := range slices.Max(slices.Collect(maps.Keys(verdicts))) + 2 {
		v, ok := verdicts[number]
		if !ok {
			v = fallback
		}
		if len(runs) == 0 || !slices.Equal(runs[len(runs)-1].verdict, v) {
			runs = append(runs, run{number, v})
		}
	}
	var search func([]run) verdict
	search = func(runs []run) verdict {
		if len(runs) == 1 {
			return runs[0].verdict
		}
		middle := len(runs) / 2
		return branch(unix.BPF_JGE, runs[middle].first, search(runs[middle:]), search(runs[:middle]))
	}
	// Another architecture's calls have other numbers.
	foreign := statement(unix.BPF_RET, unix.SECCOMP_RET_KILL_PROCESS)
	return slices.Concat(load(offsetArch), branch(unix.BPF_JEQ, auditArch, slices.Concat(load(offsetNumber), search(runs)), foreign))
}
