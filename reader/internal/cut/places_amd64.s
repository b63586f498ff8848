#include "textflag.h"

// func markAVX2(words *uint64, text *byte, blocks int, char byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-25
	MOVQ         words+0(FP), DI
	MOVQ         text+8(FP), SI
	MOVQ         blocks+16(FP), CX
	MOVBLZX      char+24(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0

block:
	VPCMPEQB  (SI), Y0, Y1
	VPCMPEQB  32(SI), Y0, Y2
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y2, BX
	SHLQ      $32, BX
	ORQ       BX, AX
	MOVQ      AX, (DI)
	ADDQ      $64, SI
	ADDQ      $8, DI
	DECQ      CX
	JNZ       block
	VZEROUPPER
	RET
