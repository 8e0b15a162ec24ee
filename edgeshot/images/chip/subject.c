/* Finding the subject of a picture. Planes are Q14, and a blurred one has a border of zeros. */
#include "edgeshot_pictures.h"

enum {
    BLURRED = SIDE - 2,
    CORNER_PIXELS = 4 * CORNER_SIDE * CORNER_SIDE,
    ROOT_OF_3 = 113512,        /* Q16: white's length */
    PEAK_BITS = 12,            /* a plane is scaled to this before its fourth powers are summed */
    NEGLIGIBLE = ES_ONE / 1024 /* a share of the evened plane that is not worth its work */
};
extern const es_q16 edgeshot_luma[3];

/* Where one of the corners' pixels lies in a plane. */
static int corner_pixel(int index) {
    const int y = index / (2 * CORNER_SIDE), x = index % (2 * CORNER_SIDE);
    const int gap = SIDE - 2 * CORNER_SIDE;
    return (y + gap * (y >= CORNER_SIDE)) * SIDE + x + gap * (x >= CORNER_SIDE);
}

/* Write `gain` times the mix of the three planes that varies most. `out` may be one of them. */
static void principal_channel(es_plane planes[3], es_q16 gain, es_plane out) {
    const int16_t *red = ES_FLAT(int16_t, planes[0]), *green = ES_FLAT(int16_t, planes[1]),
                  *blue = ES_FLAT(int16_t, planes[2]);
    int64_t scatter[3][3], turned[3];
    for (int pair = 0; pair < 9; pair++) {
        if (pair / 3 > pair % 3) continue;
        const int16_t *one = ES_FLAT(int16_t, planes[pair / 3]),
                      *other = ES_FLAT(int16_t, planes[pair % 3]);
        int64_t sum = 0;
        ES_UNROLL(8)
        for (int at = 0; at < SIDE * SIDE; at++) sum += (int64_t)one[at] * other[at];
        scatter[pair / 3][pair % 3] = scatter[pair % 3][pair / 3] = sum;
    }
    es_q16 mix[3] = {edgeshot_luma[0], edgeshot_luma[1], edgeshot_luma[2]};
    for (int step = 0; step < 2; step++) {
        for (int row = 0; row < 3; row++)
            turned[row] =
                scatter[row][0] * mix[0] + scatter[row][1] * mix[1] + scatter[row][2] * mix[2];
        es_unit_length(turned, 3, mix);
    }
    for (int colour = 0; colour < 3; colour++)
        mix[colour] = es_round_shift(es_mul(mix[colour], es_ratio(gain, ROOT_OF_3)), 2);
    for (int at = 0; at < SIDE * SIDE; at++) {
        const int32_t value =
            es_round_shift(mix[0] * red[at] + mix[1] * green[at] + mix[2] * blue[at], 14);
        ES_FLAT(int16_t, out)
        [at] = (int16_t)es_clamp(value, -ES_LARGEST_SAMPLE, ES_LARGEST_SAMPLE - 1);
    }
}

/* A 3 x 3 binomial filter, in place. */
static void blur(es_plane plane) {
    int16_t above[SIDE];
    es_copy(above, plane[0], sizeof above);
    for (int y = 1; y <= BLURRED; y++) {
        int32_t left = 0, middle = 0;
        for (int x = 0; x < SIDE; x++) {
            const int32_t right = above[x] + 2 * plane[y][x] + plane[y + 1][x];
            above[x] = plane[y][x];
            if (x > 1) plane[y][x - 1] = (int16_t)es_round_shift(left + 2 * middle + right, 4);
            left = middle, middle = right;
        }
        plane[y][0] = plane[y][SIDE - 1] = 0;
    }
    es_fill(plane[0], 0, sizeof plane[0]);
    es_fill(plane[SIDE - 1], 0, sizeof plane[0]);
}

/* Write the magnitudes of a blurred plane's gradients, at all but its outermost pixels. */
static void magnitudes_of(es_plane plane, uint16_t out[SIDE][SIDE]) {
    for (int y = 2; y < BLURRED; y++) {
        for (int x = 2; x < BLURRED; x++)
            out[y][x] = (uint16_t)es_magnitude(plane[y][x + 1] - plane[y][x - 1],
                                               plane[y + 1][x] - plane[y - 1][x]);
    }
}

typedef struct {
    int64_t typical; /* a typical subject pixel's energy, Q28 */
    es_q16 skewness;
    es_q16 mass, outline; /* of the subject's mask, in pixels */
} measures;

static measures measure(es_plane plane, es_plane scratch[2]) {
    const int16_t *values = ES_FLAT(int16_t, plane);
    int32_t peak = 0, up = 0, down = 0;
    for (int at = 0; at < SIDE * SIDE; at++) peak |= es_abs(values[at]);
    while (peak && peak << up >> PEAK_BITS == 0) up++;
    while (peak >> down >> (PEAK_BITS + 1)) down++;
    int64_t squares = 0, cubes = 0, fourths = 0;
    for (int at = 0; at < SIDE * SIDE; at++) {
        const int32_t value = values[at] * (1 << up) >> down, energy = value * value;
        squares += energy;
        cubes += (int64_t)energy * value;
        fourths += (int64_t)energy * (energy >> 2);
    }
    const uint32_t typical = squares ? (uint32_t)(fourths / squares * 4) : 0;
    measures found = {(int64_t)typical << 2 * down >> 2 * up,
                      es_ratio(cubes, squares * es_isqrt(typical)), 0, 0};

    const int64_t gain = typical ? ((int64_t)MASK_GAIN << 40) / typical : 0;
    for (int at = 0; at < SIDE * SIDE; at++) {
        const int32_t value = values[at] * (1 << up) >> down;
        const int64_t excess = value * value * gain >> 24;
        const es_q16 mask = excess > 6 * ES_ONE ? ES_ONE : excess ? es_tanh((es_q16)excess) : 0;
        found.mass += mask;
        ES_FLAT(int16_t, scratch[0])[at] = (int16_t)(mask >> 8); /* few bits, for quick roots */
    }
    uint16_t (*outlines)[SIDE] = (uint16_t (*)[SIDE])scratch[1];
    magnitudes_of(scratch[0], outlines);
    for (int y = 2; y < BLURRED; y++) {
        for (int x = 2; x < BLURRED; x++) found.outline += outlines[y][x] << 8;
    }
    return found;
}

/* The gradients' weighted moments, by the power of y and then of x, over their weighted sum. */
static void moments_of(es_subject *subject, es_plane scratch, es_q16 means[3][3]) {
    uint16_t (*edges)[SIDE] = (uint16_t (*)[SIDE])scratch;
    magnitudes_of(subject->plane, edges);
    int64_t squares = 0, total = 0, sums[3][3] = {{0}};
    int32_t powers[SIDE][3];
    for (int y = 2; y < BLURRED; y++) {
        for (int x = 2; x < BLURRED; x++)
            total += edges[y][x], squares += (uint32_t)edges[y][x] * edges[y][x];
        const es_q16 place = es_centre_of(y - 1, BLURRED), squared = es_square(place);
        const es_q16 fall = es_ratio(squared, 2 * es_square(BUSY_DEVIATION_Q16));
        powers[y][0] = es_exp(es_mul(subject->plainness - ES_ONE, fall));
        powers[y][1] = es_mul(powers[y][0], place);
        powers[y][2] = es_mul(powers[y][0], squared);
    }
    /* In sixteenths. With no edge at all, every pixel counts alike. */
    const int32_t noise = total ? (int32_t)(NOISE_FRACTION_Q16 * (16 * squares / total) >> 16) : -1;
    for (int y = 2; y < BLURRED; y++) {
        int64_t row[3] = {0, 0, 0};
        for (int x = 2; x < BLURRED; x++) {
            const int32_t edge = 16 * edges[y][x] - noise;
            if (edge <= 0) continue;
            ES_UNROLL(3)
            for (int power = 0; power < 3; power++) row[power] += (int64_t)edge * powers[x][power];
        }
        for (int pair = 0; pair < 9; pair++)
            sums[pair / 3][pair % 3] += (row[pair % 3] >> 4) * powers[y][pair / 3];
    }
    for (int pair = 0; pair < 9; pair++)
        means[pair / 3][pair % 3] = es_ratio(sums[pair / 3][pair % 3], sums[0][0]);
}

static void place_window(es_subject *subject, es_plane scratch) {
    es_q16 means[3][3];
    moments_of(subject, scratch, means);
    const es_q16 x = subject->x = means[0][1], y = subject->y = means[1][0];
    const es_q16 plainness = subject->plainness, covariance = means[1][1] - es_mul(x, y);
    const es_q16 y_variance = es_max(means[2][0] - es_square(y), 0) + MIN_VARIANCE_Q16;
    const es_q16 slant = subject->slant =
        es_mul(es_mul(SLANT_REMOVED_Q16, plainness), es_ratio(covariance, y_variance));
    const es_q16 upright = means[0][2] - es_square(x) - 2 * es_mul(slant, covariance) +
                           es_mul(slant, es_mul(slant, y_variance));
    const es_q16 x_variance = es_max(upright + MIN_VARIANCE_Q16, MIN_VARIANCE_Q16);
    const es_q16 deviations =
        es_mul(WINDOW_DEVIATIONS_Q16, ES_ONE - es_mul(BUSY_SHRINK_Q16, ES_ONE - plainness));
    const es_q16 shared = es_mul(ASPECT_KEPT_Q16 / 2, es_log((x_variance + y_variance) / 2));
    const es_q16 own = (ES_ONE - ASPECT_KEPT_Q16) / 2;
    subject->half_width = es_mul(deviations, es_exp(shared + es_mul(own, es_log(x_variance))));
    subject->half_height = es_mul(deviations, es_exp(shared + es_mul(own, es_log(y_variance))));
}

static void describe_solidity(es_subject *subject, measures found) {
    const es_q16 size = es_sqrt(es_mul(subject->half_width, subject->half_height));
    const es_q16 thickness = es_ratio(found.mass, (int64_t)found.outline * size * BLURRED >> 16);
    const es_q16 excess = es_ratio(es_min(thickness, ES_ONE), THICKEST_STROKE_Q16) - ES_ONE;
    const es_q16 solid = (ES_ONE + es_tanh(SOLID_GAIN * excess)) / 2;
    const es_q16 angle = CONTRAST_RADIANS * (es_q16)es_isqrt64((uint64_t)found.typical << 4);
    const es_q16 weight = es_mul(SOLIDITY_WEIGHT_Q16, subject->plainness);
    es_q16 *features = subject->appearance + APPEARANCE_FEATURES - 3;
    features[0] = es_mul(weight, ES_ONE - solid);
    features[1] = es_mul(weight, es_mul(solid, es_cos(angle)));
    features[2] = es_mul(weight, es_mul(solid, es_sin(angle)));
    subject->solidity = es_mul(subject->plainness, solid);
}

/* As far as the picture is not plain, take its plane from a copy in even light. */
static void mix_in_evened(es_view view, es_plane planes[3], es_subject *subject) {
    es_even_light(view, planes);
    principal_channel(planes, EVENED_GAIN_Q16 << (ES_PLANE_BITS - 12), planes[0]);
    blur(planes[0]);
    const int16_t *evened = ES_FLAT(int16_t, planes[0]);
    int16_t *plane = ES_FLAT(int16_t, subject->plane);
    for (int at = 0; at < SIDE * SIDE; at++)
        plane[at] =
            (int16_t)(evened[at] +
                      es_round_shift(subject->plainness / 4 * (plane[at] - evened[at]), 14));
}

void es_find_subject(es_view view, es_plane planes[3], es_subject *subject) {
    es_remove_bars(view);
    for (int colour = 0; colour < 3; colour++) { /* each less its backdrop */
        const uint8_t *pixels = ES_FLAT(uint8_t, view[colour]);
        int16_t *offsets = ES_FLAT(int16_t, planes[colour]);
        int32_t backdrop = 0;
        for (int index = 0; index < CORNER_PIXELS; index++) backdrop += pixels[corner_pixel(index)];
        ES_UNROLL(4)
        for (int at = 0; at < SIDE * SIDE; at++)
            offsets[at] = (int16_t)(CORNER_PIXELS * pixels[at] - backdrop);
    }
    principal_channel(planes, es_ratio(1 << ES_PLANE_BITS, CORNER_PIXELS * UINT8_MAX),
                      subject->plane);
    int64_t corners = 0; /* their energy */
    for (int index = 0; index < CORNER_PIXELS; index++)
        corners += es_energy_of(ES_FLAT(int16_t, subject->plane) + corner_pixel(index), 1);
    blur(subject->plane);
    const measures found = measure(subject->plane, planes);
    const int64_t clutter =
        es_ratio(HALF_PLAIN_RATIO_IN_ANY_LIGHT * corners, CORNER_PIXELS * found.typical);
    subject->plainness = es_ratio(ES_ONE, ES_ONE + (clutter * clutter >> 16));
    subject->polarity = es_mul(subject->plainness, es_tanh(POLARITY_GAIN * found.skewness));
    if (subject->plainness < ES_ONE - NEGLIGIBLE) mix_in_evened(view, planes, subject);
    place_window(subject, planes[0]);
    describe_solidity(subject, found);
    es_describe_colours(view, subject);
}
