/* For whole pictures on a chip: fixed point, light, and histograms of gradients.
 *
 * Python does the same in floating point, so the two agree within a tolerance. A Qn number is a
 * value times 2 to the n, and so is a constant whose name ends in _Q16.
 */
#ifndef EDGESHOT_STILLS_H
#define EDGESHOT_STILLS_H

#include "edgeshot_constants.h"
#include "edgeshot_pixels.h"
#include "edgeshot_state.h"

/* An array of rows, as one run of values. */
#define ES_FLAT(type, rows) ((type *)(void *)(rows))

/* fixed.c */
typedef int32_t es_q16;
enum { ES_ONE = 1 << 16, ES_HALF = ES_ONE / 2 };
static inline es_q16 es_mul(es_q16 a, es_q16 b) {
    return (es_q16)(((int64_t)a * b + ES_HALF) >> 16);
}
static inline es_q16 es_square(es_q16 a) { return es_mul(a, a); }
static inline es_q16 es_mix(es_q16 from, es_q16 to, es_q16 share) {
    return from + es_mul(share, to - from);
}
static inline int32_t es_round_shift(int32_t value, int bits) {
    return (value + (1 << (bits - 1))) >> bits;
}
es_q16 es_ratio(int64_t value, int64_t whole); /* it saturates, and is 0 if `whole` is */
es_q16 es_sqrt(es_q16 value);
es_q16 es_exp(es_q16 value);
es_q16 es_log(es_q16 value);
es_q16 es_tanh(es_q16 value);
es_q16 es_sin(es_q16 radians); /* for up to half a turn either way */
es_q16 es_cos(es_q16 radians);
es_q16 es_ramp(es_q16 value, es_q16 middle, es_q16 width);
es_q16 es_centre_of(int index, int count); /* of a pixel, on a line that runs from -1 to 1 */
/* Where a parabola through three neighbours peaks, from the middle one. */
es_q16 es_peak_among(int32_t before, int32_t middle, int32_t after);
void es_unit_length(const int64_t *values, int count, es_q16 *out);

/* `arrays.logarithm` of each level of a byte, Q12. */
extern const int16_t edgeshot_logarithms[256];

/* smoothing.c: a wide blur, as a few products of a smooth row and a smooth column. Planes are Q12.
 * Gather each row into a zeroed `es_light`, and then take the blur of any row from it. */
typedef struct {
    const int16_t *analysis;  /* LIGHT_RANK x inputs, Q13 */
    const int16_t *synthesis; /* outputs x LIGHT_RANK, Q13 */
    int inputs, outputs;
} es_smoother;
extern const es_smoother edgeshot_light_down, edgeshot_light_across;
typedef int32_t es_light[LIGHT_RANK][LIGHT_RANK]; /* Q20 */
void es_gather_light(es_light light, int y, const int16_t *row);
void es_subtract_light(es_light light, int y, int16_t *row);

/* gradients.c. A row of taps is the first place that it reaches, and then TAPS weights, Q12. */
typedef uint16_t es_taps[1 + TAPS];
extern const es_taps edgeshot_pooling_down[], edgeshot_pooling_across[GRADIENT_COLUMNS];
extern const int16_t edgeshot_orientations[ORIENTATIONS][3]; /* `orientation_filters`, Q14 */
enum { ES_LARGEST_SAMPLE = 1 << 14, ES_VOTE_BITS = 13 };
/* A histogram has ES_VOTE_BITS more bits of fraction than the samples. */
typedef uint32_t es_histograms[ORIENTATIONS][ZONE_ROWS][ZONE_COLUMNS];
/* The length of a gradient, to within one. Where the processor divides, two of Newton's steps from
 * a rough estimate are quickest. */
static inline int32_t es_magnitude(int32_t right, int32_t down) {
    const uint32_t squared = (uint32_t)(right * right) + (uint32_t)(down * down);
    if (!squared) return 0;
#if ES_DIVIDES
    const int32_t one = es_abs(right), other = es_abs(down);
    const uint32_t rough = (uint32_t)es_max(one, other) + (uint32_t)es_min(one, other) * 3 / 8;
    const uint32_t root = (rough + squared / rough + 1) / 2;
    return (int32_t)((root + squared / root + 1) / 2);
#else
    const uint32_t root = es_isqrt(squared);
    return (int32_t)(root + (squared - root * root > root));
#endif
}
/* Add row `y` of gradients, from three rows of GRADIENT_COLUMNS + 2 samples. */
void es_vote_row(es_histograms histograms, int y, const int16_t *above, const int16_t *here,
                 const int16_t *below);

#endif
