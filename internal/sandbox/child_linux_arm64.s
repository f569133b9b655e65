#include "textflag.h"
#include "go_asm.h"

// func cloneAndWalk(trap, a1, a2, a3 uintptr, rows *row, failed *failure) (pidOrErrno int)
TEXT ·cloneAndWalk(SB),NOSPLIT|NOFRAME,$0-56
	MOVD	trap+0(FP), R8
	MOVD	a1+8(FP), R0
	MOVD	a2+16(FP), R1
	MOVD	a3+24(FP), R2
	MOVD	ZR, R3
	MOVD	ZR, R4
	MOVD	rows+32(FP), R19
	MOVD	failed+40(FP), R20
	SVC
	CBZ	R0, child
	MOVD	R0, pidOrErrno+48(FP)
	RET

	// The child shares the parent's stack, so it keeps all in registers: R19 is the row and R21 its index.
child:
	MOVD	ZR, R21
next:
	MOVD	row_trap(R19), R8
	MOVD	row_args+0(R19), R0
	MOVD	row_args+8(R19), R1
	MOVD	row_args+16(R19), R2
	MOVD	row_args+24(R19), R3
	MOVD	row_args+32(R19), R4
	SVC
	CMN	$4095, R0
	BCS	fail
	MOVD	row_result(R19), R1
	CBZ	R1, advance
	MOVW	R0, (R1)
advance:
	ADD	$row__size, R19
	ADD	$1, R21
	B	next

fail:
	NEG	R0, R0
	MOVD	R21, failure_row(R20)
	MOVD	R0, failure_errno(R20)
exit:
	MOVD	$94, R8 // exit_group
	MOVD	$127, R0
	SVC
	B	exit
