/* Square roots, rounded down, a bit at a time. */
#include "edgeshot_sparse.h"

uint32_t es_isqrt(uint32_t value) {
    uint32_t root = 0;
    /* `bit` runs down the powers of four, from the largest that a value of this size can need. */
    for (uint32_t bit = value >> 16 ? 1u << 30 : 1u << 14; bit; bit >>= 2) {
        uint32_t trial = root + bit;
        root >>= 1;
        if (value >= trial) {
            value -= trial;
            root += bit;
        }
    }
    return root;
}

uint32_t es_isqrt64(uint64_t value) {
    uint32_t root = 0;
    for (uint32_t bit = 1u << 31; bit; bit >>= 1) {
        if ((uint64_t)(root | bit) * (root | bit) <= value) root |= bit;
    }
    return root;
}
