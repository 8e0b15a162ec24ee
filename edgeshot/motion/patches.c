/* Flow fields -> patches of 2 moments x 4 x 4 cells x (rightward, downward), and their zones. */
#include "edgeshot_internal.h"

enum { MIN_CENTRE_STRENGTH = 48, FINE = 16, MIDDLE_HALF_WIDTH = 3 * FINE };

static int moves(const es_moments *moments, const edgeshot_flow *field, int32_t row,
                 int32_t column) {
    for (int32_t y = es_max(row - 2, 0); y < es_min(row + 2, moments->rows); y++) {
        for (int32_t x = es_max(column - 2, 0); x < es_min(column + 2, moments->columns); x++) {
            const edgeshot_flow *cell = &field[y * moments->columns + x];
            if (cell->right || cell->down) return 1;
        }
    }
    return 0;
}

int es_is_patch(const es_moments *moments, int32_t row, int32_t column) {
    int32_t centre = 0;
    for (int32_t y = row - 1; y <= row; y++) {
        const edgeshot_flow *earlier = moments->earlier + y * moments->columns + column;
        const edgeshot_flow *later = moments->later + y * moments->columns + column;
        centre +=
            earlier[-1].strength + earlier[0].strength + later[-1].strength + later[0].strength;
    }
    return centre >= MIN_CENTRE_STRENGTH && moves(moments, moments->earlier, row, column) &&
           moves(moments, moments->later, row, column);
}

/* The patch at this corner, and its mirror image. Cells outside the frame are still. */
void es_gather(const es_moments *moments, int32_t row, int32_t column, int8_t pair[2][VALUES]) {
    for (int index = 0; index < VALUES / 2; index++) {
        int32_t y = row - 2 + (index >> 2 & 3), x = column - 2 + (index & 3);
        int8_t right = 0, down = 0;
        if (y >= 0 && y < moments->rows && x >= 0 && x < moments->columns) {
            const edgeshot_flow *field = index < 16 ? moments->earlier : moments->later;
            right = field[y * moments->columns + x].right;
            down = field[y * moments->columns + x].down;
        }
        pair[0][2 * index] = right;
        pair[1][2 * (index ^ 3)] = (int8_t)-right;
        pair[0][2 * index + 1] = pair[1][2 * (index ^ 3) + 1] = down;
    }
}

void es_track(edgeshot_scale *scale, const edgeshot_flow *field, int32_t elapsed_ms) {
    const int32_t keep = es_max(256 - elapsed_ms, 0);
    scale->mass = scale->mass * keep >> 8;
    scale->mass_x = scale->mass_x * keep >> 8;
    scale->mass_y = scale->mass_y * keep >> 8;
    scale->mass_yy = scale->mass_yy * keep >> 8;
    for (int32_t y = 1; y < 2 * scale->rows; y += 2) { /* in half cells */
        for (int32_t x = 1; x < 2 * scale->columns; x += 2, field++) {
            int32_t mass = field->strength * field->strength;
            if (!mass) continue;
            scale->mass += mass;
            scale->mass_x += mass * x;
            scale->mass_y += mass * y;
            scale->mass_yy += mass * y * y;
        }
    }
}

es_mover es_locate(const edgeshot_scale *scale) {
    const uint64_t mass = scale->mass ? (uint64_t)scale->mass : 1;
    es_mover mover;
    mover.x = (int32_t)((uint64_t)scale->mass_x * FINE / mass);
    mover.y = (int32_t)((uint64_t)scale->mass_y * FINE / mass);
    int32_t variance = (int32_t)((uint64_t)scale->mass_yy * FINE * FINE / mass) - mover.y * mover.y;
    mover.half_height = (int32_t)es_root((uint32_t)es_max(variance, FINE * FINE)) / 2;
    return mover;
}

int32_t es_zone(const es_mover *mover, int32_t row, int32_t column) {
    int32_t across = 2 * FINE * column - mover->x, down = 2 * FINE * row - mover->y;
    int32_t side = 1 + (across > MIDDLE_HALF_WIDTH) - (across < -MIDDLE_HALF_WIDTH);
    return 3 * (1 + (down > mover->half_height) - (down < -mover->half_height)) + side;
}
