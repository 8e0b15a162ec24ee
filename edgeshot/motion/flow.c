/* Two working frames -> a flow field: for each cell, where it moved and how surely. */
#include "edgeshot_motion.h"

/* The upper median. */
int32_t es_median(const uint8_t *values, int32_t count) {
    uint16_t tally[UINT8_MAX + 1] = {0};
    ES_ASSERT(count > 0 && count <= UINT16_MAX);
    for (const uint8_t *end = values + count; values < end; values++) tally[*values]++;
    int32_t found = 0;
    for (int32_t up_to = tally[0]; 2 * up_to <= count; up_to += tally[found]) found++;
    return found;
}

/* The summed difference of a cell's pixels. `is_first` in its row, it has none on its left. */
static ES_INLINE uint32_t change_of(const uint8_t *before, const uint8_t *after, int32_t width,
                                    int is_first) {
    uint32_t total = 0;
    ES_UNROLL(3)
    for (int y = 0; y < CELL; y++, before += width, after += width) {
#if ES_ARM_DSP /* a word has one pixel too many, which is shifted out */
        total = is_first
                    ? es_add_differences(es_word_at(before) << 8, es_word_at(after) << 8, total)
                    : es_add_differences(es_word_at(before - 1) >> 8, es_word_at(after - 1) >> 8,
                                         total);
#else
        (void)is_first;
        ES_UNROLL(3)
        for (int x = 0; x < CELL; x++) total += (uint32_t)es_abs(after[x] - before[x]);
#endif
    }
    return (uint32_t)es_min((int32_t)(total >> 1), MAX_CHANGE);
}

/* Write each cell's change, and return the median. */
int32_t es_measure_change(const es_frame_pair *frames, uint8_t *changes) {
    const int32_t rows = frames->rows, columns = frames->columns, width = columns * CELL;
    uint8_t *change = changes;
    for (int32_t row = 0; row < rows; row++) {
        const uint8_t *before = frames->before + row * CELL * width;
        const uint8_t *after = frames->after + row * CELL * width;
        *change++ = (uint8_t)change_of(before, after, width, 1);
        for (const uint8_t *end = change + columns - 1; change < end;)
            *change++ = (uint8_t)change_of(before += CELL, after += CELL, width, 0);
    }
    return es_median(changes, rows * columns);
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

/* A cell's flow along its gradient: -It x grad / (|grad|^2 + It^2 + damping), in subpixels. At the
 * frame's edge, a pixel stands in for the neighbour that it lacks. */
static es_shift normal_flow(const es_frame_pair *frames, int32_t top, int32_t left) {
    const int32_t height = frames->rows * CELL, width = frames->columns * CELL;
    const uint8_t *before = frames->before + top * width + left;
    const uint8_t *after = frames->after + top * width + left;
    const int32_t leftmost = left ? -1 : 0, rightmost = left + CELL < width ? CELL : CELL - 1;
    int32_t right = 0, down = 0, energy = GRADIENT_DAMPING;
    for (int32_t y = top; y < top + CELL; y++, before += width, after += width) {
        const int32_t up = y ? -width : 0, under = y + 1 < height ? width : 0;
        int32_t last = before[leftmost] + after[leftmost];
        ES_UNROLL(3)
        for (int x = 0; x < CELL; x++) {
            const int32_t next = x + 1 < CELL ? x + 1 : rightmost;
            const int32_t by_x = before[next] + after[next] - last;
            const int32_t by_y =
                before[under + x] + after[under + x] - before[up + x] - after[up + x];
            const int32_t by_time = DERIVATIVE_SCALE * (after[x] - before[x]);
            right -= by_time * by_x;
            down -= by_time * by_y;
            energy += by_x * by_x + by_y * by_y + by_time * by_time;
            last = before[x] + after[x];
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
    es_fill(field, 0, (size_t)count * sizeof *field);
    for (int32_t at = 0; at < count; at++) {
        const int32_t strength = strengths[at];
        if (!strength) continue;
        int8_t *cell = field[at];
        cell[STRENGTH] = (int8_t)strength;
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
