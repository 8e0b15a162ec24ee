/* Spotting actions in an endless stream: a sliding window of codes, and when an event fires. */
#include "edgeshot_sparse.h"

/* Start with an empty window, and no event. */
void es_begin_spotter(es_spotter *spotter, uint32_t time_ms) {
    spotter->scored_ms = spotter->moved_ms = time_ms;
    spotter->spans = 0;
    spotter->candidate = spotter->open = spotter->started = spotter->ended = NO_CLASS;
}

/* Close a span with the codes that came since the last, and drop the spans that are old. */
static void slide(es_spotter *spotter, es_bag *bag, int32_t window_ms, uint32_t now) {
    int32_t fresh = bag->state.kept, old = 0, dropped = 0;
    for (int span = 0; span < spotter->spans; span++) fresh -= spotter->span_codes[span];
    ES_ASSERT(fresh >= 0 && spotter->spans < SPANS);
    if (fresh) spotter->moved_ms = now;
    spotter->span_ms[spotter->spans] = now;
    spotter->span_codes[spotter->spans++] = (uint16_t)fresh;

    const int all_old = spotter->is_broken || es_since(now, spotter->moved_ms) >= RELEASE_MS;
    while (old < spotter->spans && (all_old || es_since(now, spotter->span_ms[old]) >= window_ms))
        dropped += spotter->span_codes[old++];
    spotter->spans = (uint16_t)(spotter->spans - old);
    for (int span = 0; span < spotter->spans; span++) {
        spotter->span_ms[span] = spotter->span_ms[span + old];
        spotter->span_codes[span] = spotter->span_codes[span + old];
        ES_KEEP_ORDER(span);
    }
    bag->state.kept -= dropped;
    for (int32_t index = 0; index < bag->state.kept; index++) {
        bag->codes[index] = bag->codes[index + dropped];
#if EDGESHOT_PLACES
        bag->places[index] = bag->places[index + dropped];
#endif
        ES_KEEP_ORDER(index);
    }
}

/* Whether a scoring is due. If it is, the window has been slid up to now. */
int es_advance(es_spotter *spotter, es_bag *bag, const es_timing *timing, uint32_t time_ms) {
    const int32_t waited = es_since(time_ms, spotter->scored_ms);
    ES_ASSERT(bag->state.mode == SLIDING);
    if (waited >= 0 && waited < SCORE_MS) return 0;
    spotter->scored_ms = time_ms;
    spotter->is_broken = waited < 0 || waited > BREAK_MS;
    slide(spotter, bag, timing->window_ms, time_ms);
    return 1;
}

/* In milliseconds, of the window's codes. `codes` is their number. */
int32_t es_median_age(const es_spotter *spotter, int32_t codes, uint32_t time_ms) {
    int span = 0;
    for (int32_t so_far = spotter->span_codes[0]; 2 * so_far < codes;)
        so_far += spotter->span_codes[++span];
    return es_since(time_ms, spotter->span_ms[span]);
}

static int is_ripe(const es_spotter *spotter, const es_conduct *conduct, const es_timing *timing,
                   uint32_t now) {
    if (conduct->started_ms) return 0;
    if (conduct->hold_ms) return es_since(now, spotter->candidate_ms) >= conduct->hold_ms;
    if (es_since(now, spotter->moved_ms) >= timing->pause_ms) return 1;
    int first = 0;
    while (spotter->span_codes[first] == 0) first++;
    ES_ASSERT(first < spotter->spans); /* the window has a label, and so it has codes */
    return es_since(now, spotter->candidate_ms) >= timing->hold_ms &&
           es_since(now, spotter->span_ms[first]) >= timing->seen_ms;
}

/* End a mover's open event if it has faded; then start one if a label has held. A frame has at most
 * one start and one end, which the caller clears; another mover's waits for its next scoring. */
void es_decide(const es_learnt *learnt, es_scratch *scratch, int place, const es_timing *timing,
               uint32_t now) {
    es_spotter *spotter = &scratch->spotters[place];
    const uint16_t *similarity = scratch->similarity[place];
    const uint16_t label = es_label_of(learnt, scratch, place);
    int may_start = 1, may_end = 1;
    for (int other = 0; other < EDGESHOT_MOVERS_SEEN; other++) {
        may_start &= scratch->spotters[other].started == NO_CLASS;
        may_end &= scratch->spotters[other].ended == NO_CLASS;
    }
    for (es_conduct *own = scratch->conduct; own < scratch->conduct + learnt->header.classes; own++)
        es_cool(&own->started_ms, own->cooldown_ms, now);
    if (label != spotter->candidate) {
        spotter->candidate = label;
        spotter->candidate_ms = now;
    }

    if (spotter->open != NO_CLASS) {
        ES_ASSERT(spotter->open < learnt->header.classes);
        int32_t strongest =
            es_max(es_threshold_of(scratch, spotter->open), scratch->background_similarity[place]);
        for (int rival = 0; rival < learnt->header.classes; rival++)
            strongest = es_max(strongest, similarity[rival]);
        if (Q8_ONE * similarity[spotter->open] >= WEAK_SHARE * strongest) spotter->strong_ms = now;
        spotter->open_peak = (uint16_t)es_max(spotter->open_peak, similarity[spotter->open]);
        const int32_t faded_ms =
            es_max(es_since(now, spotter->strong_ms), es_since(now, spotter->moved_ms));
        if (may_end && (spotter->is_broken || faded_ms >= RELEASE_MS)) {
            spotter->ended = spotter->open;
            spotter->ended_peak = spotter->open_peak;
            spotter->open = NO_CLASS;
        }
    }

    if (may_start && label != NO_CLASS && spotter->open == NO_CLASS &&
        is_ripe(spotter, &scratch->conduct[label], timing, now)) {
        scratch->conduct[label].started_ms = now | 1;
        spotter->open = spotter->started = label;
        spotter->strong_ms = now;
        spotter->open_peak = similarity[label];
    }
}

#if !EDGESHOT_PLACES
/* All of a frame's spotting, for a single bag whose codes have their zones. */
void es_spot(const es_learnt *learnt, es_scratch *scratch, es_bag *bag, uint32_t time_ms) {
    const es_timing timing = {WINDOW_MS, HOLD_MS, 0, RELEASE_MS};
    if (!es_advance(scratch->spotters, bag, &timing, time_ms)) return;
    const int32_t kept = bag->state.kept;
    ES_ASSERT(kept <= EDGESHOT_SAMPLE / 2);
    if (kept < MIN_WINDOW_PATCHES) {
        es_clear_similarities(scratch, 0);
    } else {
        uint32_t *copy = bag->codes + EDGESHOT_SAMPLE / 2;
        es_copy(copy, bag->codes, (size_t)kept * sizeof *copy);
        const int32_t bins = es_summarise(copy, kept);
        const es_query query = es_plain_query(es_coverage_of(kept, bins));
        es_compare(learnt, scratch, 0, copy, bins, query);
    }
    es_decide(learnt, scratch, 0, &timing, time_ms);
}
#endif
