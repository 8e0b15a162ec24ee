/* Two working frames -> a flow field: for each cell, where it moved and how surely. */
#include "edgeshot_internal.h"

enum { UNIT = 16, QUIET_CHANGE = 4, MIN_STRENGTH = 5, FULL_STRENGTH = 40 };
enum { GRADIENT_GAIN = 4, GRADIENT_DAMPING = 3600 };

/* The upper median, found bit by bit. */
static int32_t median(const uint8_t *levels, int32_t count) {
    int32_t found = 0;
    for (int32_t bit = 128; bit; bit >>= 1) {
        int32_t below = 0;
        for (int32_t index = 0; index < count; index++) below += levels[index] < (found | bit);
        if (2 * below <= count) found |= bit;
    }
    return found;
}

int32_t es_find_change(const es_frames *frames, uint8_t *change) {
    const int32_t width = frames->columns * CELL, count = frames->rows * frames->columns;
    for (int32_t row = 0; row < frames->rows; row++) {
        for (int32_t column = 0; column < frames->columns; column++) {
            int32_t total = 0, at = (row * width + column) * CELL;
            for (int y = 0; y < CELL; y++, at += width) {
                ES_UNROLL(3)
                for (int x = 0; x < CELL; x++)
                    total += es_abs(frames->after[at + x] - frames->before[at + x]);
            }
            change[row * frames->columns + column] = (uint8_t)es_min(total >> 1, 255);
        }
    }
    int32_t noise = QUIET_CHANGE + 5 * median(change, count) / 2, moving = 0;
    for (int32_t index = 0; index < count; index++) {
        int32_t strength = es_min(change[index] - noise, FULL_STRENGTH);
        change[index] = (uint8_t)(strength >= MIN_STRENGTH ? strength : 0);
        moving += strength >= MIN_STRENGTH;
    }
    return moving;
}

static inline int32_t both(const es_frames *frames, int32_t at) {
    return frames->before[at] + frames->after[at];
}

static void normal_flow(const es_frames *frames, int32_t top, int32_t left, int32_t *right,
                        int32_t *down) {
    const int32_t height = frames->rows * CELL, width = frames->columns * CELL;
    int32_t u = 0, v = 0, energy = GRADIENT_DAMPING;
    for (int32_t y = top; y < top + CELL; y++) {
        int32_t above = es_max(y - 1, 0) * width, here = y * width,
                below = es_min(y + 1, height - 1) * width;
        for (int32_t x = left; x < left + CELL; x++) {
            int32_t across = both(frames, here + es_min(x + 1, width - 1)) -
                             both(frames, here + es_max(x - 1, 0));
            int32_t along = both(frames, below + x) - both(frames, above + x);
            int32_t in_time = 4 * (frames->after[here + x] - frames->before[here + x]);
            u -= in_time * across;
            v -= in_time * along;
            energy += across * across + along * along + in_time * in_time;
        }
    }
    *right = GRADIENT_GAIN * UNIT * u / energy;
    *down = GRADIENT_GAIN * UNIT * v / energy;
}

/* Take the root of each vector's length, so that slow parts count, times its strength. */
static void compress(edgeshot_flow *field, int32_t count, int32_t drift) {
    for (edgeshot_flow *cell = field; cell < field + count; cell++) {
        if (!cell->strength) continue;
        int32_t right = cell->right - drift, down = cell->down;
        int32_t root = (int32_t)es_root(es_root((uint32_t)(right * right + down * down)) << 8);
        int32_t scale = es_max(root, 1) * FULL_STRENGTH;
        cell->right = (int8_t)(128 * cell->strength * right / scale);
        cell->down = (int8_t)(128 * cell->strength * down / scale);
    }
}

void es_find_flow(const es_frames *frames, const uint8_t *strengths, int32_t moving,
                  int32_t matches, edgeshot_flow *field) {
    const int32_t count = frames->rows * frames->columns;
    int32_t index = 0, right = 0, down = 0, drift = 0, weight = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t strength = strengths[at], fine_right, fine_down;
        edgeshot_flow *cell = &field[at];
        cell->right = cell->down = 0;
        cell->strength = (int8_t)strength;
        if (!strength) continue;
        int32_t y = at / frames->columns * CELL, x = at % frames->columns * CELL;
        if (es_is_picked(index++, matches, moving, 0)) es_match(frames, y, x, &right, &down);
        normal_flow(frames, y, x, &fine_right, &fine_down);
        cell->right = (int8_t)es_clamp(right * UNIT + fine_right, -127, 127);
        cell->down = (int8_t)(down * UNIT + fine_down);
        drift += strength * strength * cell->right;
        weight += strength * strength;
    }
    if (moving) compress(field, count, drift / (2 * weight));
}
