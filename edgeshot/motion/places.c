/* Where each of a mover's patches lay, and the zones that follow once its whole action is known. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
/* The place of the corner above and left of this cell of the window. */
uint32_t es_place_of(const es_window *window, int32_t row, int32_t column) {
    const int32_t x = es_pixel_of(window->left + column * window->side / EDGESHOT_WINDOW);
    const int32_t y = es_pixel_of(window->top + row * window->side / EDGESHOT_WINDOW);
    const uint32_t size = (uint32_t)es_tile_of(window->side);
    ES_ASSERT(size > 0 && size >> (32 - 2 * COORDINATE_BITS) == 0);
    return (size << COORDINATE_BITS | (uint32_t)(y & COORDINATE_MASK)) << COORDINATE_BITS |
           (uint32_t)(x & COORDINATE_MASK);
}

static int32_t weight_of(uint32_t code, uint32_t place) {
    const uint32_t size = place >> 2 * COORDINATE_BITS;
    return (int32_t)((code & MASS_MASK) * size * size);
}

/* The pixels right and down from one place to another, the short way round. */
static es_shift offset_of(uint32_t place, uint32_t origin) {
    const uint32_t half = 1u << (COORDINATE_BITS - 1);
    const uint32_t right = place - origin;
    const uint32_t down = (place >> COORDINATE_BITS) - (origin >> COORDINATE_BITS);
    const es_shift offset = {(int32_t)((right + half) & COORDINATE_MASK) - (int32_t)half,
                             (int32_t)((down + half) & COORDINATE_MASK) - (int32_t)half};
    return offset;
}

/* Write the bag's codes to `out`, which may be the bag's own, each with its zone around the centre
 * of them all, and weighted by the area that its patch covered. */
void es_assign_zones(const es_bag *bag, uint32_t *out) {
    const uint32_t *codes = bag->codes, *places = bag->places;
    int64_t total = 0, sum_x = 0, sum_y = 0, sum_squares = 0;
    for (int32_t index = 0; index < bag->state.kept; index++) {
        const es_shift at = offset_of(places[index], places[0]);
        const int32_t weight = weight_of(codes[index], places[index]);
        total += weight;
        sum_x += (int64_t)weight * at.right;
        sum_y += (int64_t)weight * at.down;
        sum_squares += (int64_t)weight * (at.right * at.right + at.down * at.down);
    }
    ES_ASSERT(total > 0);
    const int32_t x = (int32_t)(sum_x * SUBPIXELS / total),
                  y = (int32_t)(sum_y * SUBPIXELS / total);
    const int64_t mean_square = sum_squares / total * (SUBPIXELS * SUBPIXELS);
    const int64_t variance = (mean_square - (int64_t)x * x - (int64_t)y * y) / 2;
    const uint32_t deviation =
        variance > SUBPIXELS * SUBPIXELS ? es_isqrt64((uint64_t)variance) : SUBPIXELS;
    const int32_t middle = MIDDLE_ZONE * (int32_t)deviation / Q8_ONE;

    const int64_t mass_of_weight = ((int64_t)TOTAL_MASS << MASS_FRACTION_BITS) / total;
    for (int32_t index = 0; index < bag->state.kept; index++) {
        const es_shift at = offset_of(places[index], places[0]);
        const uint32_t bin = codes[index] >> MASS_BITS;
        int32_t zone = ZONES_ACROSS * es_band_of(at.down * SUBPIXELS - y, middle) +
                       es_band_of(at.right * SUBPIXELS - x, middle);
        if (bin & MIRRORED_BIT) zone = es_mirror_zone(zone);
        const int64_t mass = weight_of(codes[index], places[index]) * mass_of_weight;
        out[index] = ((uint32_t)zone << ZONE_SHIFT | bin) << MASS_BITS |
                     (uint32_t)(mass >> MASS_FRACTION_BITS);
    }
}
#endif
