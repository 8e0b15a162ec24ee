/* From each cell's probabilities to a reading that is right, or to none. */
#include "edgeshot_meter.h"

enum {
    POSITION_COUNT = BLANK,
    INSIDE_PIXELS = (HEIGHT - 2 * INSIDE_TOP) * (WIDTH - 2 * INSIDE_LEFT)
};

/* The probability of the positions that are less than `reach` digits from one. */
static es_q16 near(const es_outcomes outcomes, int position, es_q16 reach) {
    const int steps = reach * STEPS / ES_ONE;
    es_q16 sum = 0;
    for (int each = position - steps; each <= position + steps; each++)
        sum += outcomes[(each + POSITION_COUNT) % POSITION_COUNT];
    return sum;
}

void es_add_view(es_combining *views, const es_outcomes outcomes) {
    es_q16 decided = es_max(outcomes[BLANK], outcomes[MINUS]);
    for (int position = 0; position < POSITION_COUNT; position++)
        decided = es_max(decided, near(outcomes, position, PLAY_Q16));
    int32_t weight = 1 << 28;
    for (int power = 0; power < VIEW_SHARPNESS; power++) weight = es_mul(weight, decided);
    views->weight += ++weight;
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        views->sums[outcome] += (int64_t)weight * outcomes[outcome];
}

void es_combine(const es_combining *views, es_outcomes outcomes) {
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        outcomes[outcome] = (es_q16)(views->sums[outcome] / views->weight);
}

es_q16 es_clarity(const es_outcomes outcomes) {
    es_q16 whole = 0;
    for (int digit = 0; digit < 10; digit++)
        whole = es_max(whole, near(outcomes, digit * STEPS, WHOLE_OFFSET_Q16));
    return es_log(CLARITY_FLOOR_Q16 + whole);
}

static int level_at(const uint16_t tally[256], int rank) {
    int level = 0;
    for (int passed = tally[0]; passed <= rank; passed += tally[level]) level++;
    return level;
}

static int is_inside(int y, int x) {
    return y >= INSIDE_TOP && y < HEIGHT - INSIDE_TOP && x >= INSIDE_LEFT &&
           x < WIDTH - INSIDE_LEFT;
}

void es_measure_cell(es_cell cell, es_place *place) {
    uint16_t all[256] = {0}, inside[256] = {0};
    uint8_t tall[WIDTH] = {0}; /* the rows up to here that end a white run of GLARE_SIDE */
    place->has_glare = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0, wide = 0; x < WIDTH; x++) {
            all[cell[y][x]]++;
            if (is_inside(y, x)) inside[cell[y][x]]++;
            wide = cell[y][x] >= WHITE ? wide + 1 : 0;
            tall[x] = (uint8_t)(wide >= GLARE_SIDE ? tall[x] + 1 : 0);
            if (tall[x] >= GLARE_SIDE && is_inside(y - GLARE_SIDE / 2, x - GLARE_SIDE / 2))
                place->has_glare = 1;
        }
    }
    const int tail = INSIDE_PIXELS * TAIL_PERCENT / 100;
    place->contrast = level_at(inside, INSIDE_PIXELS - 1 - tail) - level_at(inside, tail);
    place->level = 16 * edgeshot_logarithms[level_at(all, HEIGHT * WIDTH / 2)];
}

static int likeliest(const es_outcomes outcomes) {
    int best = 0;
    for (int outcome = 1; outcome < OUTCOMES; outcome++)
        best = outcomes[outcome] > outcomes[best] ? outcome : best;
    return best;
}

static es_digit digit_of(char best, es_q16 score, es_q16 offset) {
    const es_digit digit = {.offset = offset,
                            .score = (uint16_t)es_clamp(score, 0, UINT16_MAX),
                            .best = best,
                            .is_sure = score >= MIN_CONFIDENCE_Q16};
    return digit;
}

/* Read the blanks before a display's first digit as zeros, and return how many there are. */
static int read_blanks(const es_place *places, es_digit *digits) {
    const es_place *boldest = places;
    for (int place = 1; place < EDGESHOT_DIGITS; place++) {
        if (places[place].contrast > boldest->contrast) boldest = &places[place];
    }
    int count = 0;
    for (; count < EDGESHOT_DIGITS - 1; count++) {
        const es_place *own = &places[count];
        const es_q16 faintness = ES_ONE - es_ramp(es_ratio(own->contrast, boldest->contrast),
                                                  MAX_BLANK_CONTRAST_Q16, BLANK_WIDTH_Q16);
        const int is_display = es_abs(own->level - boldest->level) < BLANK_TOLERANCE_Q16,
                  outcome = likeliest(own->outcomes);
        const int could_be_unlit = outcome == JUNK || es_abs(outcome - 8 * STEPS) <= STEPS / 2;
        if (outcome != BLANK && !(could_be_unlit && is_display && faintness)) break;
        digits[count] = digit_of('0', is_display ? faintness : 0, 0);
    }
    return count;
}

/* The probability that a drum is between two offsets past a digit. `moment` gets the sum of those
 * offsets, each times its probability. */
static es_q16 between(const es_outcomes outcomes, int digit, es_q16 lowest, es_q16 highest,
                      es_q16 *moment) {
    es_q16 sum = *moment = 0;
    for (int step = -2 * STEPS; step <= 2 * STEPS; step++) {
        const es_q16 share = es_clamp(step * ES_ONE - lowest * STEPS + ES_HALF, 0, ES_ONE) -
                             es_clamp(step * ES_ONE - highest * STEPS + ES_HALF, 0, ES_ONE);
        const es_q16 part =
            es_mul(share, outcomes[(digit * STEPS + step + POSITION_COUNT) % POSITION_COUNT]);
        sum += part;
        *moment += part * step;
    }
    *moment /= STEPS;
    return sum;
}

static es_digit read_drum(const es_outcomes outcomes, es_q16 lowest, es_q16 highest) {
    const es_q16 middle = (lowest + highest) / 2;
    es_q16 most = -1, offset = 0, moment;
    int best = 0;
    for (int digit = 0; digit < 10; digit++) {
        const es_q16 nearest =
            between(outcomes, digit, middle - ES_HALF, middle + ES_HALF, &moment);
        if (nearest > most) most = nearest, best = digit, offset = es_ratio(moment, nearest);
    }
    return digit_of((char)('0' + best), between(outcomes, best, lowest, highest, &moment), offset);
}

void es_read_digits(const es_place *places, es_digit digits[EDGESHOT_DIGITS]) {
    int leading = read_blanks(places, digits);
    if (leading < EDGESHOT_DIGITS - 1 && likeliest(places[leading].outcomes) == MINUS) {
        digits[leading] = digit_of('-', places[leading].outcomes[MINUS], 0);
        leading++;
    }
    es_q16 lowest = LOWEST_LAST_OFFSET_Q16, highest = HIGHEST_LAST_OFFSET_Q16;
    for (int place = EDGESHOT_DIGITS - 1; place >= leading; place--) {
        const es_digit digit = digits[place] = read_drum(places[place].outcomes, lowest, highest);
        /* A drum turns to its next digit while its right neighbour turns from 9 to 0. */
        const es_q16 carried = digit.best == '9' ? es_clamp(digit.offset, 0, ES_ONE) : 0;
        lowest = carried - PLAY_Q16;
        highest =
            es_max(carried + PLAY_Q16, digit.best - '0' >= EARLY_NEIGHBOUR ? EARLY_OFFSET_Q16 : 0);
    }
}
