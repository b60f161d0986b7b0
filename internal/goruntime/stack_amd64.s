//go:build !purego

#include "textflag.h"

// func CurrentStack() Stack
TEXT ·CurrentStack(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ TLS, AX
	MOVQ 0(AX)(TLS*1), AX
	MOVQ 8(AX), AX // g.stack.hi
	SUBQ BP, AX
	MOVQ BP, ret_fp+0(FP)
	MOVQ AX, ret_room+8(FP)
	RET
