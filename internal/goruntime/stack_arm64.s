//go:build !purego

#include "textflag.h"

// func CurrentStack() Stack
TEXT ·CurrentStack(SB), NOSPLIT|NOFRAME, $0-16
	MOVD 8(g), R0 // g.stack.hi
	SUB  R29, R0
	MOVD R29, ret_fp+0(FP)
	MOVD R0, ret_room+8(FP)
	RET
