/* Taking uneven light out of a picture. */
#include "edgeshot_pictures.h"

/* The light that a flickering lamp gives a row, from the sums of the rows' margins. */
static int32_t band_at(const int32_t margins[SIDE], int y) {
    int32_t sum = 0, weight = 0;
    for (int row = es_max(y - BAND_REACH, 0); row <= es_min(y + BAND_REACH, SIDE - 1); row++) {
        sum += edgeshot_band_weights[es_abs(row - y)] * margins[row];
        weight += edgeshot_band_weights[es_abs(row - y)];
    }
    return sum / (weight * 2 * MARGIN);
}

static void even_plane(uint8_t pixels[SIDE][SIDE], es_plane plane) {
    int32_t margins[SIDE] = {0};
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < MARGIN; x++)
            margins[y] +=
                edgeshot_logarithms[pixels[y][x]] + edgeshot_logarithms[pixels[y][SIDE - 1 - x]];
    }
    es_light light = {{0}};
    for (int y = 0; y < SIDE; y++) {
        const int32_t band = band_at(margins, y);
        ES_UNROLL(4)
        for (int x = 0; x < SIDE; x++)
            plane[y][x] = (int16_t)(edgeshot_logarithms[pixels[y][x]] - band);
        es_gather_light(light, y, plane[y]);
    }
    for (int y = 0; y < SIDE; y++) es_subtract_light(light, y, plane[y]);
}

void es_even_light(es_view view, es_plane planes[3]) {
    for (int colour = 0; colour < 3; colour++) even_plane(view[colour], planes[colour]);
}
