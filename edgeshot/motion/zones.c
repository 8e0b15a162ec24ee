/* Where a patch lies on the mover: one of 3 x 3 zones around the centre of motion. */
#include "edgeshot_motion.h"

static int64_t faded(int64_t sum, int32_t kept) {
    return (int64_t)((uint64_t)sum * (uint32_t)kept / FADE_MS);
}

/* Fade the sums that locate the mover, and add a flow field to them. */
void es_track(es_centre *centre, es_cell *field, int32_t rows, int32_t columns,
              int32_t elapsed_ms) {
    ES_ASSERT(elapsed_ms > 0);
    const int32_t kept = es_max(FADE_MS - elapsed_ms, 0);
    centre->mass = faded(centre->mass, kept);
    centre->mass_x = faded(centre->mass_x, kept);
    centre->mass_y = faded(centre->mass_y, kept);
    centre->mass_yy = faded(centre->mass_yy, kept);
    for (int32_t y = 1; y < 2 * rows; y += 2) { /* in half cells */
        int32_t row_mass = 0;
        for (int32_t x = 1; x < 2 * columns; x += 2, field++) {
            const int32_t mass = (*field)[STRENGTH] * (*field)[STRENGTH];
            if (!mass) continue;
            row_mass += mass;
            centre->mass_x += mass * x;
        }
        centre->mass += row_mass;
        centre->mass_y += row_mass * y;
        centre->mass_yy += (int64_t)(row_mass * y) * y;
    }
}

es_zoning es_locate(const es_centre *centre) {
    const uint64_t mass = centre->mass ? (uint64_t)centre->mass : 1;
    es_zoning zoning;
    zoning.x = (int32_t)((uint64_t)centre->mass_x * STEPS / mass);
    zoning.y = (int32_t)((uint64_t)centre->mass_y * STEPS / mass);
    const int64_t mean_square = (int64_t)((uint64_t)centre->mass_yy * STEPS * STEPS / mass);
    const int64_t variance = mean_square - (int64_t)zoning.y * zoning.y;
    const uint32_t deviation = variance > STEPS * STEPS ? es_isqrt64((uint64_t)variance) : STEPS;
    zoning.middle_half_height = (int32_t)(deviation / 2);
    return zoning;
}

/* 0 before the middle band, 1 within it, and 2 after it. */
int32_t es_band_of(int32_t offset, int32_t half_of_middle) {
    return 1 + (offset > half_of_middle) - (offset < -half_of_middle);
}

/* The zone of the corner above and left of this cell. Zones are numbered in reading order. */
int32_t es_zone_of(const es_zoning *zoning, int32_t row, int32_t column) {
    return ZONES_ACROSS * es_band_of(2 * STEPS * row - zoning->y, zoning->middle_half_height) +
           es_band_of(2 * STEPS * column - zoning->x, MIDDLE_HALF_WIDTH);
}

int32_t es_mirror_zone(int32_t zone) { return zone + ZONES_ACROSS - 1 - 2 * (zone % ZONES_ACROSS); }
