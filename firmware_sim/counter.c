/* Counts instructions by stage as the emulator enters each block. In Python it is too slow. */
#include <stdint.h>

typedef struct {
    const uint8_t *flash;
    const uint8_t *stages; /* for each halfword of flash; 0 is shared code, charged to its caller */
    uint32_t *known;       /* for each halfword: a block's bytes << 16 | its instructions */
    uint64_t *totals;      /* by stage */
    uint32_t base;         /* the address of flash */
    uint32_t is_thumb;     /* otherwise it is RISC-V */
    uint32_t stage;        /* of the last block that was not shared code */
} counter;

void count_block(void *emulator, uint64_t address, uint32_t size, counter *state) {
    const uint32_t start = (uint32_t)address - state->base;
    uint32_t *known = &state->known[start / 2];
    (void)emulator;
    if (*known >> 16 != size) {
        *known = size << 16;
        for (uint32_t at = start; at < start + size; ++*known) {
            /* Each instruction set marks a 32-bit instruction in its first halfword. */
            const int wide =
                state->is_thumb ? state->flash[at + 1] >= 0xE8 : (state->flash[at] & 3) == 3;
            at += wide ? 4 : 2;
        }
    }
    if (state->stages[start / 2]) state->stage = state->stages[start / 2];
    state->totals[state->stage] += *known & 0xFFFF;
}
