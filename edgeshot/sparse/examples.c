/* The enrolled examples: keeping their histograms, and scoring a clip against them. */
#include "edgeshot_sparse.h"

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

/* Coverage, Q8: the share of a clip's patches that fell in a bin that was already in use. */
uint32_t es_coverage_of(int32_t patches, int32_t bins) {
    ES_ASSERT(bins > 0 && bins <= patches);
    return (uint32_t)es_max(Q8_ONE * (patches - bins) / patches, MIN_COVERAGE);
}

static es_shared intersect_with(const es_learnt *learnt, int example, int scale,
                                const uint32_t *histogram, int32_t length) {
    ES_ASSERT(learnt->lengths[example][scale] <= EDGESHOT_BINS);
    return es_intersect(learnt->histograms[example][scale], learnt->lengths[example][scale],
                        histogram, length);
}

void es_clear_similarities(es_scratch *scratch, int place) {
    es_fill(scratch->similarity[place], 0, sizeof scratch->similarity[place]);
    scratch->background_similarity[place] = 0;
}

static uint32_t second_largest(const uint16_t *similarities, int count) {
    uint32_t largest = 0, second = 0;
    for (int index = 0; index < count; index++) {
        second = larger(second, similarities[index] < largest ? similarities[index] : largest);
        largest = larger(largest, similarities[index]);
    }
    return second;
}

/* A class's similarity is that of its best example, at that example's best scale. */
void es_compare(const es_learnt *learnt, es_scratch *scratch, int place, const uint32_t *histogram,
                int32_t length, es_query query) {
    es_clear_similarities(scratch, place);
    for (int example = 0; example < learnt->header.examples; example++) {
        const uint16_t class_id = learnt->class_ids[example];
        const int is_background = class_id == NO_CLASS;
        ES_ASSERT(is_background || class_id < learnt->header.classes);
        ES_ASSERT(learnt->self_similarity[example] >= MIN_SELF_SIMILARITY);
        uint32_t weight =
            is_background ? Q8_ONE : es_mirror_weight(&learnt->classes[class_id], query.twin_lead);
        if (weight > query.mirror_limit) weight = query.mirror_limit;
        uint32_t shared = 0;
        for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
            const es_shared both = intersect_with(learnt, example, scale, histogram, length);
            shared = larger(shared, larger(both.direct, both.mirrored * weight / Q8_ONE));
        }
        if (is_background) shared = shared * query.background_weight / Q8_ONE;
        const uint32_t repeatability =
            es_isqrt(learnt->self_similarity[example]) * query.repeatability;
        uint16_t *best = is_background ? &scratch->background_similarity[place]
                                       : &scratch->similarity[place][class_id];
        *best = (uint16_t)larger(*best, shared * TYPICAL_SIMILARITY / repeatability);
    }
    const uint32_t runner_up = second_largest(scratch->similarity[place], learnt->header.classes);
    scratch->background_similarity[place] = (uint16_t)larger(
        scratch->background_similarity[place], runner_up * query.runner_up_weight / Q8_ONE);
}

/* The closest class, or NO_CLASS if the threshold or the background beats it. */
uint16_t es_label_of(const es_learnt *learnt, const es_scratch *scratch, int place) {
    uint32_t to_beat = scratch->background_similarity[place];
    uint16_t best = NO_CLASS;
    for (uint16_t class_id = 0; class_id < learnt->header.classes; class_id++) {
        if (scratch->similarity[place][class_id] > to_beat) {
            best = class_id;
            to_beat = scratch->similarity[place][class_id];
        }
    }
    return best != NO_CLASS && (int32_t)to_beat >= es_threshold_of(scratch, best) ? best : NO_CLASS;
}

/* That of the mover which is most like a class. One that has a label comes before all others. */
int es_best_place(const es_learnt *learnt, const es_scratch *scratch) {
    int best = 0;
    uint32_t best_rank = 0;
    for (int place = 0; place < EDGESHOT_MOVERS_SEEN; place++) {
        uint32_t rank = 0;
        for (int class_id = 0; class_id < learnt->header.classes; class_id++)
            rank = larger(rank, scratch->similarity[place][class_id]);
        if (es_label_of(learnt, scratch, place) != NO_CLASS) rank += TOTAL_MASS;
        if (rank > best_rank) best = place, best_rank = rank;
    }
    return best;
}

/* A similarity squeezed into 0 to TOTAL_MASS. */
uint16_t es_score_of(uint16_t similarity) {
    const uint64_t squared = (uint32_t)similarity * similarity;
    return (uint16_t)(TOTAL_MASS * squared / (squared + TYPICAL_SIMILARITY * TYPICAL_SIMILARITY));
}

#ifndef EDGESHOT_RECOGNISE_ONLY
/* Q16: the mean intersection of an example's first scale with its others, or an estimate. */
static uint32_t self_similarity_of(const es_learnt *learnt, int example, uint32_t coverage) {
    const uint32_t *first = learnt->histograms[example][0];
    uint32_t total = 0, others = 0;
    for (int scale = 1; scale < EDGESHOT_SCALES; scale++, others++)
        total += intersect_with(learnt, example, scale, first, learnt->lengths[example][0]).direct;
    if (others) return larger(total / others, MIN_SELF_SIMILARITY);
    return (SELF_SIMILARITY_BASE + SELF_SIMILARITY_SLOPE * coverage / Q8_ONE) << Q8_BITS;
}

void es_add_example(es_learnt *learnt, const es_summary *clip, uint16_t class_id) {
    es_header *header = &learnt->header;
    ES_ASSERT(header->examples < EDGESHOT_CAPACITY);
    ES_ASSERT(class_id <= header->classes || class_id == NO_CLASS);
    const int example = header->examples++;
    for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
        uint32_t *stored = learnt->histograms[example][scale];
        const int32_t length =
            es_keep_largest(clip->histograms[scale], clip->lengths[scale], stored);
        es_normalise(stored, length);
        learnt->lengths[example][scale] = (uint16_t)length;
    }
    learnt->self_similarity[example] =
        (uint16_t)self_similarity_of(learnt, example, clip->coverage);
    learnt->class_ids[example] = class_id;
    if (class_id == header->classes) header->classes++;
    es_compare_with_earlier(learnt, example);
}

static void move_example(es_learnt *learnt, int to, int from) {
    if (to == from) return;
    learnt->class_ids[to] = learnt->class_ids[from];
    learnt->self_similarity[to] = learnt->self_similarity[from];
    es_copy(learnt->lengths[to], learnt->lengths[from], sizeof learnt->lengths[to]);
    es_copy(learnt->histograms[to], learnt->histograms[from], sizeof learnt->histograms[to]);
}

static void erase_example(es_learnt *learnt, int example) {
    learnt->class_ids[example] = learnt->self_similarity[example] = 0;
    es_fill(learnt->lengths[example], 0, sizeof learnt->lengths[example]);
    es_fill(learnt->histograms[example], 0, sizeof learnt->histograms[example]);
}

/* The classes after one that has no example move down by one. */
static void erase_class(es_learnt *learnt, uint16_t class_id) {
    es_header *header = &learnt->header;
    for (int example = 0; example < header->examples; example++) {
        const uint16_t own = learnt->class_ids[example];
        if (own > class_id && own != NO_CLASS) learnt->class_ids[example]--;
    }
    header->classes--;
    for (int later = class_id; later < header->classes; later++)
        learnt->classes[later].one_way = learnt->classes[later + 1].one_way;
    es_fill(&learnt->classes[header->classes], 0, sizeof(es_mirroring));
}

void es_remove_examples(es_learnt *learnt, uint16_t class_id, int first) {
    es_header *header = &learnt->header;
    uint16_t kept = 0, kept_of_class = 0;
    for (int example = 0; example < header->examples; example++) {
        const int is_of_class = learnt->class_ids[example] == class_id;
        if (is_of_class && example >= first) continue;
        kept_of_class = (uint16_t)(kept_of_class + is_of_class);
        move_example(learnt, kept++, example);
    }
    const uint32_t updates = class_id == NO_CLASS ? 0 : (uint32_t)(header->examples - kept);
    header->surplus_updates = kept ? header->surplus_updates + updates : 0;
    while (header->examples > kept) erase_example(learnt, --header->examples);
    if (class_id == NO_CLASS) return;
    if (!kept_of_class) erase_class(learnt, class_id);
    es_compare_all(learnt);
}
#endif
