/* A cell's features: histograms of oriented gradients, in any light. */
#include "edgeshot_meter.h"

/* Samples are Q13, so that a histogram is Q26. Its sums drop SUM_SHIFT bits, to stay within 32. */
enum { SAMPLE_BITS = 13, WEIGHT_BITS = 12, SUM_SHIFT = 10, FEATURE_BITS = 12 };

static ES_INLINE int32_t blurred(const uint16_t *taps, const int16_t *values, int step) {
    int32_t sum = 0;
    values += taps[0] * step;
    ES_UNROLL(6)
    for (int tap = 0; tap < FINE_TAPS; tap++) sum += taps[1 + tap] * values[tap * step];
    return es_round_shift(sum, WEIGHT_BITS);
}

static void find_histograms(es_classifying *work) {
    es_light light = {{0}};
    for (int y = 0; y < HEIGHT; y++) {
        int16_t row[WIDTH];
        ES_UNROLL(8)
        for (int x = 0; x < WIDTH; x++) row[x] = edgeshot_logarithms[work->cell[y][x]];
        es_gather_light(light, y, row);
        for (int x = 0; x < COLUMNS + 2; x++)
            work->narrowed[y][x] = (int16_t)blurred(edgeshot_fine_across[x], row, 1);
    }
    int16_t rows[3][COLUMNS + 2];
    es_fill(work->histograms, 0, sizeof work->histograms);
    for (int y = 0; y < ROWS + 2; y++) {
        int16_t *row = rows[y % 3];
        for (int x = 0; x < COLUMNS + 2; x++)
            row[x] = (int16_t)blurred(edgeshot_fine_down[y], ES_FLAT(int16_t, work->narrowed) + x,
                                      COLUMNS + 2);
        es_subtract_light(light, y, row);
        for (int x = 0; x < COLUMNS + 2; x++)
            row[x] = (int16_t)es_clamp(row[x] * (1 << (SAMPLE_BITS - 12)), -ES_LARGEST_SAMPLE,
                                       ES_LARGEST_SAMPLE - 1);
        if (y >= 2) es_vote_row(work->histograms, y - 2, rows[(y - 2) % 3], rows[(y - 1) % 3], row);
    }
}

/* The strength of the gradients around each zone, Q16. Returns the mean. */
static uint32_t find_strengths(es_histograms histograms, uint32_t around[ZONE_ROWS][ZONE_COLUMNS]) {
    uint32_t narrowed[ZONE_ROWS][ZONE_COLUMNS] = {{0}}, total = 0;
    for (int row = 0; row < ZONE_ROWS; row++) {
        for (int column = 0; column < ZONE_COLUMNS; column++) {
            uint32_t sum = 0;
            for (int bin = 0; bin < ORIENTATIONS; bin++)
                sum += histograms[bin][row][column] >> SUM_SHIFT;
            for (int near = 0; near < ZONE_COLUMNS; near++)
                narrowed[row][near] += sum * edgeshot_around_across[near][column];
        }
    }
    for (int row = 0; row < ZONE_ROWS; row++) {
        for (int column = 0; column < ZONE_COLUMNS; column++) {
            uint32_t sum = 0;
            for (int near = 0; near < ZONE_ROWS; near++)
                sum += (narrowed[near][column] >> WEIGHT_BITS) * edgeshot_around_down[row][near];
            total += around[row][column] = sum >> WEIGHT_BITS;
        }
    }
    return total / (ZONE_ROWS * ZONE_COLUMNS);
}

void es_describe_cell(es_classifying *work) {
    uint32_t around[ZONE_ROWS][ZONE_COLUMNS];
    find_histograms(work);
    const uint32_t shared = find_strengths(work->histograms, around) + MIN_STRENGTH_Q16;
    for (int zone = 0; zone < ZONE_ROWS * ZONE_COLUMNS; zone++) {
        const int row = zone / ZONE_COLUMNS, column = zone % ZONE_COLUMNS;
        const uint32_t gain =
            (1u << (FEATURE_BITS + 16)) / es_isqrt((around[row][column] + shared) << SUM_SHIFT);
        for (int bin = 0; bin < ORIENTATIONS; bin++) {
            const int32_t root =
                (int32_t)(es_isqrt(work->histograms[bin][row][column]) * gain >> 16);
            work->units[0][bin * ZONE_ROWS * ZONE_COLUMNS + zone] =
                (int16_t)(root - (TYPICAL_FEATURE_Q16 >> (16 - FEATURE_BITS)));
        }
    }
}
