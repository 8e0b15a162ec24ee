/* Histograms of oriented gradients, a row at a time. */
#include "edgeshot_stills.h"

/* A vote drops the first of these bits, and a row's sum the second, to stay within 32. */
enum { VOTE_SHIFT = 10, ROW_SHIFT = 15 };

void es_vote_row(es_histograms histograms, int y, const int16_t *above, const int16_t *here,
                 const int16_t *below) {
    uint32_t sums[ORIENTATIONS][ZONE_COLUMNS] = {{0}};
    for (int x = 0; x < GRADIENT_COLUMNS; x++) {
        const int32_t right = here[x + 2] - here[x], down = below[x + 1] - above[x + 1];
        const int32_t least = -edgeshot_orientations[0][2] * es_magnitude(right, down);
        const uint16_t *taps = edgeshot_pooling_across[x];
        if (!least) continue;
        ES_UNROLL(6)
        for (int bin = 0; bin < ORIENTATIONS / 2; bin++) { /* or else its opposite */
            const int32_t along =
                edgeshot_orientations[bin][0] * right + edgeshot_orientations[bin][1] * down;
            if (es_abs(along) <= least) continue;
            const uint32_t vote = (uint32_t)(es_abs(along) - least) >> VOTE_SHIFT;
            uint32_t *zones = sums[along > 0 ? bin : bin + ORIENTATIONS / 2] + taps[0];
            ES_UNROLL(5)
            for (int tap = 0; tap < TAPS; tap++) zones[tap] += vote * taps[1 + tap];
        }
    }
    const uint16_t *taps = edgeshot_pooling_down[y];
    for (int bin = 0; bin < ORIENTATIONS; bin++) {
        for (int column = 0; column < ZONE_COLUMNS; column++) {
            const uint32_t sum = (sums[bin][column] + (1u << (ROW_SHIFT - 1))) >> ROW_SHIFT;
            if (!sum) continue;
            ES_UNROLL(5)
            for (int tap = 0; tap < TAPS; tap++)
                histograms[bin][taps[0] + tap][column] += sum * taps[1 + tap];
        }
    }
}
