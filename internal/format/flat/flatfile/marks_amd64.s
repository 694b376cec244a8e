#include "textflag.h"

// This uses only SSE2, which every amd64 processor has.

// QUARTER adds to AX a bit for each byte of a register that equals those of X4.
#define QUARTER(bytes, shift) \
	MOVO     bytes, X5; \
	PCMPEQB  X4, X5; \
	PMOVMSKB X5, BX; \
	SHLQ     $shift, BX; \
	ORQ      BX, AX

// FIND sets AX to a bit for each byte of X0 to X3 that equals those of a word.
#define FIND(word) \
	MOVQ       word, X4; \
	PUNPCKLQDQ X4, X4; \
	XORL       AX, AX; \
	QUARTER(X0, 0); \
	QUARTER(X1, 16); \
	QUARTER(X2, 32); \
	QUARTER(X3, 48)

// func findMarks(block *[blockSize]byte, w *markWords) (delimiters, quotes, ends uint64)
TEXT ·findMarks(SB), NOSPLIT, $0-40
	MOVQ  block+0(FP), SI
	MOVQ  w+8(FP), DI
	MOVOU 0(SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3
	FIND(0(DI))
	MOVQ  AX, delimiters+16(FP)
	FIND(8(DI))
	MOVQ  AX, quotes+24(FP)
	FIND(16(DI))
	MOVQ  AX, ends+32(FP)
	RET
