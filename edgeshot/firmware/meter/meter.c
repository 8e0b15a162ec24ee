/* A meter: its public calls, and what its blob holds.
 *
 * A chip cannot train the network. It keeps a taught photo's cells for `edgeshot import`, and goes
 * on from that photo's reading. The blob's trailer is those photos.
 */
#include "edgeshot_internal.h"
#include "edgeshot_meter.h"

#ifdef EDGESHOT_RECOGNISE_ONLY
#define HISTORY(es) (&(es)->own_history[0])
#else
#define HISTORY(es) (&(es)->learnt.history) /* so that it is saved, and outlasts a deep sleep */
#endif

/* In a blob of 0.2.0, other things lie between the trusted count and `mid_turn`. */
edgeshot_error es_take_up_model(edgeshot *es) {
#ifndef EDGESHOT_RECOGNISE_ONLY
    es_history *history = HISTORY(es);
    if (!es->learnt.header.has_tracks) {
        const int64_t count = history->trusted.count;
        es_fill(history, 0, offsetof(es_history, mid_turn));
        history->has_rival = 0;
        history->latest = count;
        if (history->has_trusted) es_trust(history, &es->doubts, count);
        es->learnt.header.has_tracks = 1;
    }
#endif
    es_fill(&es->doubts, 0, sizeof es->doubts);
    return EDGESHOT_OK;
}

void es_clear_events(edgeshot *es) { es->is_news = 0; }

void es_start_afresh(edgeshot *es) {
    es->problem = EDGESHOT_DARK;
    es->has_looked = es->is_news = 0;
    es_fill(es->digits, 0, sizeof es->digits);
}

static int64_t count_of(const char *text) {
    int64_t count = 0;
    for (const char *digit = text + (*text == '-'); *digit; digit++)
        count = 10 * count + *digit - '0';
    return *text == '-' ? -count : count;
}

/* Only zeros come before a minus sign, and they go after it in the text. */
static es_q16 spell(edgeshot *es) {
    es_q16 score = ES_ONE;
    for (int place = 0; place < EDGESHOT_DIGITS; place++) {
        const char sign = es->digits[place].best;
        es->text[place] = sign == '-' ? '0' : sign;
        if (sign == '-') es->text[0] = sign;
        score = es_min(score, es->digits[place].score);
    }
    return score;
}

static void pass_time(edgeshot *es, uint32_t time_ms) {
    const int32_t waited = es_since(time_ms, HISTORY(es)->watched_ms);
    const int has_new_clock = !es->has_watched && waited < SHORTEST_SLEEP_MS;
    es_wait(HISTORY(es), &es->doubts,
            has_new_clock ? ASSUMED_SLEEP_MS : (uint32_t)es_max(waited, 0));
    HISTORY(es)->watched_ms = time_ms;
    es->has_watched = 1;
}

void es_take_photo(edgeshot *es, const edgeshot_frame *photo, uint32_t time_ms) {
    const int32_t waited = es_since(time_ms, es->frame.time_ms);
    const int is_watching = es->purpose == ES_WATCHING;
    if (is_watching && es->has_looked && waited >= 0 && waited < INTERVAL_MS) return;
    es_start_afresh(es);
    es->has_looked = 1;
    es->frame.time_ms = time_ms;
    if (is_watching) pass_time(es, time_ms);
    es_cell *cells = NULL;
#ifndef EDGESHOT_RECOGNISE_ONLY
    cells = es->work.reading.photo.cells;
#endif
    es->problem = (uint8_t)es_read_face(photo, &es->work, cells, es->digits);
    if (es->problem) return;
    const es_q16 score = spell(es);
    const int64_t count = count_of(es->text), before = HISTORY(es)->trusted.count;
    if (!is_watching ||
        !es_accepts(HISTORY(es), &es->doubts, count, score, es->digits[EDGESHOT_DIGITS - 1].offset))
        return;
    es->is_news = !es->has_given || count != before;
    es->has_given = 1;
}

edgeshot_problem edgeshot_reading_problem(const edgeshot *es) {
    return es_is_ready(es) ? (edgeshot_problem)es->problem : EDGESHOT_DARK;
}

const char *edgeshot_reading(const edgeshot *es) {
    return edgeshot_reading_problem(es) ? NULL : es->text;
}
const char *edgeshot_announced(const edgeshot *es) {
    return es_is_ready(es) && es->is_news ? es->text : NULL;
}
const edgeshot_digit *edgeshot_digits(const edgeshot *es) { return es->digits; }

#ifndef EDGESHOT_RECOGNISE_ONLY
int es_has_room(const edgeshot *es, uint32_t purpose) {
    return (void)purpose, es->learnt.header.photos < EDGESHOT_CAPACITY;
}

static int is_reading(const char *text) {
    int length = 0;
    while (length <= EDGESHOT_DIGITS &&
           ((text[length] >= '0' && text[length] <= '9') || (!length && *text == '-')))
        length++;
    return length == EDGESHOT_DIGITS && !text[length] && text[length - 1] != '-';
}

edgeshot_error es_keep_example(edgeshot *es, const char *label) {
    if (!is_reading(label)) return EDGESHOT_BAD_ARGUMENT;
    if (es->problem > EDGESHOT_UNSURE) return EDGESHOT_NOTHING_SEEN;
    es_photo *photo = &es->work.reading.photo;
    es_fill(photo->reading, 0, sizeof photo->reading);
    es_copy(photo->reading, label, EDGESHOT_DIGITS);
    es->learnt.header.photos++;
    es_trust(HISTORY(es), &es->doubts, count_of(label));
    es->has_given = 0;
    es->is_unsaved = 1;
    return EDGESHOT_OK;
}

int es_learn_slice(edgeshot *es) { return (void)es, 0; }

edgeshot_error es_erase_last(edgeshot *es) {
    if (!es->learnt.header.photos) return EDGESHOT_BAD_ORDER;
    es->learnt.header.photos--;
    es_trust(HISTORY(es), &es->doubts,
             HISTORY(es)->latest); /* as the reading may have been a slip */
    HISTORY(es)->has_trusted = HISTORY(es)->counts > 0;
    es->is_unsaved = 0;
    return EDGESHOT_OK;
}

uint32_t es_trailer_bytes(const edgeshot *es) {
    return es->learnt.header.photos * (uint32_t)sizeof(es_photo);
}

void es_put_trailer(const edgeshot *es, es_cursor *at) {
    es_put_saved(es, at, 0, es_trailer_bytes(es) - es->is_unsaved * (uint32_t)sizeof(es_photo));
    if (es->is_unsaved) es_put(at, &es->work.reading.photo, sizeof(es_photo));
}

static int is_in_range(int64_t counts) {
    return counts > -2 * (int64_t)EDGESHOT_COUNTS && counts < 2 * (int64_t)EDGESHOT_COUNTS;
}

int es_is_sound(const es_learnt *learnt, uint32_t trailer_bytes) {
    const es_header *header = &learnt->header;
    const es_history *own = &learnt->history;
    const int are_tracks_sound = is_in_range(own->trusted.step) && is_in_range(own->rival.count) &&
                                 is_in_range(own->rival.step) && is_in_range(own->latest);
    return is_in_range(own->trusted.count) && (are_tracks_sound || !header->has_tracks) &&
           !header->classes && header->photos <= EDGESHOT_CAPACITY &&
           trailer_bytes == header->photos * sizeof(es_photo);
}
#endif
