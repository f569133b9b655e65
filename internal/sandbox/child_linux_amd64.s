#include "textflag.h"
#include "go_asm.h"

// func cloneAndWalk(trap, a1, a2, a3 uintptr, rows *row, failed *failure) (pidOrErrno int)
TEXT ·cloneAndWalk(SB),NOSPLIT|NOFRAME,$0-56
	MOVQ	trap+0(FP), AX
	MOVQ	a1+8(FP), DI
	MOVQ	a2+16(FP), SI
	MOVQ	a3+24(FP), DX
	XORL	R10, R10
	XORL	R8, R8
	MOVQ	rows+32(FP), R12
	MOVQ	failed+40(FP), R13
	SYSCALL
	TESTQ	AX, AX
	JEQ	child
	MOVQ	AX, pidOrErrno+48(FP)
	RET

	// The child shares the parent's stack, so it keeps all in registers: R12 is the row and BX its index.
child:
	XORL	BX, BX
next:
	MOVQ	row_trap(R12), AX
	MOVQ	row_args+0(R12), DI
	MOVQ	row_args+8(R12), SI
	MOVQ	row_args+16(R12), DX
	MOVQ	row_args+24(R12), R10
	MOVQ	row_args+32(R12), R8
	SYSCALL
	CMPQ	AX, $-4095
	JCC	fail
	MOVQ	row_result(R12), CX
	TESTQ	CX, CX
	JEQ	advance
	MOVL	AX, (CX)
advance:
	ADDQ	$row__size, R12
	INCQ	BX
	JMP	next

fail:
	NEGQ	AX
	MOVQ	BX, failure_row(R13)
	MOVQ	AX, failure_errno(R13)
exit:
	MOVL	$231, AX // exit_group
	MOVL	$127, DI
	SYSCALL
	JMP	exit
