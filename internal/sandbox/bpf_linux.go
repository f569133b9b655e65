//go:build linux && (amd64 || arm64)

package sandbox

import (
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// An assembler builds a classic BPF filter from its end backwards: all jumps go forward, so every target is known by the
// time that it is used. The kernel compiles the filter at each start, at about half a microsecond an instruction, which
// is why it is built to be short.
type assembler struct {
	reversed []unix.SockFilter
	returns  map[uint32]label
}

// A label is an instruction's distance from the end.
type label int

// Offsets in struct seccomp_data.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

const allBits = math.MaxUint32

func (a *assembler) emit(instruction unix.SockFilter) label {
	a.reversed = append(a.reversed, instruction)
	return label(len(a.reversed) - 1)
}

func (a *assembler) distanceTo(target label) uint8 {
	distance := len(a.reversed) - 1 - int(target)
	if distance > math.MaxUint8 {
		panic("sandbox: the seccomp filter has outgrown BPF's jumps")
	}
	return uint8(distance)
}

// do emits an instruction that next follows.
func (a *assembler) do(code uint16, k uint32, next label) label {
	if distance := a.distanceTo(next); distance > 0 {
		a.emit(unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(distance)})
	}
	return a.emit(unix.SockFilter{Code: code, K: k})
}

// branch compares the accumulator with k.
func (a *assembler) branch(comparison uint16, k uint32, then, otherwise label) label {
	return a.emit(unix.SockFilter{Code: unix.BPF_JMP | comparison, K: k, Jt: a.distanceTo(then), Jf: a.distanceTo(otherwise)})
}

func (a *assembler) finish(action uint32) label {
	if _, ok := a.returns[action]; !ok {
		a.returns[action] = a.emit(unix.SockFilter{Code: unix.BPF_RET, K: action})
	}
	return a.returns[action]
}

func (a *assembler) refuse(errno unix.Errno) label {
	return a.finish(unix.SECCOMP_RET_ERRNO | uint32(errno))
}

func (a *assembler) load(offset uint32, next label) label {
	return a.do(unix.BPF_LD|unix.BPF_W|unix.BPF_ABS, offset, next)
}

// loadArg loads an argument's low half, which is all that the kernel reads of those that the filter looks at.
func (a *assembler) loadArg(index uint32, next label) label { return a.load(offsetArgs+8*index, next) }

// ifAmong takes then where the accumulator is one of the values.
func (a *assembler) ifAmong(values []uint32, then, otherwise label) label {
	for values = slices.Sorted(slices.Values(values)); len(values) > 0; {
		run := 1
		for run < len(values) && values[run] == values[run-1]+1 {
			run++
		}
		if run == 1 {
			otherwise = a.branch(unix.BPF_JEQ, values[0], then, otherwise)
		} else {
			otherwise = a.branch(unix.BPF_JGE, values[0], a.branch(unix.BPF_JGT, values[run-1], otherwise, then), otherwise)
		}
		values = values[run:]
	}
	return otherwise
}

// ifArg takes then where an argument's bits under mask equal one of the values.
func (a *assembler) ifArg(index, mask uint32, values []uint32, then, otherwise label) label {
	test := a.ifAmong(values, then, otherwise)
	if mask != allBits {
		test = a.do(unix.BPF_ALU|unix.BPF_AND, mask, test)
	}
	return a.loadArg(index, test)
}

// ifInBitmap is ifAmong for many small values, at two instructions for each 32. It overwrites the accumulator.
func (a *assembler) ifInBitmap(values []uint32, then, otherwise label) label {
	words := make([]uint32, slices.Max(values)/32+1)
	for _, value := range values {
		words[value/32] |= 1 << (value % 32)
	}
	// Read upwards: with the value's word in X, shift it by the value's place in it.
	test := a.branch(unix.BPF_JSET, 1, then, otherwise)
	test = a.do(unix.BPF_ALU|unix.BPF_RSH|unix.BPF_X, 0, test)
	test = a.do(unix.BPF_LDX|unix.BPF_MEM, 0, test)
	test = a.do(unix.BPF_MISC|unix.BPF_TXA, 0, test)
	test = a.do(unix.BPF_ST, 0, test)
	test = a.do(unix.BPF_ALU|unix.BPF_AND, 31, test)
	next := otherwise
	for i, word := range slices.Backward(words) {
		next = a.do(unix.BPF_LDX|unix.BPF_IMM, word, a.branch(unix.BPF_JGE, uint32(i+1)*32, next, test))
	}
	return next
}

// index gives a label's place in the finished program.
func (a *assembler) index(l label) int { return len(a.reversed) - 1 - int(l) }

func (a *assembler) program() []unix.SockFilter {
	program := slices.Clone(a.reversed)
	slices.Reverse(program)
	return program
}
