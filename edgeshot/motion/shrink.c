/* Exact area averaging, a source row at a time.
 *
 * Across a row, a source pixel is `columns` units wide and an output pixel `width`; down a column
 * they are `rows` and `height` tall. So every overlap is a whole number.
 */
#include "edgeshot_internal.h"

void es_grid(int32_t cells, int32_t width, int32_t height, int32_t *rows, int32_t *columns) {
    uint32_t twice = es_root(4u * (uint32_t)cells * (uint32_t)width / (uint32_t)height);
    *columns = es_min(es_max((int32_t)(twice + 1) / 2, 4), cells / 4);
    *rows = cells / *columns;
}

void es_shrink_begin(edgeshot_scale *scale, const edgeshot_frame *frame) {
    scale->shrunk_rows = 0;
    scale->room = frame->height;
    es_fill(scale->sums, 0, sizeof scale->sums);
}

static void add_row(uint32_t *sums, uint32_t columns, const uint8_t *row, uint32_t width,
                    uint32_t weight) {
    uint32_t left = columns; /* of the source pixel at hand */
    for (const uint32_t *end = sums + columns; sums < end; sums++) {
        uint32_t room = width, sum = 0;
        while (room >= left) {
            sum += left * *row++;
            room -= left;
            left = columns;
        }
        if (room) {
            sum += room * *row;
            left -= room;
        }
        *sums += weight * sum;
    }
}

/* Write the rounded means, and clear the sums. A Cortex-M0+ cannot divide, so each quotient is
 * estimated from below with a reciprocal, and then corrected. */
static void emit_row(uint32_t *sums, int32_t columns, uint32_t area, uint8_t *out) {
    int shift = 0;
    while (area >> shift >= 1u << 12) shift++;
    const uint32_t reciprocal = (1u << 23) / (((area - 1) >> shift) + 1);
    for (int32_t x = 0; x < columns; x++) {
        uint32_t total = sums[x] + area / 2, mean = (total >> shift) * reciprocal >> 23;
        out[x] = (uint8_t)(mean + (total - mean * area >= area));
        sums[x] = 0;
    }
}

void es_shrink_row(edgeshot_scale *scale, const edgeshot_frame *frame, const uint8_t *row,
                   uint8_t *out) {
    const uint32_t area = (uint32_t)(frame->width * frame->height);
    const int32_t columns = scale->columns * CELL;
    for (int32_t left = scale->rows * CELL; left > 0;) {
        int32_t overlap = es_min(left, scale->room);
        add_row(scale->sums, (uint32_t)columns, row, (uint32_t)frame->width, (uint32_t)overlap);
        left -= overlap;
        scale->room -= overlap;
        if (scale->room == 0) {
            emit_row(scale->sums, columns, area, out + scale->shrunk_rows++ * columns);
            scale->room = frame->height;
        }
    }
}
