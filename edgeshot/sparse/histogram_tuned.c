/* The tuned kernel of histogram.py, which explains it. Pointers spare a small chip's registers. */
#include "edgeshot_kernels.h"

es_shared es_histogram_intersect(const uint32_t *left, int32_t left_length, const uint32_t *right,
                                 int32_t right_length) {
    const uint32_t *end = right + right_length;
    es_shared shared = {0, 0};
    for (const uint32_t *own = left; own < left + left_length; own++) {
        const uint32_t pair = *own >> PAIR_SHIFT;
        while (right < end && *right >> PAIR_SHIFT < pair) right++;
        for (const uint32_t *other = right; other < end && *other >> PAIR_SHIFT == pair; other++) {
            const int32_t mass = es_min(es_histogram_mass_of(*own), es_histogram_mass_of(*other));
            if ((*own ^ *other) >> MASS_BITS) {
                shared.mirrored += mass;
            } else {
                shared.direct += mass;
            }
        }
    }
    return shared;
}
