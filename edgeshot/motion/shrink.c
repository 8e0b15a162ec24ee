/* Exact area averaging, a source row at a time.
 *
 * Across a row, a source pixel is `columns` units wide and an output pixel `width`; down a column
 * they are `rows` and `height` tall. So every overlap is a whole number.
 */
#include "edgeshot_motion.h"

/* Of the reciprocal in `emit_row`: few enough that no product passes 32 bits, and enough that its
 * quotient is at most 1 too low. */
enum { DIVISOR_BITS = 12, RECIPROCAL_BITS = 23 };

/* The grid of at most `cells` cells that are nearest to square on this frame. */
es_grid es_grid_for(int32_t cells, int32_t width, int32_t height) {
    const uint32_t twice_columns =
        es_isqrt(4u * (uint32_t)cells * (uint32_t)width / (uint32_t)height);
    es_grid grid;
    grid.columns = es_clamp((int32_t)(twice_columns + 1) / 2, MIN_SIDE, cells / MIN_SIDE);
    grid.rows = cells / grid.columns;
    return grid;
}

void es_shrink_begin(const es_scale *scale, const es_frame *frame) {
    es_scale_state *state = scale->state;
    ES_ASSERT(state->columns <= scale->cells / MIN_SIDE); /* which `row_sums` is sized for */
    state->rows_done = 0;
    state->row_left = frame->height;
    es_fill(scale->row_sums, 0,
            (size_t)(state->columns * EDGESHOT_CELL_SIDE) * sizeof *scale->row_sums);
}

/* Add `weight` times a source row of `width` pixels to the `columns` sums. */
static void add_row(uint32_t *sums, uint32_t columns, const uint8_t *row, uint32_t width,
                    uint32_t weight) {
    uint32_t unused = columns; /* of the present source pixel's width */
    for (const uint32_t *end = sums + columns; sums < end; sums++) {
        uint32_t lacking = width, sum = 0;
        while (lacking >= unused) {
            sum += unused * *row++;
            lacking -= unused;
            unused = columns;
        }
        if (lacking) {
            sum += lacking * *row;
            unused -= lacking;
        }
        *sums += weight * sum;
    }
}

/* Write the rounded means, and clear the sums. A Cortex-M0+ cannot divide, so each quotient is
 * estimated from below with a reciprocal, and then corrected. */
static void emit_row(uint32_t *sums, int32_t columns, uint32_t area, uint8_t *out) {
    int shift = 0;
    while (area >> shift >= 1u << DIVISOR_BITS) shift++;
    const uint32_t reciprocal = (1u << RECIPROCAL_BITS) / (((area - 1) >> shift) + 1);
    for (int32_t x = 0; x < columns; x++) {
        const uint32_t total = sums[x] + area / 2;
        const uint32_t mean = (total >> shift) * reciprocal >> RECIPROCAL_BITS;
        ES_ASSERT(total - mean * area < 2 * area);
        out[x] = (uint8_t)(mean + (total - mean * area >= area));
        sums[x] = 0;
    }
}

void es_shrink_row(const es_scale *scale, const es_frame *frame, const uint8_t *row, uint8_t *out) {
    es_scale_state *state = scale->state;
    const uint32_t area = (uint32_t)(frame->width * frame->height);
    const int32_t columns = state->columns * EDGESHOT_CELL_SIDE;
    for (int32_t unused = state->rows * EDGESHOT_CELL_SIDE;
         unused > 0;) { /* of this source row's height */
        const int32_t overlap = es_min(unused, state->row_left);
        ES_ASSERT(state->rows_done < state->rows * EDGESHOT_CELL_SIDE);
        add_row(scale->row_sums, (uint32_t)columns, row, (uint32_t)frame->width, (uint32_t)overlap);
        unused -= overlap;
        state->row_left -= overlap;
        if (state->row_left == 0) {
            emit_row(scale->row_sums, columns, area, out + state->rows_done++ * columns);
            state->row_left = frame->height;
        }
    }
}
