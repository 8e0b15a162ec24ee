/* Two flow fields -> patches of 2 moments x 4 x 4 cells x (rightward, downward), offered to a bag.
 * A patch lies around a corner, which has the row and column of the cell below and right of it. */
#include "edgeshot_motion.h"

enum { MOMENT_CELLS = PATCH_SIDE * PATCH_SIDE };

static int has_flow(const es_field_pair *fields, es_cell *field, int32_t row, int32_t column) {
    const int32_t bottom = es_min(row + PATCH_REACH, fields->rows);
    const int32_t right = es_min(column + PATCH_REACH, fields->columns);
    for (int32_t y = es_max(row - PATCH_REACH, 0); y < bottom; y++) {
        for (int32_t x = es_max(column - PATCH_REACH, 0); x < right; x++) {
            const int8_t *cell = field[y * fields->columns + x];
            if (cell[RIGHT] || cell[DOWN]) return 1;
        }
    }
    return 0;
}

/* Whether this corner has motion to code, at both moments. */
static int is_patch(const es_field_pair *fields, int32_t row, int32_t column) {
    int32_t centre = 0;
    for (int32_t y = row - 1; y <= row; y++) {
        es_cell *earlier = fields->earlier + y * fields->columns + column;
        es_cell *later = fields->later + y * fields->columns + column;
        centre += earlier[-1][STRENGTH] + earlier[0][STRENGTH];
        centre += later[-1][STRENGTH] + later[0][STRENGTH];
    }
    return centre >= MIN_CENTRE_STRENGTH && has_flow(fields, fields->earlier, row, column) &&
           has_flow(fields, fields->later, row, column);
}

/* The patch at this corner, and its mirror image. Cells outside the frame are still. */
static void gather(const es_field_pair *fields, int32_t row, int32_t column, es_patch pair[2]) {
    for (uint32_t cell = 0; cell < 2 * MOMENT_CELLS; cell++) {
        const int32_t y = row - PATCH_REACH + (int32_t)(cell / PATCH_SIDE % PATCH_SIDE);
        const int32_t x = column - PATCH_REACH + (int32_t)(cell % PATCH_SIDE);
        const uint32_t opposite = cell ^ (PATCH_SIDE - 1); /* as far from the row's other end */
        int8_t right = 0, down = 0;
        if (y >= 0 && y < fields->rows && x >= 0 && x < fields->columns) {
            es_cell *field = cell < MOMENT_CELLS ? fields->earlier : fields->later;
            right = field[y * fields->columns + x][RIGHT];
            down = field[y * fields->columns + x][DOWN];
        }
        pair[0][2 * cell + RIGHT] = right;
        pair[1][2 * opposite + RIGHT] = (int8_t)-right;
        pair[0][2 * cell + DOWN] = pair[1][2 * opposite + DOWN] = down;
    }
}

static es_whereabouts whereabouts_of(const es_locator *locator, int32_t row, int32_t column) {
#if EDGESHOT_PLACES
    const es_whereabouts where = {0, 0, es_place_of(locator, row, column)};
#else
    const int32_t zone = es_zone_of(locator, row, column);
    const es_whereabouts where = {zone, es_mirror_zone(zone), 0};
#endif
    return where;
}

/* Offer up to `quota` of the patches, evenly spread. */
void es_offer_patches(const es_sink *sink, const es_field_pair *fields, const es_locator *locator,
                      int32_t quota, uint8_t *marks) {
    const int32_t rows = fields->rows, columns = fields->columns;
    ES_ASSERT(rows >= MIN_SIDE && columns >= MIN_SIDE);
    int32_t total = 0, index = 0;
    for (int32_t row = 1; row < rows; row++) {
        for (int32_t column = 1; column < columns; column++)
            total += marks[row * columns + column] = (uint8_t)is_patch(fields, row, column);
    }

    const int32_t phase = (int32_t)(sink->bag->state.random & PHASE_MASK);
    for (int32_t row = 1; row < rows; row++) {
        for (int32_t column = 1; column < columns; column++) {
            if (!marks[row * columns + column] || !es_is_picked(++index, quota, total, phase))
                continue;
            const int32_t slot = es_choose_slot(sink->bag);
            if (slot == NO_SLOT) continue;
            es_patch pair[2];
            gather(fields, row, column, pair);
            const es_whereabouts where = whereabouts_of(locator, row, column);
            es_offer(sink->learnt, sink->scratch, sink->bag, slot, pair, &where);
        }
    }
}
