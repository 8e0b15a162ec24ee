/* Two working frames -> a flow field: for each cell, where it moved and how surely. */
#include "edgeshot_motion.h"

/* The upper median, found bit by bit from the top. */
int32_t es_median(const uint8_t *values, int32_t count) {
    int32_t found = 0;
    for (int32_t bit = 1 << 7; bit; bit >>= 1) {
        int32_t below = 0;
        for (int32_t index = 0; index < count; index++) below += values[index] < (found | bit);
        if (2 * below <= count) found |= bit;
    }
    return found;
}

/* Write each cell's change, and return the median. */
int32_t es_measure_change(const es_frame_pair *frames, uint8_t *changes) {
    const int32_t width = frames->columns * CELL, count = frames->rows * frames->columns;
    for (int32_t row = 0; row < frames->rows; row++) {
        for (int32_t column = 0; column < frames->columns; column++) {
            int32_t total = 0, at = (row * width + column) * CELL;
            for (int y = 0; y < CELL; y++, at += width) {
                ES_UNROLL(3)
                for (int x = 0; x < CELL; x++)
                    total += es_abs(frames->after[at + x] - frames->before[at + x]);
            }
            changes[row * frames->columns + column] = (uint8_t)es_min(total >> 1, MAX_CHANGE);
        }
    }
    return es_median(changes, count);
}

/* Write each cell's strength, 0 where it is still. Returns how many move. */
int32_t es_find_change(const es_frame_pair *frames, uint8_t *strengths) {
    const int32_t count = frames->rows * frames->columns;
    const int32_t noise =
        NOISE_FLOOR + NOISE_HALF_MEDIANS * es_measure_change(frames, strengths) / 2;
    int32_t moving = 0;
    for (int32_t index = 0; index < count; index++) {
        const int32_t strength = es_min(strengths[index] - noise, FULL_STRENGTH);
        strengths[index] = (uint8_t)(strength >= MIN_STRENGTH ? strength : 0);
        moving += strength >= MIN_STRENGTH;
    }
    return moving;
}

static inline int32_t sum_at(const es_frame_pair *frames, int32_t at) {
    return frames->before[at] + frames->after[at];
}

/* A cell's flow along its gradient: -It x grad / (|grad|^2 + It^2 + damping), in subpixels. */
static es_shift normal_flow(const es_frame_pair *frames, int32_t top, int32_t left) {
    const int32_t height = frames->rows * CELL, width = frames->columns * CELL;
    int32_t right = 0, down = 0, energy = GRADIENT_DAMPING;
    for (int32_t y = top; y < top + CELL; y++) {
        const int32_t above = es_max(y - 1, 0) * width, here = y * width,
                      below = es_min(y + 1, height - 1) * width;
        for (int32_t x = left; x < left + CELL; x++) {
            const int32_t by_x = sum_at(frames, here + es_min(x + 1, width - 1)) -
                                 sum_at(frames, here + es_max(x - 1, 0));
            const int32_t by_y = sum_at(frames, below + x) - sum_at(frames, above + x);
            const int32_t by_time =
                DERIVATIVE_SCALE * (frames->after[here + x] - frames->before[here + x]);
            right -= by_time * by_x;
            down -= by_time * by_y;
            energy += by_x * by_x + by_y * by_y + by_time * by_time;
        }
    }
    const int32_t gain = GRADIENT_GAIN * SUBPIXELS;
    const es_shift flow = {gain * right / energy, gain * down / energy};
    return flow;
}

/* Subtract the drift, and make each vector's length its root times its strength. */
static void compress(es_cell *field, int32_t count, es_shift drift) {
    for (int32_t at = 0; at < count; at++) {
        int8_t *cell = field[at];
        if (!cell[STRENGTH]) continue;
        const int32_t right = cell[RIGHT] - drift.right, down = cell[DOWN] - drift.down;
        const int32_t gain = FLOW_GAIN * cell[STRENGTH];
        const uint32_t length = es_isqrt((uint32_t)(right * right + down * down));
        const int32_t divisor = es_max((int32_t)es_isqrt(length << Q8_BITS), 1) * FULL_STRENGTH;
        cell[RIGHT] = (int8_t)es_clamp(gain * right / divisor, -LARGEST_INT8, LARGEST_INT8);
        ES_ASSERT(es_abs(gain * down / divisor) <= LARGEST_INT8);
        cell[DOWN] = (int8_t)(gain * down / divisor);
    }
}

/* `share` is Q8. */
static int32_t share_of_mean(int32_t share, int32_t sum, int32_t weight) {
    return (int32_t)((int64_t)share * sum / ((int64_t)Q8_ONE * weight));
}

/* Only some of the `moving` cells are block matched; each other reuses the match before it. */
void es_find_flow(const es_frame_pair *frames, const uint8_t *strengths, int32_t moving,
                  const es_search_plan *search, es_cell *field) {
    const int32_t count = frames->rows * frames->columns;
    int32_t index = 0, weight = 0;
    es_shift whole = {0, 0}, sum = {0, 0};
    for (int32_t at = 0; at < count; at++) {
        const int32_t strength = strengths[at];
        int8_t *cell = field[at];
        cell[RIGHT] = cell[DOWN] = 0;
        cell[STRENGTH] = (int8_t)strength;
        if (!strength) continue;
        const int32_t y = at / frames->columns * CELL, x = at % frames->columns * CELL;
        if (es_is_picked(index++, search->matches, moving, 0))
            es_match(frames, y, x, search->reach, &whole);
        const es_shift fine = normal_flow(frames, y, x);
        cell[RIGHT] =
            (int8_t)es_clamp(whole.right * search->step + fine.right, -LARGEST_INT8, LARGEST_INT8);
        ES_ASSERT(es_abs(whole.down * search->step + fine.down) <= LARGEST_INT8);
        cell[DOWN] = (int8_t)(whole.down * search->step + fine.down);
        sum.right += strength * strength * cell[RIGHT];
        sum.down += strength * strength * cell[DOWN];
        weight += strength * strength;
    }
    ES_ASSERT(index == moving);
    if (!moving) return;
    const int32_t share = search->drift_share;
    const int32_t kept_shift = (Q8_ONE - share) * search->shift * search->step / Q8_ONE;
    const es_shift drift = {share_of_mean(share, sum.right, weight) - kept_shift,
                            search->shift ? share_of_mean(share, sum.down, weight) : 0};
    compress(field, count, drift);
}
