/* Reading the subject's window between its pixels, and the random grids that augment it. */
#include "edgeshot_pictures.h"

enum { KNOT_BITS = 12, FRACTION_BITS = 8 /* of a place between two pixels */ };

void es_no_warp(es_warp *warp) {
    es_fill(warp, 0, sizeof *warp);
    warp->by_x[0] = warp->by_y[1] = ES_ONE;
}

#ifndef EDGESHOT_RECOGNISE_ONLY
/* Uniform, up to `limit` either way. */
static es_q16 draw(es_q16 limit, uint32_t *random) {
    *random = es_next_random(*random);
    return es_mul(limit, (es_q16)(*random >> 15) - ES_ONE);
}

void es_random_warp(es_warp *warp, const es_subject *subject, uint32_t *random) {
    const es_q16 angle = draw(ROTATION_Q16, random), sheared = angle + draw(SHEAR_Q16, random);
    const es_q16 width = ES_ONE + draw(ZOOM_Q16, random), height = ES_ONE + draw(ZOOM_Q16, random);
    const es_q16 by_x[2] = {es_mul(width, es_cos(angle)), es_mul(width, es_sin(angle))};
    const es_q16 by_y[2] = {-es_mul(height, es_sin(sheared)), es_mul(height, es_cos(sheared))};
    const es_q16 kept = ES_ONE - es_mul(RIGIDITY_Q16, subject->solidity);
    const es_q16 jitter = es_mul(JITTER_Q16, ES_ONE - subject->plainness);
    const es_q16 zoom = ES_ONE + draw(jitter, random), share = es_mul(kept, zoom);
    es_no_warp(warp);
    for (int axis = 0; axis < 2; axis++) {
        warp->by_x[axis] = es_mul(zoom, es_mix(warp->by_x[axis], by_x[axis], kept));
        warp->by_y[axis] = es_mul(zoom, es_mix(warp->by_y[axis], by_y[axis], kept));
        warp->offset[axis] = draw(es_mul(share, SPAN * SHIFT_Q16), random);
        warp->offset[axis] += draw(es_mul(jitter, JITTER_SHIFT_Q16), random);
        for (int knot = 0; knot < KNOTS * KNOTS; knot++)
            warp->moves[axis][knot / KNOTS][knot % KNOTS] =
                draw(es_mul(share, SPAN * ELASTIC_Q16), random);
    }
}
#endif

/* Turn a step in the window into one in the plane's pixels. */
static void aim(es_q16 *x, es_q16 *y, const es_subject *subject) {
    const es_q16 down = es_mul(*y, subject->half_height);
    *x = (es_mul(*x, subject->half_width) + es_mul(subject->slant, down)) * ((SIDE - 2) / 2);
    *y = down * ((SIDE - 2) / 2);
}

void es_aim_warp(es_warp *warp, const es_subject *subject) {
    aim(&warp->by_x[0], &warp->by_x[1], subject);
    aim(&warp->by_y[0], &warp->by_y[1], subject);
    aim(&warp->offset[0], &warp->offset[1], subject);
    for (int row = 0; row < KNOTS; row++) {
        for (int knot = 0; knot < KNOTS; knot++)
            aim(&warp->moves[0][row][knot], &warp->moves[1][row][knot], subject);
    }
    warp->offset[0] += subject->x * ((SIDE - 2) / 2) + (SIDE - 1) * ES_HALF;
    warp->offset[1] += subject->y * ((SIDE - 2) / 2) + (SIDE - 1) * ES_HALF;
}

void es_sample_row(const es_subject *subject, const es_warp *aimed, int y, int16_t *row) {
    es_q16 start[2];
    int32_t moves[2][KNOTS] = {{0}}; /* Q10 */
    for (int axis = 0; axis < 2; axis++) {
        start[axis] = aimed->offset[axis] + es_mul(aimed->by_y[axis], edgeshot_sample_points[y]);
        for (int knot = 0; knot < KNOTS; knot++) {
            for (int above = 0; above < KNOTS; above++)
                moves[axis][knot] +=
                    edgeshot_knot_weights[y][above] * (aimed->moves[axis][above][knot] >> 6);
            moves[axis][knot] >>= KNOT_BITS;
        }
    }
    for (int x = 0; x < WINDOW_SIDE + 2; x++) {
        int32_t place[2];
        ES_UNROLL(2)
        for (int axis = 0; axis < 2; axis++) {
            int32_t moved = 0;
            ES_UNROLL(4)
            for (int knot = 0; knot < KNOTS; knot++)
                moved += edgeshot_knot_weights[x][knot] * moves[axis][knot];
            const es_q16 exact =
                start[axis] + es_mul(aimed->by_x[axis], edgeshot_sample_points[x]) + (moved >> 6);
            place[axis] = es_clamp(es_round_shift(exact, 16 - FRACTION_BITS), 0,
                                   ((SIDE - 1) << FRACTION_BITS) - 1);
        }
        const int32_t one = 1 << FRACTION_BITS, right = place[0] & (one - 1),
                      down = place[1] & (one - 1);
        const int16_t *upper =
            &subject->plane[place[1] >> FRACTION_BITS][place[0] >> FRACTION_BITS];
        const int16_t *lower =
            &subject->plane[(place[1] >> FRACTION_BITS) + 1][place[0] >> FRACTION_BITS];
        const int32_t top = one * upper[0] + right * (upper[1] - upper[0]);
        const int32_t bottom = one * lower[0] + right * (lower[1] - lower[0]);
        row[x] = (int16_t)es_round_shift((one - down) * top + down * bottom, 2 * FRACTION_BITS);
    }
}
