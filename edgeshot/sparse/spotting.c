/* Spotting actions in an endless stream: a sliding window of codes, and when an event fires. */
#include "edgeshot_internal.h"

enum {
    SCORE_MS = 150,
    WINDOW_MS = 950,
    LEAST_PATCHES = 40,
    HOLD_MS = 450,
    RELEASE_MS = 750,
    WEAK = 180
};

/* The window is the codes of the last few spans, oldest first. Close one, and drop the old. */
static void slide(edgeshot_watch *watch, edgeshot_scale *scale, uint32_t now, int broken) {
    int32_t fresh = scale->kept, old = 0, dropped = 0;
    for (int span = 0; span < watch->spans; span++) fresh -= watch->span_codes[span];
    if (fresh) watch->moved_ms = now;
    watch->span_ms[watch->spans] = now;
    watch->span_codes[watch->spans++] = (uint16_t)fresh;

    const int stale = broken || es_since(now, watch->moved_ms) >= RELEASE_MS;
    while (old < watch->spans && (stale || es_since(now, watch->span_ms[old]) >= WINDOW_MS))
        dropped += watch->span_codes[old++];
    watch->spans = (uint16_t)(watch->spans - old);
    for (int span = 0; span < watch->spans; span++) {
        watch->span_ms[span] = watch->span_ms[span + old];
        watch->span_codes[span] = watch->span_codes[span + old];
        ES_KEEP_ORDER(span);
    }
    scale->kept -= dropped;
    for (int32_t index = 0; index < scale->kept; index++) {
        scale->sample[index] = scale->sample[index + dropped];
        ES_KEEP_ORDER(index);
    }
}

static void decide(edgeshot *es, uint32_t now, int broken) {
    edgeshot_watch *watch = &es->watch;
    const uint16_t label = es_best_label(es);
    if (label != watch->candidate) {
        watch->candidate = label;
        watch->candidate_ms = now;
    }
    if (watch->open != NO_CLASS) {
        int32_t strongest = THRESHOLD;
        for (int rival = 0; rival <= EDGESHOT_CAPACITY; rival++)
            strongest = es_max(strongest, es->similarity[rival]);
        if (256 * es->similarity[watch->open] >= WEAK * strongest) watch->strong_ms = now;
        if (broken ||
            es_max(es_since(now, watch->strong_ms), es_since(now, watch->moved_ms)) >= RELEASE_MS) {
            watch->ended = watch->open;
            watch->open = NO_CLASS;
        }
    }
    if (watch->open == NO_CLASS && label != NO_CLASS &&
        es_since(now, watch->candidate_ms) >= HOLD_MS) {
        watch->open = watch->started = label;
        watch->strong_ms = now;
    }
}

void es_spot(edgeshot *es) {
    edgeshot_scale *scale = &es->scales[0];
    const uint32_t now = es->frame.time_ms;
    const int32_t waited = es_since(now, es->watch.scored_ms);
    if (waited >= 0 && waited < SCORE_MS) return;
    es->watch.scored_ms = now;
    const int broken = waited < 0 || waited > BREAK_MS;
    slide(&es->watch, scale, now, broken);
    if (scale->kept < LEAST_PATCHES) {
        es_fill(es->similarity, 0, sizeof es->similarity);
    } else {
        uint32_t *spare = scale->sample + EDGESHOT_SAMPLE / 2;
        es_copy(spare, scale->sample, (size_t)scale->kept * sizeof *spare);
        es_rate(es, spare, scale->kept);
    }
    decide(es, now, broken);
}
