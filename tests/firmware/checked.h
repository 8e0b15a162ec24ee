/* For kernels that are translated with `is_checked`: stop wherever C would differ from Python. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

__extension__ typedef __int128 es_exact;

static inline es_exact es_within(es_exact value, es_exact least, int bits, const char *file,
                                 int line) {
    if (value < least || value - least >= (es_exact)1 << bits) {
        fprintf(stderr, "%s:%d: C's arithmetic differs from Python's here\n", file, line);
        abort();
    }
    return value;
}

#define ES_BITS(type) (8 * (int)sizeof(type))
#define ES_LEAST(type) ((type) - 1 < 1 ? -((es_exact)1 << (ES_BITS(type) - 1)) : 0)
#define ES_EXACT(value) ((es_exact)(value))
#define ES_FITS(type, value) \
    ((type)es_within(value, ES_LEAST(type), ES_BITS(type), __FILE__, __LINE__))
#define ES_NATURAL(value) ((__typeof__((value) + 0))es_within(value, 0, 64, __FILE__, __LINE__))
