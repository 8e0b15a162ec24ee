/* Two flow fields -> patches of 2 moments x 4 x 4 cells x (rightward, downward), offered to a bag.
 * A patch lies around a corner, which has the row and column of the cell below and right of it. */
#include "edgeshot_motion.h"

static int has_flow(const es_field_pair *fields, es_cell *field, int32_t row, int32_t column) {
    const int8_t *middle = field[row * fields->columns + column];
    if (middle[RIGHT] || middle[DOWN]) return 1; /* the usual case */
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

/* Mark the corners of a row that have motion to code, at both moments. Returns how many. */
static int32_t mark_row(const es_field_pair *fields, int32_t row, uint8_t *marks) {
    const int32_t columns = fields->columns;
    es_cell *earlier = fields->earlier + row * columns, *later = fields->later + row * columns;
    int32_t total = 0, on_left = 0;
    for (int32_t column = 0; column < columns; column++, earlier++, later++) {
        const int32_t on_right = earlier[-columns][STRENGTH] + earlier[0][STRENGTH] +
                                 later[-columns][STRENGTH] + later[0][STRENGTH];
        marks[column] = 0;
        if (on_left + on_right >= MIN_CENTRE_STRENGTH && column &&
            has_flow(fields, fields->earlier, row, column) &&
            has_flow(fields, fields->later, row, column))
            total += marks[column] = 1;
        on_left = on_right;
    }
    return total;
}

/* The patch at this corner, and its mirror image. Cells outside the frame are still. */
static void gather(const es_field_pair *fields, int32_t row, int32_t column, es_patch pair[2]) {
    const int32_t top = row - PATCH_REACH, left = column - PATCH_REACH, columns = fields->columns;
    const int32_t first = es_max(-left, 0), end = es_min(PATCH_SIDE, columns - left);
    for (int32_t line = 0; line < 2 * PATCH_SIDE; line++) { /* a row of one moment */
        const int32_t y = top + line % PATCH_SIDE;
        const int is_inside = y >= 0 && y < fields->rows;
        es_cell *field = line < PATCH_SIDE ? fields->earlier : fields->later;
        int8_t *own = pair[0] + 2 * PATCH_SIDE * line, *mirrored = pair[1] + 2 * PATCH_SIDE * line;
        if (!is_inside || end - first < PATCH_SIDE) {
            es_fill(own, 0, 2 * PATCH_SIDE);
            es_fill(mirrored, 0, 2 * PATCH_SIDE);
            if (!is_inside) continue;
        }
        ES_UNROLL(4)
        for (int32_t x = 0; x < PATCH_SIDE; x++) {
            if (x < first || x >= end) continue;
            const int8_t right = field[y * columns + left + x][RIGHT];
            const int8_t down = field[y * columns + left + x][DOWN];
            const int32_t opposite = PATCH_SIDE - 1 - x;
            own[2 * x + RIGHT] = right;
            mirrored[2 * opposite + RIGHT] = (int8_t)-right;
            own[2 * x + DOWN] = mirrored[2 * opposite + DOWN] = down;
        }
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
    for (int32_t row = 1; row < rows; row++) total += mark_row(fields, row, marks + row * columns);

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
