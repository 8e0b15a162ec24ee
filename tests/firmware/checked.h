/* For kernels that are translated with `is_checked`: stop wherever C would differ from Python. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

__extension__ typedef __int128 exact;

static inline exact within(exact value, exact least, int bits, const char *file, int line) {
    if (value < least || value - least >= (exact)1 << bits) {
        fprintf(stderr, "%s:%d: C's arithmetic differs from Python's here\n", file, line);
        abort();
    }
    return value;
}

#define BITS(type) (8 * (int)sizeof(type))
#define LEAST(type) ((type)-1 < 1 ? -((exact)1 << (BITS(type) - 1)) : 0)
#define ES_EXACT(value) ((exact)(value))
#define ES_FITS(type, value) ((type)within(value, LEAST(type), BITS(type), __FILE__, __LINE__))
#define ES_NATURAL(value) ((__typeof__((value) + 0))within(value, 0, 64, __FILE__, __LINE__))
