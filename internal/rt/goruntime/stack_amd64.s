//go:build !purego

#include "textflag.h"

// func CurrentStack(limit Limit) Stack
TEXT ·CurrentStack(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ TLS, AX
	MOVQ 0(AX)(TLS*1), AX
	MOVQ 8(AX), AX // g.stack.hi
	SUBQ BP, AX
	MOVQ BP, ret_fp+8(FP)
	MOVQ AX, ret_room+16(FP)
	MOVQ limit+0(FP), AX
	MOVQ AX, ret_depth+24(FP)
	RET
