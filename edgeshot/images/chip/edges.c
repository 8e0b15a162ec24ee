/* The default features: histograms of oriented gradients in the subject's window. */
#include "edgeshot_pictures.h"

enum {
    ZONES = CELLS * CELLS,
    LARGEST_FEATURE = (1 << ES_FEATURE_BITS) - 1,
    SUM_SHIFT = 7 /* is dropped from a histogram, so that a cell's divisor fits 32 bits */
};
typedef int16_t es_edges[ORIENTATIONS][CELLS][CELLS]; /* by cell column, and then by cell row */

int64_t es_energy_of(const int16_t *values, int count) {
    int64_t sum = 0;
    ES_UNROLL(4)
    for (int index = 0; index < count; index++) sum += (int64_t)values[index] * values[index];
    return sum;
}

void es_rescale(int16_t *values, int count, es_q16 length) {
    const es_q16 own = (es_q16)es_isqrt64((uint64_t)es_energy_of(values, count) << 2);
    const es_q16 gain = es_ratio(length, own);
    for (int index = 0; index < count; index++)
        values[index] =
            (int16_t)es_clamp(es_mul(gain, values[index]), -LARGEST_FEATURE, LARGEST_FEATURE);
}

static void find_histograms(const es_subject *subject, const es_warp *aimed, es_histograms out) {
    int16_t rows[3][WINDOW_SIDE + 2];
    es_fill(out, 0, sizeof(es_histograms));
    for (int y = 0; y < WINDOW_SIDE + 2; y++) {
        es_sample_row(subject, aimed, y, rows[y % 3]);
        if (y >= 2) es_vote_row(out, y - 2, rows[(y - 2) % 3], rows[(y - 1) % 3], rows[y % 3]);
    }
}

/* Turn a dark subject's gradients round. */
static void allow_for_polarity(es_histograms histograms, es_q16 polarity) {
    uint32_t *own = ES_FLAT(uint32_t, histograms), *opposite = own + FEATURES / 2;
    for (int index = 0; index < FEATURES / 2; index++) {
        const int32_t one = (int32_t)own[index], other = (int32_t)opposite[index];
        const int32_t moved = es_mul((ES_ONE - polarity) / 2, other - one);
        own[index] = (uint32_t)(one + moved);
        opposite[index] = (uint32_t)(other - moved);
    }
}

/* Even out the contrast between cells, and favour the central ones. Returns the mean cell. */
static es_q16 take_roots(es_histograms histograms, es_q16 plainness, es_edges edges) {
    uint32_t sums[CELLS][CELLS] = {{0}}, mean = 0;
    for (int zone = 0; zone < ZONES; zone++) {
        uint32_t *sum = &sums[zone / CELLS][zone % CELLS];
        for (int bin = 0; bin < ORIENTATIONS; bin++)
            *sum += histograms[bin][zone / CELLS][zone % CELLS] >> SUM_SHIFT;
        mean += *sum / ZONES;
    }
    es_q16 weights[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        const es_q16 fall =
            es_ratio(es_square(es_centre_of(cell, CELLS)), 2 * es_square(CENTRE_DEVIATION_Q16));
        weights[cell] = es_exp(es_mul(es_mul(PLAIN_FLATTENING_Q16, plainness) - ES_ONE, fall));
    }
    for (int zone = 0; zone < ZONES; zone++) {
        const int row = zone / CELLS, column = zone % CELLS;
        const uint32_t divisor =
            es_isqrt64((uint64_t)(sums[row][column] + CELL_DAMPING * mean) << SUM_SHIFT);
        /* A root is at most its divisor, so that this product stays under 2 to the 31. */
        const uint32_t gain =
            divisor ? ((uint32_t)es_mul(weights[row], weights[column]) << 14) / divisor : 0;
        for (int bin = 0; bin < ORIENTATIONS; bin++) {
            const uint32_t value =
                es_isqrt(histograms[bin][row][column]) * gain >> (30 - ES_FEATURE_BITS);
            edges[bin][column][row] = (int16_t)es_min((int32_t)value, LARGEST_FEATURE);
        }
    }
    return (es_q16)(mean >> (ES_PLANE_BITS + ES_VOTE_BITS - SUM_SHIFT - 16));
}

static void blend_with_mirror_image(es_edges edges, es_q16 share) {
    for (int index = 0; share && index < FEATURES / 2; index++) {
        const int bin = index / (ZONES / 2), column = index / CELLS % (CELLS / 2),
                  row = index % CELLS;
        int16_t *own = &edges[bin][column][row];
        int16_t *mirrored =
            &edges[(ORIENTATIONS * 3 / 2 - bin) % ORIENTATIONS][CELLS - 1 - column][row];
        const int32_t moved = es_round_shift(share * (*mirrored - *own), 16);
        *own = (int16_t)(*own + moved);
        *mirrored = (int16_t)(*mirrored - moved);
    }
}

void es_describe(const es_subject *subject, es_warp *warp, es_describing *work) {
    int16_t *features = work->features,
            (*edges)[CELLS][CELLS] = (int16_t (*)[CELLS][CELLS])features;
    es_aim_warp(warp, subject);
    find_histograms(subject, warp, work->histograms);
    allow_for_polarity(work->histograms, subject->polarity);
    const es_q16 mean_cell = take_roots(work->histograms, subject->plainness, edges);
    blend_with_mirror_image(edges, es_mul(SYMMETRY_Q16, subject->solidity));

    const es_q16 strength = es_ratio(mean_cell, mean_cell + NOISE_STRENGTH_Q16);
    es_q16 energy = es_square(strength);
    for (int index = 0; index < APPEARANCE_FEATURES; index++)
        energy += es_square(subject->appearance[index]);
    const es_q16 length = es_sqrt(energy);
    es_rescale(features, FEATURES, es_ratio(strength, length));
    for (int index = 0; index < APPEARANCE_FEATURES; index++)
        features[FEATURES + index] =
            (int16_t)es_min(es_ratio(subject->appearance[index], 2 * length), LARGEST_FEATURE);
}

/* `DefaultMethod.score_factor`, from `edges.structure`. */
es_q16 es_score_factor(const int16_t *features) {
    int64_t totals[ORIENTATIONS] = {0}, rest = es_energy_of(features, FEATURES);
    es_q16 shared[ORIENTATIONS];
    for (int index = 0; index < FEATURES; index++) totals[index / ZONES] += features[index];
    es_unit_length(totals, ORIENTATIONS, shared);
    for (int zone = 0; zone < ZONES; zone++) {
        int64_t along = 0;
        for (int bin = 0; bin < ORIENTATIONS; bin++)
            along += (int64_t)shared[bin] * features[bin * ZONES + zone];
        rest -= (along >> 8) * (along >> 8) >> 16;
    }
    const es_q16 structure = rest > 0 ? (es_q16)es_isqrt64((uint64_t)rest << 2) : 0;
    return es_mix(BLANK_SCORE_FACTOR_Q16, ES_ONE,
                  es_ramp(structure, MIN_STRUCTURE_Q16, STRUCTURE_WIDTH_Q16));
}
