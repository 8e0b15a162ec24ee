/* Where a meter's digits are in a photo, and cutting their cells out of it. */
#include "edgeshot_meter.h"

enum { MAX_SAMPLES = 4 /* along the side of a cell's pixel, in a photo that has more detail */ };

es_point es_times(es_point one, es_point other) {
    const es_point product = {es_mul(one.x, other.x) - es_mul(one.y, other.y),
                              es_mul(one.x, other.y) + es_mul(one.y, other.x)};
    return product;
}

static es_point plus(es_point start, es_q16 share, es_point step) {
    const es_point sum = {start.x + es_mul(share, step.x), start.y + es_mul(share, step.y)};
    return sum;
}

es_point es_centre_at(const es_row *row, int place) {
    return plus(row->first, place * ES_ONE, row->pitch);
}

es_row es_moved(const es_row *row, es_move move) {
    const es_row moved = {plus(move.shift, ES_ONE, es_times(move.turn, row->first)),
                          es_times(move.turn, row->pitch), es_times(move.turn, row->across),
                          es_times(move.turn, row->down)};
    return moved;
}

es_row es_shifted(const es_row *row, es_q16 right, es_q16 down) {
    es_row shifted = *row;
    shifted.first = plus(plus(row->first, right, row->across), down, row->down);
    return shifted;
}

es_row es_scaled(const es_row *row, es_q16 width, es_q16 height) {
    const es_point zero = {0, 0};
    const es_row scaled = {row->first, row->pitch, plus(zero, width, row->across),
                           plus(zero, height, row->down)};
    return scaled;
}

/* Between the pixels, Q8. Past the photo's edge, its outermost pixels repeat. */
static inline int32_t sample(const edgeshot_frame *photo, int32_t x, int32_t y) {
    x = es_clamp(x >> 4, 0, (photo->width - 1) << 8);
    y = es_clamp(y >> 4, 0, (photo->height - 1) << 8);
    const int32_t left = x >> 8, right = x & 255, down = y & 255, count = 1 + (right > 0);
    const uint8_t *upper =
        (const uint8_t *)photo->pixels + (size_t)(y >> 8) * (size_t)photo->stride;
    const uint8_t *lower = down ? upper + photo->stride : upper;
    uint8_t greys[2][2];
    if (photo->format == EDGESHOT_GREY) {
        upper += left, lower += left;
    } else {
        es_read_grey((int32_t)photo->format, upper, left, count, greys[0]);
        es_read_grey((int32_t)photo->format, lower, left, count, greys[1]);
        upper = greys[0], lower = greys[1];
    }
    const int32_t top = 256 * upper[0] + right * (upper[count - 1] - upper[0]);
    const int32_t bottom = 256 * lower[0] + right * (lower[count - 1] - lower[0]);
    return top + (down * (bottom - top) >> 8);
}

/* The same for the usual row: one sample a pixel, of grey, and clear of the photo's edge. */
static void cut_row_quickly(const edgeshot_frame *photo, es_point at, es_point step, uint8_t *out) {
    const uint8_t *pixels = photo->pixels;
    const int32_t stride = photo->stride;
    for (int x = 0; x < WIDTH; x++, at.x += step.x, at.y += step.y) {
        const int32_t right = at.x >> 4 & 255, down = at.y >> 4 & 255;
        const uint8_t *upper = pixels + (at.y >> 12) * stride + (at.x >> 12),
                      *lower = upper + stride;
        const int32_t top = 256 * upper[0] + right * (upper[1] - upper[0]);
        const int32_t bottom = 256 * lower[0] + right * (lower[1] - lower[0]);
        out[x] = (uint8_t)es_round_shift(top + (down * (bottom - top) >> 8), 8);
    }
}

static int is_clear_of_edge(const edgeshot_frame *photo, int32_t x, int32_t y) {
    return x >= 0 && y >= 0 && x >> 12 < photo->width - 1 && y >> 12 < photo->height - 1;
}

/* A point, in the photo's pixels over `parts`, Q12. */
static es_point in_pixels(es_point point, const edgeshot_frame *photo, int32_t parts) {
    const es_point scaled = {(int32_t)((int64_t)point.x * photo->width / (16 * parts)),
                             (int32_t)((int64_t)point.y * photo->width / (16 * parts))};
    return scaled;
}

void es_cut_cell(const edgeshot_frame *photo, const es_row *row, int place, es_cell cell) {
    const es_q16 height = (es_q16)es_isqrt64(
        (uint64_t)((int64_t)row->down.x * row->down.x + (int64_t)row->down.y * row->down.y));
    const es_q16 shrink = es_ratio((int64_t)height * photo->width, HEIGHT * ES_ONE);
    const int32_t samples =
        shrink > MAX_SHRINK_Q16 ? es_min((shrink + ES_ONE - 1) / ES_ONE, MAX_SAMPLES) : 1;
    const es_point right = in_pixels(row->across, photo, WIDTH * samples),
                   down = in_pixels(row->down, photo, HEIGHT * samples);
    const es_point centre = in_pixels(es_centre_at(row, place), photo, 1);
    const int32_t columns = WIDTH * samples - 1, rows = HEIGHT * samples - 1, half_pixel = 1 << 11;
    es_point start = {centre.x - half_pixel - (columns * right.x + rows * down.x) / 2,
                      centre.y - half_pixel - (columns * right.y + rows * down.y) / 2};
    for (int y = 0; y < HEIGHT; y++) {
        if (samples == 1 && photo->format == EDGESHOT_GREY &&
            is_clear_of_edge(photo, start.x, start.y) &&
            is_clear_of_edge(photo, start.x + columns * right.x, start.y + columns * right.y)) {
            cut_row_quickly(photo, start, right, cell[y]);
            start.x += down.x, start.y += down.y;
            continue;
        }
        int32_t sums[WIDTH] = {0};
        for (int line = 0; line < samples; line++, start.x += down.x, start.y += down.y) {
            es_point at = start;
            for (int x = 0; x < WIDTH; x++) {
                for (int each = 0; each < samples; each++, at.x += right.x, at.y += right.y)
                    sums[x] += sample(photo, at.x, at.y);
            }
        }
        const int32_t scale = (1 << 14) / (samples * samples);
        for (int x = 0; x < WIDTH; x++) cell[y][x] = (uint8_t)es_round_shift(sums[x] * scale, 22);
    }
}
