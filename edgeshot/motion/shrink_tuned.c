/* The exact area averaging of shrink.py, a source row at a time.
 *
 * Across a row, a source pixel is `columns` units wide and an output pixel `width`; down a column
 * they are `rows` and `height` tall. So every overlap is a whole number.
 */
#include "edgeshot_integers.h"

/* Of the reciprocal in `divider`: few enough that no product passes 32 bits, and enough that its
 * quotient is at most 1 too low. */
enum { DIVISOR_BITS = 12, RECIPROCAL_BITS = 23 };

/* A Cortex-M0+ cannot divide, so there a mean is estimated from below, and then corrected. */
typedef struct {
    uint32_t area, shift, reciprocal;
} divider;

static divider divider_for(uint32_t area) {
    divider by = {area, 0, 0};
    while (!ES_DIVIDES && area >> by.shift >= 1u << DIVISOR_BITS) by.shift++;
    by.reciprocal = (1u << RECIPROCAL_BITS) / (((area - 1) >> by.shift) + 1);
    return by;
}

static inline uint8_t rounded_mean(uint32_t sum, divider by) {
    const uint32_t total = sum + by.area / 2;
    if (ES_DIVIDES) return (uint8_t)(total / by.area);
    const uint32_t mean = (total >> by.shift) * by.reciprocal >> RECIPROCAL_BITS;
    ES_ASSERT(total - mean * by.area < 2 * by.area);
    return (uint8_t)(mean + (total - mean * by.area >= by.area));
}

/* Add `weight` times a source row to the sums. If it `is_last`, that finishes an output row, and
 * the sums begin the next with `next_weight` times the source row. */
static ES_INLINE void sweep(const es_resizing *sizes, const uint8_t *row, uint32_t weight,
                            uint32_t *sums, int is_last, uint32_t next_weight, uint8_t *out) {
    const int32_t columns = sizes->columns, width = sizes->width;
    const divider by = divider_for((uint32_t)width * (uint32_t)sizes->height);
    int32_t unused = 0, pixel = 0, excess = 0; /* the last source pixel's width, and so its sum */
    for (const uint32_t *end = sums + columns; sums < end; sums++) {
        int32_t sum = excess;
        for (unused -= width; unused < 0; unused += columns) sum += columns * (pixel = *row++);
        excess = unused * pixel;
        const uint32_t own = (uint32_t)(sum - excess);
        if (is_last) *out++ = rounded_mean(*sums + weight * own, by);
        *sums = is_last ? next_weight * own : *sums + weight * own;
    }
}

ES_NOINLINE static void add_row(const es_resizing *sizes, const uint8_t *row, int32_t weight,
                                uint32_t *sums) {
    sweep(sizes, row, (uint32_t)weight, sums, 0, 0, NULL);
}

ES_NOINLINE static void finish_row(const es_resizing *sizes, const uint8_t *row, int32_t weight,
                                   uint32_t *sums, int32_t next_weight, uint8_t *out) {
    sweep(sizes, row, (uint32_t)weight, sums, 1, (uint32_t)next_weight, out);
}

void es_shrink_row(const es_resizing *sizes, int32_t y, const uint8_t *row, uint32_t *sums,
                   uint8_t *out) {
    const int32_t columns = sizes->columns, height = sizes->height;
    if (sizes->width == columns && height == sizes->rows) {
        es_copy(out + y * columns, row, (size_t)columns);
        return;
    }
    if (y == 0) es_fill(sums, 0, (size_t)columns * sizeof *sums);
    const int32_t top = y * sizes->rows, done = top / height;
    int32_t lacking = (done + 1) * height - top; /* of the output row's height */
    int32_t unused = sizes->rows;                /* of the source row's */
    if (unused < lacking) add_row(sizes, row, unused, sums);
    for (out += done * columns; unused >= lacking; out += columns) {
        unused -= lacking;
        finish_row(sizes, row, lacking, sums, unused < height ? unused : 0, out);
        lacking = height;
    }
}
