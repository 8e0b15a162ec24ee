/* Square roots, rounded down, a bit at a time. */
#include "edgeshot_integers.h"

/* `bit` runs down eight powers of four, from `first`. What is left of `value` stays in it. */
static inline uint32_t eight_bits(uint32_t *value, uint32_t root, uint32_t first) {
    ES_UNROLL(8)
    for (int step = 0; step < 8; step++) {
        const uint32_t bit = first >> 2 * step, trial = root + bit;
        root >>= 1;
        if (*value >= trial) {
            *value -= trial;
            root += bit;
        }
    }
    return root;
}

uint32_t es_isqrt(uint32_t value) {
    const uint32_t upper = value >> 16 ? eight_bits(&value, 0, 1u << 30) : 0;
    return eight_bits(&value, upper, 1u << 14);
}

uint32_t es_isqrt64(uint64_t value) {
    uint32_t root = 0;
    for (uint32_t bit = 1u << 31; bit; bit >>= 1) {
        if ((uint64_t)(root | bit) * (root | bit) <= value) root |= bit;
    }
    return root;
}
