/* The arithmetic that Debian's compiler for the LX106 leaves to the ESP8266's ROM. Division uses
 * the instructions that an ESP32 adds, which this assembler knows only as bytes. */
#include <stdint.h>

#define QUOU 0xC2
#define QUOS 0xD2
#define REMU 0xE2
#define REMS 0xF2
#define TEXT(opcode) #opcode
/* A function that is the one instruction `opcode a2, a2, a3`. */
#define ROUTINE(name, opcode)                            \
    __asm__(".text; .align 4; .global " #name "; " #name \
            ": .byte 0x30, 0x22, " TEXT(opcode) "; ret");

ROUTINE(__udivsi3, QUOU)
ROUTINE(__divsi3, QUOS)
ROUTINE(__umodsi3, REMU)
ROUTINE(__modsi3, REMS)

/* An ESP32 has an instruction for this too, but none of QEMU's cores does. */
uint64_t __umulsidi3(uint32_t a, uint32_t b) {
    const uint32_t a0 = a & 0xFFFF, a1 = a >> 16, b0 = b & 0xFFFF, b1 = b >> 16;
    const uint32_t first = a1 * b0 + (a0 * b0 >> 16), second = a0 * b1 + (first & 0xFFFF);
    return (uint64_t)(a1 * b1 + (first >> 16) + (second >> 16)) << 32 | a * b;
}

uint64_t __muldi3(uint64_t a, uint64_t b) {
    const uint32_t crossed = (uint32_t)(a >> 32) * (uint32_t)b + (uint32_t)a * (uint32_t)(b >> 32);
    return __umulsidi3((uint32_t)a, (uint32_t)b) + ((uint64_t)crossed << 32);
}

uint64_t __udivdi3(uint64_t a, uint64_t b) {
    if (a < b) return 0;
    if (a <= UINT32_MAX) return (uint32_t)a / (uint32_t)b;
    uint64_t quotient = 0;
    int bit = __builtin_clzll(b) - __builtin_clzll(a);
    for (b <<= bit; bit >= 0; bit--, b >>= 1) {
        quotient <<= 1;
        if (a >= b) a -= b, quotient++;
    }
    return quotient;
}

int64_t __divdi3(int64_t a, int64_t b) {
    const int64_t size = (int64_t)__udivdi3((uint64_t)(a < 0 ? -a : a), (uint64_t)(b < 0 ? -b : b));
    return (a < 0) == (b < 0) ? size : -size;
}
