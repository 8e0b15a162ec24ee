/* A model of pictures: its answers, and its events as `images/watcher.py` gives them. */
#include "edgeshot_watching.h"

enum { ONE = 1 << 16 };

void es_clear_events(edgeshot *es) { es->watch.started = es->watch.ended = EDGESHOT_NONE; }

void es_start_afresh(edgeshot *es) {
    es_fill(&es->watch, 0, sizeof es->watch);
    es_fill(es->scores, 0, sizeof es->scores);
    es->watch.state = es->watch.candidate = EDGESHOT_NONE;
    es->has_frame = 0;
#if defined(EDGESHOT_THINGS) && !defined(EDGESHOT_RECOGNISE_ONLY)
    es->pointed.width = 0;
#endif
    es_clear_events(es);
}

int es_comes_too_soon(const edgeshot *es) {
    const int32_t waited = es_since(es->frame.time_ms, es->watch.looked_ms);
    return es->purpose == ES_WATCHING && es->watch.has_looked && waited >= 0 &&
           waited < INTERVAL_MS;
}

int32_t es_needed_for(const edgeshot *es, int index, int32_t threshold) {
    const int32_t gap = (ONE - threshold) * es_rule_of(es, index)->leniency / USUAL_LENIENCY;
    return EDGESHOT_IS_CLOSEST ? 0 : ONE - gap;
}

static int best_class(const edgeshot *es, int except) {
    int best = EDGESHOT_NONE;
    for (int index = 0; index < edgeshot_class_count(es); index++) {
        if (index != except && (best < 0 || es->scores[index] > es->scores[best])) best = index;
    }
    return best;
}

/* `Prediction.by_thresholds`. */
static int label_of(const edgeshot *es) {
    const int best = best_class(es, EDGESHOT_NONE);
    if (best == EDGESHOT_NONE || EDGESHOT_IS_CLOSEST) return best;
    const int64_t margin =
        es_usual_margin(es) * USUAL_LENIENCY / es_rule_of(es, EDGESHOT_NONE)->leniency;
    const int32_t next = edgeshot_score(es, best_class(es, best));
    const int32_t clear = next + (int32_t)((margin * (ONE - next) + ONE / 2) >> 16);
    return es->scores[best] >= es_max(es->needed[best], clear) ? best : EDGESHOT_NONE;
}

/* Take note of a frame, and return whether the state still stands. */
static int is_confirmed(edgeshot *es, int label) {
    es_watch *watch = &es->watch;
    const uint32_t now = watch->now_ms;
    if (label == watch->state) {
        watch->labelled_ms = watch->confirmed_ms = now;
    } else if (best_class(es, EDGESHOT_NONE) == watch->state &&
               now - watch->labelled_ms < GRACE_MS &&
               es->scores[watch->state] + NEAR_MISS_Q16 >= es->needed[watch->state]) {
        watch->confirmed_ms = now;
    }
    return now - watch->confirmed_ms < RELEASE_MS;
}

edgeshot_error es_watch_frame(edgeshot *es) {
    es_watch *watch = &es->watch;
    if (watch->has_looked)
        watch->now_ms += (uint32_t)es_max(es_since(es->frame.time_ms, watch->looked_ms), 0);
    const uint32_t now = watch->now_ms;
    watch->looked_ms = es->frame.time_ms;
    watch->has_looked = 1;
    for (int index = 0; index < edgeshot_class_count(es); index++)
        es_cool(&watch->started_ms[index], es_rule_of(es, index)->cooldown_ms, now);
    const edgeshot_error error = edgeshot_class_count(es) ? es_score_frame(es) : EDGESHOT_OK;
    if (error) return error;
    const int label = label_of(es);
    if (label != watch->candidate) watch->candidate = label, watch->candidate_ms = now;

    const uint32_t hold_ms = es_rule_of(es, label)->hold_ms;
    const int is_established = label != EDGESHOT_NONE && label != watch->state &&
                               now - watch->candidate_ms >= (hold_ms ? hold_ms : HOLD_MS) &&
                               !watch->started_ms[label];
    if (watch->state != EDGESHOT_NONE && (is_established || !is_confirmed(es, label))) {
        watch->ended = watch->state;
        watch->state = EDGESHOT_NONE;
    }
    if (is_established) {
        watch->state = watch->started = label;
        watch->labelled_ms = watch->confirmed_ms = now;
        watch->started_ms[label] = now | 1;
    }
    return EDGESHOT_OK;
}

int edgeshot_ended(const edgeshot *es) {
    return es_is_ready(es) ? (int)es->watch.ended : EDGESHOT_NONE;
}
int edgeshot_started(const edgeshot *es) {
    return es_is_ready(es) ? (int)es->watch.started : EDGESHOT_NONE;
}

edgeshot_error edgeshot_end_clip(edgeshot *es, int *label) {
    *label = EDGESHOT_NONE;
    if (!es_is_ready(es) || es->purpose != ES_CLIP) return EDGESHOT_BAD_ORDER;
    const edgeshot_error error = es_score_frame(es);
    if (!error) *label = label_of(es);
    es->purpose = ES_WATCHING; /* which keeps the scores */
    es->frame.rows_left = 0;
    return error;
}

uint16_t edgeshot_score(const edgeshot *es, int index) {
    return es_is_class(es, index) ? es->scores[index] : 0;
}

edgeshot_error edgeshot_look_at_region(edgeshot *es, int index) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    if (!edgeshot_region_name(index)) return EDGESHOT_BAD_ARGUMENT;
    es->region = (uint32_t)index;
    edgeshot_begin_watching(es);
    return EDGESHOT_OK;
}

const char *edgeshot_region_name(int index) {
    return index >= 0 && index < EDGESHOT_CROPS ? edgeshot_regions[index].name : NULL;
}
