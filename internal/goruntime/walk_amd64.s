//go:build !purego

#include "textflag.h"

// func Walk(pcs *uintptr, depth int) (hash uint64, n int)
//
// A frame pointer points at the caller's frame pointer, with the return
// address above it. The walk ends where the chain stops climbing the
// goroutine's own stack, so it never follows C frames in a cgo callback.
TEXT ·Walk(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ TLS, R8
	MOVQ 0(R8)(TLS*1), R8
	MOVQ 8(R8), R8 // g.stack.hi
	SUBQ $16, R8
	MOVQ pcs+0(FP), DI
	MOVQ depth+8(FP), R9
	MOVQ $0x9e3779b97f4a7c15, R10
	MOVQ BP, SI
	XORL AX, AX
	XORL CX, CX

	PCALIGN $32
frame:
	MOVQ  8(SI), DX
	TESTQ DI, DI
	JNZ   store

mix:
	XORQ  DX, AX
	IMULQ R10, AX
	ROLQ  $29, AX
	INCQ  CX
	MOVQ  SI, DX
	MOVQ  (SI), SI
	CMPQ  SI, DX
	JLS   done
	CMPQ  SI, R8
	JHI   done
	CMPQ  CX, R9
	JLT   frame

done:
	MOVQ AX, hash+16(FP)
	MOVQ CX, n+24(FP)
	RET

store:
	MOVQ DX, (DI)(CX*8)
	JMP  mix
