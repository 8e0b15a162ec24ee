/* Spotting actions in an endless stream: a sliding window of codes, and when an event fires. */
#include "edgeshot_sparse.h"

void es_begin_spotting(es_scratch *scratch) {
    es_spotter *spotter = &scratch->spotter;
    es_fill(spotter, 0, sizeof *spotter);
    spotter->candidate = spotter->open = spotter->started = spotter->ended = NO_CLASS;
}

/* Close a span with the codes that came since the last, and drop the spans that are old. */
static void slide(es_spotter *spotter, es_bag *bag, uint32_t now, int broken) {
    int32_t fresh = bag->state.kept, old = 0, dropped = 0;
    for (int span = 0; span < spotter->spans; span++) fresh -= spotter->span_codes[span];
    ES_ASSERT(fresh >= 0 && spotter->spans < SPANS);
    if (fresh) spotter->moved_ms = now;
    spotter->span_ms[spotter->spans] = now;
    spotter->span_codes[spotter->spans++] = (uint16_t)fresh;

    const int all_old = broken || es_since(now, spotter->moved_ms) >= RELEASE_MS;
    while (old < spotter->spans && (all_old || es_since(now, spotter->span_ms[old]) >= WINDOW_MS))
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
        ES_KEEP_ORDER(index);
    }
}

/* End the open event if it has faded; then start one if a label has held. */
static void decide(const es_learnt *learnt, es_scratch *scratch, uint32_t now, int broken) {
    es_spotter *spotter = &scratch->spotter;
    const uint16_t *similarity = scratch->similarity, label = es_label_of(learnt, scratch);
    if (label != spotter->candidate) {
        spotter->candidate = label;
        spotter->candidate_ms = now;
    }

    if (spotter->open != NO_CLASS) {
        ES_ASSERT(spotter->open < learnt->header.classes);
        int32_t strongest = es_max(THRESHOLD, scratch->background_similarity);
        for (int rival = 0; rival < learnt->header.classes; rival++)
            strongest = es_max(strongest, similarity[rival]);
        if (Q8_ONE * similarity[spotter->open] >= WEAK_SHARE * strongest) spotter->strong_ms = now;
        spotter->open_peak = (uint16_t)es_max(spotter->open_peak, similarity[spotter->open]);
        const int32_t faded_ms =
            es_max(es_since(now, spotter->strong_ms), es_since(now, spotter->moved_ms));
        if (broken || faded_ms >= RELEASE_MS) {
            spotter->ended = spotter->open;
            spotter->ended_peak = spotter->open_peak;
            spotter->open = NO_CLASS;
        }
    }

    const int has_held = label != NO_CLASS && es_since(now, spotter->candidate_ms) >= HOLD_MS;
    if (has_held && spotter->open == NO_CLASS) {
        spotter->open = spotter->started = label;
        spotter->strong_ms = now;
        spotter->open_peak = similarity[label];
    }
}

/* After each frame: score the window if that is due. The caller clears `started` and `ended`. */
void es_spot(const es_learnt *learnt, es_scratch *scratch, es_bag *bag, uint32_t time_ms) {
    es_spotter *spotter = &scratch->spotter;
    const int32_t waited = es_since(time_ms, spotter->scored_ms);
    if (waited >= 0 && waited < SCORE_MS) return;
    spotter->scored_ms = time_ms;
    const int broken = waited < 0 || waited > BREAK_MS;
    slide(spotter, bag, time_ms, broken);

    const int32_t kept = bag->state.kept;
    ES_ASSERT(bag->state.mode == SLIDING && kept <= EDGESHOT_SAMPLE / 2);
    if (kept < MIN_WINDOW_PATCHES) {
        es_clear_similarities(scratch);
    } else {
        uint32_t *copy = bag->codes + EDGESHOT_SAMPLE / 2;
        es_copy(copy, bag->codes, (size_t)kept * sizeof *copy);
        es_compare(learnt, scratch, copy, kept);
    }
    decide(learnt, scratch, time_ms, broken);
}
