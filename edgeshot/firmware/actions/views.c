/* The two ways of seeing video: through a window on each mover, or as a whole frame. A model has
 * one of them, as in Python's `actions/views.py`. */
#include "edgeshot_actions.h"

static es_sink sink_of(edgeshot *es, int bag) {
    const es_sink sink = {ES_LEARNT(es), &es->scratch, &es->bags[bag]};
    return sink;
}

#if EDGESHOT_SCENES
void es_begin_view(edgeshot *es, int32_t mode) {
    es_begin_following(es->scenes);
    for (int place = 0; place < EDGESHOT_BAGS; place++) es_begin_bag(&es->bags[place], mode);
}

int es_running_scales(const edgeshot *es) { return (void)es, 1; }

void es_end_view_frame(edgeshot *es) {
    es_scene *scene = es->scenes;
    const es_scale scale = es_scale_in(&es->pools, 0);
    const uint32_t now = es->frame.time_ms;
    const int32_t elapsed_ms = es_find_movers(scene, es->scratch.spotters, &scale, now);
    for (int place = 0; elapsed_ms && place < EDGESHOT_BAGS; place++) {
        const es_sink sink = sink_of(es, place);
        if (scene->movers[place].id) es_look_at(&sink, scene, &scale, place, elapsed_ms);
    }
    for (int place = 0; es_mode(es) == SLIDING && place < EDGESHOT_BAGS; place++) {
        const es_sink sink = sink_of(es, place);
        if (scene->movers[place].id) es_spot_mover(&sink, scene, place, now);
    }
}

/* Of the movers with enough patches to count, those that have moved more than this one. */
static int rank_of(const edgeshot *es, int place) {
    const es_mover *movers = es->scenes->movers;
    int rank = 0;
    for (int other = 0; other < EDGESHOT_BAGS; other++) {
        const int64_t lead = movers[other].motion - movers[place].motion;
        rank += es->bags[other].state.kept >= MIN_PATCHES && (lead > 0 || (!lead && other < place));
    }
    return rank;
}

int es_end_view_clip(edgeshot *es, es_summary summaries[EDGESHOT_MOVERS_SEEN]) {
    int count = 0;
    for (int place = 0; place < EDGESHOT_BAGS; place++) {
        es_bag *bag = &es->bags[place];
        const es_mover *mover = &es->scenes->movers[place];
        const int32_t patches = bag->state.kept;
        if (patches < MIN_PATCHES) continue;
        es_summary *summary = &summaries[rank_of(es, place)];
        es_assign_zones(bag, bag->codes);
        const int32_t bins = es_summarise(bag->codes, patches);
        summary->histograms[0] = bag->codes;
        summary->lengths[0] = bins;
        const uint32_t coverage = es_coverage_of(patches, bins);
        summary->coverage = es_as_example(coverage);
        summary->query = es_query_of_mover(ES_LEARNT(es), mover, bag->codes, bins, coverage,
                                           es_has_mostly_travelled(mover));
        count++;
    }
    return count;
}

static uint16_t in_full_scale(int32_t tiles, int32_t of) {
    return (uint16_t)(EDGESHOT_FULL_SIDE * es_min(tiles, of) / es_max(of, 1));
}

edgeshot_mover es_mover_at(const edgeshot *es, int place) {
    const es_mover *mover = &es->scenes->movers[place];
    const int32_t rows = es->pools.states->rows, columns = es->pools.states->columns;
    const edgeshot_mover seen = {
        mover->id, in_full_scale(mover->box.left, columns), in_full_scale(mover->box.top, rows),
        in_full_scale(mover->box.right, columns), in_full_scale(mover->box.bottom, rows)};
    return seen;
}
#else
void es_begin_view(edgeshot *es, int32_t mode) {
    for (int index = 0; index < EDGESHOT_BAGS; index++)
        es_begin_bag(&es->bags[index], index ? SAMPLING : mode);
}

/* Only an example needs the scales after the first. */
int es_running_scales(const edgeshot *es) {
    return es_mode(es) == TRAINING ? EDGESHOT_LIVE_SCALES : 1;
}

void es_end_view_frame(edgeshot *es) {
    for (int index = 0; index < es_running_scales(es); index++) {
        const es_scale scale = es_scale_in(&es->pools, index);
        const es_sink sink = sink_of(es, index);
        es_end_frame(&scale, &es->frame, &sink);
    }
    if (es_mode(es) == SLIDING)
        es_spot(ES_LEARNT(es), &es->scratch, &es->bags[0], es->frame.time_ms);
}

int es_end_view_clip(edgeshot *es, es_summary summaries[EDGESHOT_MOVERS_SEEN]) {
    const int32_t patches = es->bags[0].state.kept;
    if (patches < MIN_PATCHES) return 0;
    for (int index = 0; index < es_running_scales(es); index++) {
        es_bag *bag = &es->bags[index];
        summaries->histograms[index] = bag->codes;
        summaries->lengths[index] = es_summarise(bag->codes, bag->state.kept);
    }
    summaries->coverage = es_coverage_of(patches, summaries->lengths[0]);
    summaries->query = es_plain_query(summaries->coverage);
    return 1;
}

edgeshot_mover es_mover_at(const edgeshot *es, int place) {
    const edgeshot_mover whole = {1, 0, 0, EDGESHOT_FULL_SIDE, EDGESHOT_FULL_SIDE};
    return (void)es, (void)place, whole;
}
#endif
