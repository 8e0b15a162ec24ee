/* Where a frame differs from the ground, once a shift and a change of light are allowed for.
 *
 * It takes Python's steps by cheaper means. All but the last work on points, which are the halved
 * planes' pixels, and the light has one value for each cell. Logarithms are Q12.
 */
#include "edgeshot_pictures.h"

enum {
    POINTS = SCENE_SIDE / 2, /* along a side */
    CELL_POINTS = POINTS / CELLS_ACROSS,
    SHIFT_REACH = SCENE_MAX_SHIFT * POINTS / SCENE_GRID + 1,
    GAIN_BITS = 10,
    SMALL_SHIFT = 6, /* from Q12 to the Q6 of a logarithm that is kept in a byte */
    FULL_WEIGHT = 256,
    MIN_LEVELS = SCENE_MIN_STEP_Q16 * (UINT8_MAX + 1) / ES_ONE,
    BRIGHTEST_USABLE = SCENE_BLOWN_OUT_Q16 * UINT8_MAX / ES_ONE
};
extern const es_q16 edgeshot_light_steps[LIGHT_STEP_COUNT][2]; /* in cells, and a tolerance */

static inline int32_t in_q12(es_q16 value) { return value >> 4; }

static inline int32_t lit(int32_t level, int32_t gain) {
    return edgeshot_logarithms[es_min(level * gain >> GAIN_BITS, UINT8_MAX)];
}

static void halve(uint8_t luma[SCENE_SIDE][SCENE_SIDE], uint8_t out[POINTS][POINTS]) {
    for (int y = 0; y < POINTS; y++) {
        const uint8_t *upper = luma[2 * y], *lower = luma[2 * y + 1];
        for (int x = 0; x < POINTS; x++, upper += 2, lower += 2)
            out[y][x] = (uint8_t)((upper[0] + upper[1] + lower[0] + lower[1] + 2) >> 2);
    }
}

/* The logarithm of each point over the mean around it, Q8, limited so that no edge outweighs. */
static void find_detail(uint8_t points[POINTS][POINTS], int32_t limit, int8_t out[POINTS][POINTS]) {
    const uint8_t *own = ES_FLAT(uint8_t, points);
    uint8_t *around = ES_FLAT(uint8_t, out);
    es_box_mean(own, POINTS, 1, around);
    for (int at = 0; at < POINTS * POINTS; at++) {
        const int32_t detail =
            (edgeshot_logarithms[own[at]] - edgeshot_logarithms[around[at]]) / 16;
        ES_FLAT(int8_t, out)[at] = (int8_t)es_clamp(detail, -limit, limit);
    }
}

/* Over the middle of every `step`th row, with the second moved right and down. */
static int32_t correlation(int8_t one[POINTS][POINTS], int8_t other[POINTS][POINTS], int right,
                           int down, int step) {
    int32_t sum = 0;
    for (int y = SHIFT_REACH + 1; y < POINTS - SHIFT_REACH - 1; y += step) {
        const int8_t *own = one[y] + SHIFT_REACH + 1,
                     *moved = other[y - down] + SHIFT_REACH + 1 - right;
        ES_UNROLL(19)
        for (int x = 0; x < POINTS - 2 * SHIFT_REACH - 2; x++) sum += own[x] * moved[x];
    }
    return sum;
}

static es_comparison find_shift(es_grids *grids) {
    int8_t (*frame)[POINTS] = grids->first, (*ground)[POINTS] = grids->second;
    find_detail(grids->frame, DETAIL_LIMIT, frame);
    find_detail(grids->ground, DETAIL_LIMIT, ground);
    int32_t best = correlation(frame, ground, 0, 0, 3), right = 0, down = 0;
    for (int y = -SHIFT_REACH; y <= SHIFT_REACH; y++) {
        for (int x = -SHIFT_REACH; x <= SHIFT_REACH; x++) {
            const int32_t found = correlation(frame, ground, x, y, 3);
            if (found > best) best = found, right = x, down = y;
        }
    }
    const int32_t own = correlation(frame, frame, 0, 0, 1),
                  grounds = correlation(ground, ground, 0, 0, 1);
    best = correlation(frame, ground, right, down, 1);
    es_comparison seen = {0, 0, 0};
    if (es_ratio(best, es_isqrt64((uint64_t)own * (uint32_t)grounds)) <
        SCENE_MIN_MATCHED_SHARE_Q16) {
        seen.is_elsewhere = grounds > MIN_GROUND_DETAIL * POINTS * POINTS; /* else it is bare */
        return seen;
    }
    seen.right =
        2 * (right * ES_ONE + es_peak_among(correlation(frame, ground, right - 1, down, 1), best,
                                            correlation(frame, ground, right + 1, down, 1)));
    seen.down =
        2 * (down * ES_ONE + es_peak_among(correlation(frame, ground, right, down - 1, 1), best,
                                           correlation(frame, ground, right, down + 1, 1)));
    return seen;
}

/* Shift each line of a plane along itself. Lines are `pitch` apart, and their pixels `step`. */
static void shift_lines(uint8_t *plane, int side, int pitch, int step, es_q16 by) {
    const int whole = -by >> 16, fraction = (-by & (ES_ONE - 1)) >> 8;
    uint8_t old[SCENE_SIDE + 1];
    for (int line = 0; es_abs(by) > ES_ONE / 8 && line < side; line++, plane += pitch) {
        for (int at = 0; at <= side; at++)
            old[at] = plane[es_clamp(at + whole, 0, side - 1) * step];
        for (int at = 0; at < side; at++)
            plane[at * step] =
                (uint8_t)(old[at] + es_round_shift(fraction * (old[at + 1] - old[at]), 8));
    }
}

static void move_plane(uint8_t *plane, int side, es_comparison seen) {
    shift_lines(plane, side, side, 1, seen.right / (SCENE_SIDE / side));
    shift_lines(plane, side, 1, side, seen.down / (SCENE_SIDE / side));
}

/* Whether the ground reaches this pixel of a line, once it has moved. */
static inline int is_inside(int at, es_q16 moved) {
    return at >= es_round_shift(moved, 16) && at < SCENE_SIDE + es_round_shift(moved, 16);
}

/* The light's gain along row `y` of a plane with this side, between the cells' centres. */
static void gains_along(const es_finding *work, int y, int side, int32_t *gains) {
    const int per_cell = side / CELLS_ACROSS, span = 2 * per_cell;
    const int place = es_clamp(2 * y + 1 - per_cell, 0, span * (CELLS_ACROSS - 1));
    const uint16_t *upper = work->gains[place / span],
                   *lower = work->gains[es_min(place / span + 1, CELLS_ACROSS - 1)];
    int32_t last = 0, x = 0;
    for (int cell = 0; cell <= CELLS_ACROSS; cell++) {
        const int column = es_min(cell, CELLS_ACROSS - 1),
                  end = es_min((cell * span + per_cell) / 2, side);
        const int32_t gain =
            upper[column] + (lower[column] - upper[column]) * (place % span) / span;
        const int32_t slope = cell ? (gain - last) / span : 0;
        for (; x < end; x++) gains[x] = gain - slope * (cell * span + per_cell - 2 * x - 1);
        last = gain;
    }
}

static void set_gains(es_finding *work) {
    for (int cell = 0; cell < CELLS_ACROSS * CELLS_ACROSS; cell++) {
        es_q16 *light = ES_FLAT(es_q16, work->light) + cell;
        *light = es_clamp(*light, -MAX_LIGHT * ES_ONE, MAX_LIGHT * ES_ONE);
        ES_FLAT(uint16_t, work->gains)[cell] = (uint16_t)(es_exp(*light) >> (16 - GAIN_BITS));
    }
}

/* Move the light towards what the usable points near each cell say. A `deviation` of 0 is the mean
 * of them all. */
static void refine_light(es_finding *work, es_grids *grids, es_q16 deviation, es_q16 tolerance) {
    const int32_t steepness = es_ratio(ES_ONE, tolerance) >> 12; /* Q4 */
    int32_t gains[POINTS], total_error = 0, total_weight = 0;
    es_fill(work->errors, 0, sizeof work->errors);
    es_fill(work->weights, 0, sizeof work->weights);
    for (int y = 0; y < POINTS; y += 2) { /* a quarter of them are enough */
        gains_along(work, y, POINTS, gains);
        for (int x = y / 2 % 2; x < POINTS; x += 2) {
            if (!grids->first[y][x]) continue;
            const int32_t error =
                edgeshot_logarithms[grids->frame[y][x]] - lit(grids->ground[y][x], gains[x]);
            const int32_t far = error * steepness >> 12;
            const int32_t root = FULL_WEIGHT * FULL_WEIGHT / (FULL_WEIGHT + far * far),
                          weight = root * root >> 8;
            work->errors[y / CELL_POINTS][x / CELL_POINTS] += error * weight >> 4;
            work->weights[y / CELL_POINTS][x / CELL_POINTS] += weight << 4;
            total_error += error;
            total_weight += 1 << 12;
        }
    }
    if (deviation) es_blur_cells(work->errors, deviation), es_blur_cells(work->weights, deviation);
    const int32_t damping =
        es_mul(SCENE_LIGHT_DAMPING_Q16, (FULL_WEIGHT << 4) * CELL_POINTS * CELL_POINTS / 4);
    const es_q16 mean = es_ratio(total_error, total_weight);
    for (int row = 0; row < CELLS_ACROSS; row++) {
        for (int column = 0; column < CELLS_ACROSS; column++) {
            const int32_t error =
                work->errors[row][column] * 256 / (work->weights[row][column] + damping);
            work->light[row][column] += deviation ? 16 * error : mean;
        }
    }
    set_gains(work);
}

/* Mark in `first` the points that tell of the light: not new edges, nor what those enclose. */
static void find_usable(es_grids *grids, es_comparison seen) {
    uint8_t *outlined = ES_FLAT(uint8_t, grids->first), *edges = ES_FLAT(uint8_t, grids->second);
    find_detail(grids->frame, INT8_MAX, grids->first);
    find_detail(grids->ground, INT8_MAX, grids->second);
    for (int at = 0; at < POINTS * POINTS; at++) {
        const int32_t own = ES_FLAT(int8_t, outlined)[at], old = ES_FLAT(int8_t, edges)[at];
        const int is_sharp = es_abs(own - old) * ES_ONE >
                             SCENE_SHARP_TOLERANCE_Q16 * es_abs(old) + SCENE_MIN_SHARP_Q16 * 256;
        edges[at] = is_sharp ? UINT8_MAX : 0;
    }
    es_box_mean(edges, POINTS, 2, outlined);
    for (int at = 0; at < POINTS * POINTS; at++)
        outlined[at] = outlined[at] * ES_ONE > SCENE_OUTLINE_SHARE_Q16 * UINT8_MAX ? UINT8_MAX : 0;
    es_fill_holes(outlined, POINTS);
    for (int y = 0; y < POINTS; y++) {
        for (int x = 0; x < POINTS; x++)
            grids->first[y][x] = !grids->first[y][x] && grids->ground[y][x] < BRIGHTEST_USABLE &&
                                 is_inside(2 * y, seen.down) && is_inside(2 * x, seen.right);
    }
}

static int has_colour(const es_scene_frame *frame) {
    const uint8_t *chroma = ES_FLAT(const uint8_t, frame->chroma);
    int32_t coloured = 0;
    for (int at = 0; at < 2 * POINTS * POINTS; at++)
        coloured += es_abs(chroma[at] - ES_NO_CHROMA) > GREY_LEVELS;
    return coloured > POINTS;
}

/* How much redder and bluer than green a point is in the frame than in the ground. */
static ES_INLINE void tint_at(const es_finding *work, const es_grids *grids, int y, int x,
                              int32_t gain, int32_t tint[2]) {
    const es_scene_frame *frame = &work->frame, *ground = &work->other.ground;
    const es_rgb seen =
        es_rgb_of(grids->frame[y][x], frame->chroma[0][y][x], frame->chroma[1][y][x]);
    const es_rgb old =
        es_rgb_of(grids->ground[y][x], ground->chroma[0][y][x], ground->chroma[1][y][x]);
    const int32_t green = edgeshot_logarithms[seen.green] - lit(old.green, gain);
    tint[0] = edgeshot_logarithms[seen.red] - lit(old.red, gain) - green;
    tint[1] = edgeshot_logarithms[seen.blue] - lit(old.blue, gain) - green;
}

/* Add each point's change of colour to `second`, and take the light's cast out of the frame. */
static void compare_colours(es_finding *work, es_grids *grids) {
    int32_t gains[POINTS], cast[2] = {0, 0}, tint[2], count = 1;
    for (int y = 1; y < POINTS; y += CELL_POINTS) {
        gains_along(work, y, POINTS, gains);
        for (int x = 1; x < POINTS; x += CELL_POINTS) {
            if (!grids->first[y][x]) continue;
            tint_at(work, grids, y, x, gains[x], tint);
            cast[0] += tint[0], cast[1] += tint[1], count++;
        }
    }
    cast[0] /= count, cast[1] /= count;
    const int32_t red_gain = es_exp(-16 * cast[0]) >> 8, blue_gain = es_exp(-16 * cast[1]) >> 8;
    for (int y = 0; y < POINTS; y++) {
        gains_along(work, y, POINTS, gains);
        for (int x = 0; x < POINTS; x++) {
            tint_at(work, grids, y, x, gains[x], tint);
            /* The length of the three colours' changes about their mean is near their range / 1.3.
             */
            const int32_t red = tint[0] - cast[0], blue = tint[1] - cast[1];
            const int32_t range = es_max(es_max(red, blue), 0) - es_min(es_min(red, blue), 0);
            /* In the dark, most of that range may be rounding. */
            const int32_t level =
                es_max(grids->frame[y][x], grids->ground[y][x] * gains[x] >> GAIN_BITS);
            const int32_t rounding = edgeshot_logarithms[es_min(level + MIN_LEVELS, UINT8_MAX)] -
                                     edgeshot_logarithms[es_min(level, UINT8_MAX)];
            const int32_t change =
                es_max(range - rounding, 0) * (SCENE_CHROMA_WEIGHT_Q16 * 10 / 13 >> 8) >>
                (8 + SMALL_SHIFT);
            grids->second[y][x] = (int8_t)es_min(grids->second[y][x] + change, INT8_MAX);

            uint8_t *red_chroma = &work->frame.chroma[0][y][x],
                    *blue_chroma = &work->frame.chroma[1][y][x];
            es_rgb pixel = es_rgb_of(grids->frame[y][x], *red_chroma, *blue_chroma);
            pixel.red = es_byte(pixel.red * red_gain >> 8),
            pixel.blue = es_byte(pixel.blue * blue_gain >> 8);
            const int32_t luma = es_luma_of(pixel),
                          dimming = (1 << 2 * GAIN_BITS) / es_max(gains[x], 1);
            *red_chroma = es_red_chroma((pixel.red - luma) * dimming >> GAIN_BITS, 0);
            *blue_chroma = es_blue_chroma((pixel.blue - luma) * dimming >> GAIN_BITS, 0);
        }
    }
}

/* Write to `second` what a slight misalignment may turn into change, negated. */
static void allow_for_texture(es_grids *grids) {
    find_detail(grids->ground, INT8_MAX, grids->second);
    int8_t *detail = ES_FLAT(int8_t, grids->second);
    for (int at = 0; at < POINTS * POINTS; at++)
        detail[at] = (int8_t)-es_round_shift(es_abs(detail[at]) * MISALIGNMENT_Q16,
                                             16 + 8 - (12 - SMALL_SHIFT));
}

static void find_change(es_finding *work, es_grids *grids, es_comparison seen) {
    const int32_t least = in_q12(SCENE_MIN_CHANGE_Q16 - SCENE_CHANGE_WIDTH_Q16 / 2);
    const int32_t steepness = (UINT8_MAX << 8) / in_q12(SCENE_CHANGE_WIDTH_Q16);
    int32_t gains[SCENE_SIDE];
    for (int y = 0; y < SCENE_SIDE; y++) {
        uint8_t *frame = work->frame.luma[y], *ground = work->other.ground.luma[y];
        const int8_t *extra = grids->second[y / 2];
        if (y % 2 == 0) gains_along(work, y, SCENE_SIDE, gains);
        for (int x = 0; x < SCENE_SIDE; x++) {
            const int32_t expected = es_min(ground[x] * gains[x] >> GAIN_BITS, UINT8_MAX);
            const int32_t brighter = edgeshot_logarithms[frame[x]] - edgeshot_logarithms[expected];
            /* What was too bright to measure may be anything that is brighter than expected. */
            const int is_unknown = ground[x] > BRIGHTEST_USABLE && brighter > 0;
            const int32_t change =
                is_unknown || es_abs(frame[x] - expected) < MIN_LEVELS ? 0 : es_abs(brighter);
            const int32_t excess = change + extra[x / 2] * (1 << SMALL_SHIFT) - least;
            ground[x] = excess > 0 && is_inside(x, seen.right) && is_inside(y, seen.down)
                            ? es_byte(excess * steepness >> 8)
                            : 0;
            frame[x] = (uint8_t)es_min((frame[x] << GAIN_BITS) / es_max(gains[x], 1), UINT8_MAX);
        }
    }
}

es_comparison es_compare_with_ground(es_finding *work, es_grids *grids) {
    es_scene_frame *ground = &work->other.ground;
    halve(work->frame.luma, grids->frame);
    halve(ground->luma, grids->ground);
    const es_comparison seen = find_shift(grids);
    if (seen.is_elsewhere) return seen;
    move_plane(ES_FLAT(uint8_t, ground->luma), SCENE_SIDE, seen);
    halve(ground->luma, grids->ground);

    es_fill(work->light, 0, sizeof work->light);
    set_gains(work);
    find_usable(grids, seen);
    refine_light(work, grids, 0, ES_ONE);
    for (int step = 0; step < LIGHT_STEP_COUNT; step++)
        refine_light(work, grids, edgeshot_light_steps[step][0], edgeshot_light_steps[step][1]);
    allow_for_texture(grids);
    if (has_colour(&work->frame)) { /* which night vision has not */
        move_plane(ES_FLAT(uint8_t, ground->chroma[0]), POINTS, seen);
        move_plane(ES_FLAT(uint8_t, ground->chroma[1]), POINTS, seen);
        compare_colours(work, grids);
    }
    find_change(work, grids, seen);
    return seen;
}
