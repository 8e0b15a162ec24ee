/* Stretching what lies between black bars over the whole picture. */
#include "edgeshot_pictures.h"

/* Lines are `pitch` bytes apart, and a line's pixels `step`. */
typedef struct {
    int pitch, step;
} direction;

static int lit_in(es_view view, direction way, int line) {
    const uint8_t *red = ES_FLAT(uint8_t, view) + line * way.pitch;
    int lit = 0;
    for (int at = 0; at < SIDE; at++, red += way.step) {
        const es_rgb pixel = {red[0], red[SIDE * SIDE], red[2 * SIDE * SIDE]};
        lit += es_luma_of(pixel) * ES_ONE > BLACK_Q16 * UINT8_MAX;
    }
    return lit;
}

/* The black lines from one end, or 0 unless they end in a straight line. */
static int bar_of(es_view view, direction way, int first, int inward) {
    int black = 0;
    while (black * ES_ONE < MAX_BAR_Q16 * SIDE && !lit_in(view, way, first + inward * black))
        black++;
    if (!black || black * ES_ONE >= MAX_BAR_Q16 * SIDE) return 0;
    return lit_in(view, way, first + inward * (black + 1)) * ES_ONE > MIN_LIT_Q16 * SIDE ? black
                                                                                         : 0;
}

static int bars_of(es_view view, direction way) {
    const int one = bar_of(view, way, 0, 1), other = bar_of(view, way, SIDE - 1, -1);
    return one && other && es_abs(one - other) <= 1 ? es_max(one, other) : 0;
}

static void stretch(es_view view, direction way, int bars) {
    const es_q16 start = bars * ES_ONE + ES_HALF, scale = ES_ONE - 2 * start / SIDE;
    for (int each = 0; bars && each < 3 * SIDE; each++) {
        uint8_t *pixels = ES_FLAT(uint8_t, view[each / SIDE]) + each % SIDE * way.step, old[SIDE];
        for (int line = 0; line < SIDE; line++) old[line] = pixels[line * way.pitch];
        for (int line = 0; line < SIDE; line++) {
            const es_q16 place = es_clamp(start + (2 * line + 1) * scale / 2 - ES_HALF,
                                          (bars + 1) * ES_ONE, (SIDE - 2 - bars) * ES_ONE);
            const uint8_t *pair = old + (place >> 16);
            pixels[line * way.pitch] = (uint8_t)es_mix(pair[0], pair[1], place % ES_ONE);
        }
    }
}

void es_remove_bars(es_view view) {
    const direction rows = {SIDE, 1}, columns = {1, SIDE};
    const int above = bars_of(view, rows), beside = bars_of(view, columns);
    stretch(view, rows, above);
    stretch(view, columns, beside);
}
