/* A photo -> its row's cells -> their digits. */
#include "edgeshot_meter.h"

static void classify(const edgeshot_frame *photo, const es_row *row, int place,
                     es_classifying *work, es_outcomes outcomes) {
    es_cut_cell(photo, row, place, work->cell);
    es_describe_cell(work);
    es_classify_features(work, outcomes);
}

/* Judge a place from the first `count` views. The cell itself then stays in `work`. */
static void classify_views(const edgeshot_frame *photo, const es_row *row, int place, int count,
                           es_classifying *work, es_outcomes outcomes) {
    es_combining views;
    es_fill(&views, 0, sizeof views);
    for (int view = count - 1; view >= 0; view--) {
        const es_row shifted = es_shifted(row, edgeshot_views[view][0], 0);
        const es_row seen = es_scaled(&shifted, edgeshot_views[view][1], edgeshot_views[view][2]);
        classify(photo, &seen, place, work, outcomes);
        es_add_view(&views, outcomes);
    }
    es_combine(&views, outcomes);
}

#if EDGESHOT_LANDMARKS
static edgeshot_problem find_row(const edgeshot_frame *photo, es_work *work, es_row *row) {
    es_move move;
    const edgeshot_problem problem = es_find_move(photo, &work->aligning, &move);
    if (!problem) *row = es_moved(&edgeshot_row, move);
    return problem;
}
#else
enum { TRIED_PLACES = EDGESHOT_DIGITS < MOST_TRIED_PLACES ? EDGESHOT_DIGITS : MOST_TRIED_PLACES };

/* Shift the row along one axis to where some of its digits are clearest. Python tries both axes at
 * once, with every digit. */
static es_row centred(const edgeshot_frame *photo, const es_row *row, int is_downward,
                      es_reading *work) {
    es_q16 odds[SHIFT_COUNT], *outcomes = work->places[0].outcomes, best = INT32_MIN;
    for (int index = 0; index < SHIFT_COUNT; index++) {
        const es_q16 shift = (index - SHIFT_COUNT / 2) * SHIFT_STEP_Q16;
        const es_row tried = es_shifted(row, is_downward ? 0 : shift, is_downward ? shift : 0);
        odds[index] = 0;
        for (int each = 0; each < TRIED_PLACES; each++) {
            classify(photo, &tried, (2 * each + 1) * EDGESHOT_DIGITS / (2 * TRIED_PLACES),
                     &work->classifying, outcomes);
            odds[index] += es_clarity(outcomes) * EDGESHOT_DIGITS / TRIED_PLACES;
        }
        best = es_max(best, odds[index]);
    }
    int32_t total = 0, moment = 0;
    for (int index = 0; index < SHIFT_COUNT; index++) {
        total += odds[index] = es_exp(odds[index] - best);
        moment += es_mul(odds[index], (index - SHIFT_COUNT / 2) * SHIFT_STEP_Q16);
    }
    return es_shifted(row, is_downward ? 0 : es_ratio(moment, total),
                      is_downward ? es_ratio(moment, total) : 0);
}

/* On a plain face, a new digit beside the row means that the camera has moved. */
static edgeshot_problem find_row(const edgeshot_frame *photo, es_work *whole, es_row *row) {
    es_reading *work = &whole->reading;
    const es_row level = centred(photo, &edgeshot_row, 1, work);
    *row = centred(photo, &level, 0, work);
    for (int side = 0; side < 2; side++) {
        if (EDGESHOT_DIGITS_BESIDE >> side & 1) continue;
        classify_views(photo, row, side ? EDGESHOT_DIGITS : -1, VIEWS_BESIDE, &work->classifying,
                       work->places[0].outcomes);
        if (es_clarity(work->places[0].outcomes) > es_log(DIGIT_BESIDE_Q16)) return EDGESHOT_MOVED;
    }
    return EDGESHOT_READ;
}
#endif

static int is_in_photo(const edgeshot_frame *photo, es_point point) {
    return point.x >= 0 && point.x <= ES_ONE && point.y >= 0 &&
           point.y <= es_ratio(photo->height, photo->width);
}

edgeshot_problem es_read_face(const edgeshot_frame *photo, es_work *work, es_cell *cells,
                              es_digit digits[EDGESHOT_DIGITS]) {
    const es_q16 height =
        es_ratio((int64_t)photo->height * EDGESHOT_REFERENCE_COLUMNS, photo->width);
    if (es_abs(height - EDGESHOT_REFERENCE_ROWS * ES_ONE) >
        MAX_ASPECT_CHANGE_Q16 * EDGESHOT_REFERENCE_ROWS + ES_ONE)
        return EDGESHOT_RESHAPED;
    es_row row;
    const edgeshot_problem problem = find_row(photo, work, &row);
    if (problem) return problem;
    if (!is_in_photo(photo, row.first) ||
        !is_in_photo(photo, es_centre_at(&row, EDGESHOT_DIGITS - 1)))
        return EDGESHOT_MOVED;

    es_place *places = work->reading.places;
    es_classifying *classifying = &work->reading.classifying;
    int glared = 0, unsure = 0;
    for (int place = 0; place < EDGESHOT_DIGITS; place++) {
        classify_views(photo, &row, place, VIEW_COUNT, classifying, places[place].outcomes);
        es_measure_cell(classifying->cell, &places[place]);
        glared += places[place].has_glare != 0;
        if (cells) es_copy(cells[place], classifying->cell, sizeof classifying->cell);
    }
    es_read_digits(places, digits);
    for (int place = 0; place < EDGESHOT_DIGITS; place++) {
        if (places[place].has_glare && !EDGESHOT_IS_WHITE && glared < EDGESHOT_DIGITS)
            digits[place].is_sure = 0, digits[place].score = 0, digits[place].offset = 0;
        unsure += !digits[place].is_sure;
    }
    return unsure ? EDGESHOT_UNSURE : EDGESHOT_READ;
}
