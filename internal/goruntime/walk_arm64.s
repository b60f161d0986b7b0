//go:build !purego

#include "textflag.h"

// func Walk(pcs *uintptr, depth int) (hash uint64, n int)
//
// See walk_amd64.s: the frame records have the same shape.
TEXT ·Walk(SB), NOSPLIT|NOFRAME, $0-32
	MOVD 8(g), R8 // g.stack.hi
	SUB  $16, R8
	MOVD pcs+0(FP), R7
	MOVD depth+8(FP), R9
	MOVD $0x9e3779b97f4a7c15, R10
	MOVD R29, R6
	MOVD ZR, R0
	MOVD ZR, R1

frame:
	LDP  (R6), (R3, R2)
	CBZ  R7, mix
	MOVD R2, (R7)(R1<<3)

mix:
	EOR  R2, R0
	MUL  R10, R0
	ROR  $35, R0
	ADD  $1, R1
	CMP  R6, R3
	BLS  done
	CMP  R8, R3
	BHI  done
	MOVD R3, R6
	CMP  R9, R1
	BLT  frame

done:
	MOVD R0, hash+16(FP)
	MOVD R1, n+24(FP)
	RET
