/* The colour features of a subject's window. */
#include "edgeshot_pictures.h"

enum { HALF_SIDE = SIDE / 2, WEIGHT_BITS = 14, BRIGHTNESS = HUES /* its place after the hues */ };

/* Weights that sum to one, and fall off around the window's centre. */
static void weights_around(es_q16 centre, es_q16 half_size, int32_t weights[HALF_SIDE]) {
    int32_t total = 0;
    for (int index = 0; index < HALF_SIDE; index++) {
        const es_q16 distance = es_ratio(es_centre_of(index, HALF_SIDE) - centre, half_size);
        total += weights[index] =
            es_exp(-FALLOFF * es_square(es_min(es_abs(distance), 4 * ES_ONE)));
    }
    for (int index = 0; index < HALF_SIDE; index++)
        weights[index] = es_round_shift(es_ratio(weights[index], total), 16 - WEIGHT_BITS);
}

/* Write each hue of a pixel of the halved picture, and its brightness. Returns its chroma. */
static ES_INLINE es_q16 tones_at(es_view view, int y, int x, es_q16 tones[HUES + 1]) {
    const es_rgb pixel = {view[0][2 * y][2 * x], view[1][2 * y][2 * x], view[2][2 * y][2 * x]};
    es_q16 largest = 0;
    ES_UNROLL(6)
    for (int hue = 0; hue < HUES; hue++) {
        const int16_t *filter = edgeshot_hue_filters[hue];
        es_q16 chroma = filter[0] * pixel.red + filter[1] * pixel.green + filter[2] * pixel.blue;
        chroma += chroma >> 8; /* from 255ths to 256ths */
        largest = es_max(largest, chroma);
        tones[hue] = es_max(chroma - MIN_CHROMA_Q16, 0);
    }
    tones[BRIGHTNESS] = es_luma_of(pixel) * (ES_ONE / UINT8_MAX);
    return largest;
}

void es_describe_colours(es_view view, es_subject *subject) {
    int32_t across[HALF_SIDE], down[HALF_SIDE];
    weights_around(subject->x, subject->half_width, across);
    weights_around(subject->y, subject->half_height, down);
    es_q16 inside[HUES + 1] = {0}, backdrop[HUES] = {0}, tones[HUES + 1], most_chroma = 0;
    for (int y = 0; y < HALF_SIDE; y++) {
        int32_t sums[HUES + 1] = {0};
        for (int x = 0; x < HALF_SIDE; x++) {
            most_chroma = es_max(most_chroma, tones_at(view, y, x, tones));
            ES_UNROLL(7)
            for (int tone = 0; tone <= HUES; tone++) sums[tone] += across[x] * tones[tone];
        }
        for (int tone = 0; tone <= HUES; tone++)
            inside[tone] += down[y] * (sums[tone] >> WEIGHT_BITS);
    }
    for (int corner = 0; corner < 4; corner++) {
        tones_at(view, corner / 2 * (HALF_SIDE - 1), corner % 2 * (HALF_SIDE - 1), tones);
        for (int hue = 0; hue < HUES; hue++) backdrop[hue] += tones[hue] / 4;
    }

    int64_t excess[HUES + 1];
    for (int tone = 0; tone <= HUES; tone++) inside[tone] >>= WEIGHT_BITS;
    for (int hue = 0; hue < HUES; hue++) excess[hue] = es_max(inside[hue] - backdrop[hue], 0);
    excess[HUES] = HALF_CHROMA_Q16;
    es_q16 own[HUES + 1], *features = subject->appearance;
    es_unit_length(excess, HUES + 1, own);
    const es_q16 weight =
        es_mul(WEIGHT_WITH_NEUTRAL_Q16 + es_mul(SOLID_BONUS_Q16, subject->solidity),
               es_ramp(most_chroma, GREY_CHROMA_Q16, GREY_WIDTH_Q16));
    for (int hue = 0; hue < HUES; hue++)
        *features++ = es_mul(weight, own[hue]) + es_mul(TONE_WEIGHT_Q16, inside[hue]);
    *features++ = es_mul(TONE_WEIGHT_Q16, inside[BRIGHTNESS]);
    *features++ = es_mul(TONE_WEIGHT_Q16, ES_ONE - inside[BRIGHTNESS]);
    *features = es_mul(weight, own[HUES]);
}
