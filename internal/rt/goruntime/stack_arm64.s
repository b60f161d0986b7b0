//go:build !purego

#include "textflag.h"

// func CurrentStack(limit Limit) Stack
TEXT ·CurrentStack(SB), NOSPLIT|NOFRAME, $0-32
	MOVD 8(g), R0 // g.stack.hi
	SUB  R29, R0
	MOVD R29, ret_fp+8(FP)
	MOVD R0, ret_room+16(FP)
	MOVD limit+0(FP), R0
	MOVD R0, ret_depth+24(FP)
	RET
