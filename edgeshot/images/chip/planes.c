/* Blurs and masks for the scene. A mask runs from 0 to 255. */
#include "edgeshot_pictures.h"

enum { WEIGHT_BITS = 8, FILL_MASS = FILL_PIXELS_Q16 * UINT8_MAX / ES_ONE };

/* The Gaussian mean around each cell, in place. Values have at most 20 bits. */
void es_blur_cells(int32_t cells[CELLS_ACROSS][CELLS_ACROSS], es_q16 deviation) {
    int32_t both_ways[2 * CELLS_ACROSS] = {0}, *const weights = both_ways + CELLS_ACROSS;
    int32_t old[CELLS_ACROSS], totals[CELLS_ACROSS] = {0};
    int reach = 0;
    for (int distance = 0; distance < CELLS_ACROSS && distance * ES_ONE <= 3 * deviation;
         distance++) {
        const es_q16 far = es_ratio(distance * ES_ONE, deviation);
        weights[-distance] = weights[distance] =
            es_exp(-es_square(far) / 2) >> (16 - WEIGHT_BITS + 1);
        reach = distance;
    }
    for (int pair = 0; pair < CELLS_ACROSS * CELLS_ACROSS; pair++)
        totals[pair / CELLS_ACROSS] += weights[pair % CELLS_ACROSS - pair / CELLS_ACROSS];
    for (int line = 0; line < 2 * CELLS_ACROSS; line++) { /* the rows, and then the columns */
        const int step = line < CELLS_ACROSS ? 1 : CELLS_ACROSS;
        int32_t *values = ES_FLAT(int32_t, cells) + line % CELLS_ACROSS * (CELLS_ACROSS / step);
        for (int at = 0; at < CELLS_ACROSS; at++) old[at] = values[at * step];
        for (int at = 0; at < CELLS_ACROSS; at++) {
            const int first = es_max(at - reach, 0), last = es_min(at + reach, CELLS_ACROSS - 1);
            const int32_t *weight = weights + first - at;
            int32_t sum = 0;
            for (const int32_t *near = old + first; near <= old + last;) sum += *weight++ * *near++;
            values[at * step] = sum / totals[at];
        }
    }
}

/* The mean of the square around each pixel. Past the edge, the outermost pixels repeat. */
void es_box_mean(const uint8_t *plane, int side, int reach, uint8_t *out) {
    uint16_t padded[SCENE_SIDE + 2 * MAX_BOX_REACH + 1] = {0}, *sums = padded + reach;
    const uint32_t scale = (uint32_t)(ES_ONE / ((2 * reach + 1) * (2 * reach + 1)));
    ES_ASSERT(side <= SCENE_SIDE && reach <= MAX_BOX_REACH);
    for (int y = -reach - 1; y < reach; y++) {
        const uint8_t *row = plane + es_max(y, 0) * side;
        for (int x = 0; x < side; x++) sums[x] = (uint16_t)(sums[x] + row[x]);
    }
    for (int y = 0; y < side; y++) {
        const uint8_t *leaving = plane + es_max(y - reach - 1, 0) * side;
        const uint8_t *entering = plane + es_min(y + reach, side - 1) * side;
        ES_UNROLL(4)
        for (int x = 0; x < side; x++) sums[x] = (uint16_t)(sums[x] + entering[x] - leaving[x]);
        uint32_t sum = 0;
        for (int x = 1; x <= reach; x++) sums[-x] = sums[0], sums[side - 1 + x] = sums[side - 1];
        for (int x = -reach; x < reach; x++) sum += sums[x];
        ES_UNROLL(4)
        for (int x = 0; x < side; x++) {
            sum += sums[x + reach];
            *out++ = (uint8_t)((sum * scale + ES_HALF) >> 16);
            sum -= sums[x - reach];
        }
    }
}

/* How far along a line enough of the mask has been passed to enclose a hole. */
static int enclosed_from(const uint8_t *line, int step, int side) {
    int at = 0;
    for (int32_t mass = 0; at < side && (mass += line[at * step]) < FILL_MASS;) at++;
    return at;
}

void es_fill_holes(uint8_t *mask, int side) {
    uint8_t tops[SCENE_SIDE], bottoms[SCENE_SIDE];
    for (int x = 0; x < side; x++) {
        tops[x] = (uint8_t)enclosed_from(mask + x, side, side);
        bottoms[x] = (uint8_t)(tops[x] < side
                                   ? side - enclosed_from(mask + (side - 1) * side + x, -side, side)
                                   : 0);
    }
    for (int y = 0; y < side; y++, mask += side) {
        const int left = enclosed_from(mask, 1, side);
        const int right = left < side ? side - enclosed_from(mask + side - 1, -1, side) : 0;
        for (int x = left; x < right; x++) {
            if (y >= tops[x] && y < bottoms[x]) mask[x] = UINT8_MAX;
        }
    }
}
