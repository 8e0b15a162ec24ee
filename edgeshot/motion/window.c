/* A mover's window: cutting it from two frames of the scene, and finding the cells that move. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
enum { WINDOW_PIXELS = EDGESHOT_WINDOW * CELL }; /* along a side */

/* Where the square of a window's pixel begins along one axis. */
static int32_t start_of(int32_t edge, int32_t side, int32_t index, int32_t blur) {
    return edge + (2 * index + 1) * side / (2 * WINDOW_PIXELS) - blur / 2;
}

/* How much of the pixel at `at` lies between there and `stop`. */
static int32_t overlap_at(int32_t at, int32_t stop) {
    return es_min(SUBPIXELS - (at & (SUBPIXELS - 1)), stop - at);
}

/* Make each pixel of `out` the mean of a square of `frame` around its place in the window. `sums`
 * is scratch, as long as the frame is wide. */
void es_cut(const uint8_t *frame, const es_tiles *tiles, const es_mover *mover, int32_t noise,
            uint8_t *out, uint32_t *sums) {
    const int32_t width = tiles->columns * TILE, height = tiles->rows * TILE, side = mover->side;
    const int32_t blur =
        es_max(side / WINDOW_PIXELS, noise > GRAINY_NOISE ? GRAINY_BLUR : SUBPIXELS);
    const int32_t end = start_of(mover->left, side, WINDOW_PIXELS - 1, blur) + blur;
    const int32_t first = es_clamp(es_pixel_of(start_of(mover->left, side, 0, blur)), 0, width - 1);
    const int32_t last = es_clamp(es_pixel_of(end), 0, width - 1);
    const uint32_t area = (uint32_t)(blur * blur);
    for (int32_t y = 0; y < WINDOW_PIXELS; y++) {
        es_fill(sums + first, 0, (size_t)(last + 1 - first) * sizeof *sums);
        for (int32_t at = start_of(mover->top, side, y, blur), stop = at + blur; at < stop;) {
            const int32_t overlap = overlap_at(at, stop);
            const uint8_t *source = frame + es_clamp(es_pixel_of(at), 0, height - 1) * width;
            for (int32_t x = first; x <= last; x++) sums[x] += (uint32_t)(overlap * source[x]);
            at += overlap;
        }
        for (int32_t x = 0; x < WINDOW_PIXELS; x++) {
            uint32_t total = area / 2;
            for (int32_t at = start_of(mover->left, side, x, blur), stop = at + blur; at < stop;) {
                const int32_t overlap = overlap_at(at, stop);
                total += (uint32_t)overlap * sums[es_clamp(es_pixel_of(at), first, last)];
                at += overlap;
            }
            *out++ = (uint8_t)(total / area);
        }
    }
}

/* Move a window's pixels sideways, in place. */
void es_slide(uint8_t *pixels, int32_t right) {
    const int32_t side = EDGESHOT_WINDOW * CELL;
    for (int32_t y = 0; right && y < side; y++)
        es_shift_line(pixels + y * side, 1, side, right * SUBPIXELS);
}

/* Whether one of its tiles moves under this cell, or next to that. */
static int is_on_mover(const es_mover *mover, const es_tiles *tiles, int32_t row, int32_t column) {
    const es_box around = es_around(&mover->box, tiles);
    const int32_t top = es_tile_of(mover->top + row * mover->side / EDGESHOT_WINDOW) - 1;
    const int32_t left = es_tile_of(mover->left + column * mover->side / EDGESHOT_WINDOW) - 1;
    const int32_t span = es_tile_of(mover->side / EDGESHOT_WINDOW) + 3;
    for (int32_t y = es_max(top, around.top); y < es_min(top + span, around.bottom); y++) {
        for (int32_t x = es_max(left, around.left); x < es_min(left + span, around.right); x++) {
            if (tiles->strengths[y * tiles->columns + x]) return 1;
        }
    }
    return 0;
}

/* Write each cell's strength, and return how many move. */
int32_t es_find_moving_cells(const es_frame_pair *windows, const es_mover *mover,
                             const es_tiles *tiles, uint8_t *strengths) {
    const int32_t noise = NOISE_FLOOR + es_measure_change(windows, strengths);
    int32_t total = 0, changed = 0, moving = 0;
    for (int32_t cell = 0; cell < EDGESHOT_WINDOW_CELLS; cell++) {
        int32_t strength = strengths[cell] - noise;
        if (strength <= 0 ||
            !is_on_mover(mover, tiles, cell / EDGESHOT_WINDOW, cell % EDGESHOT_WINDOW))
            strength = 0;
        strengths[cell] = (uint8_t)strength;
        total += strength;
        changed += strength > 0;
    }
    const int32_t gain =
        es_clamp(Q8_ONE * TYPICAL_STRENGTH * changed / es_max(total, 1), Q8_ONE, MAX_CONTRAST_GAIN);
    for (int32_t cell = 0; cell < EDGESHOT_WINDOW_CELLS; cell++) {
        const int32_t strength = es_min(strengths[cell] * gain / Q8_ONE, FULL_STRENGTH);
        strengths[cell] = (uint8_t)(strength >= MIN_STRENGTH ? strength : 0);
        moving += strength >= MIN_STRENGTH;
    }
    return moving;
}
#endif
