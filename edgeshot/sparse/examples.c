/* The enrolled examples: keeping their histograms, and scoring a clip against them. */
#include "edgeshot_sparse.h"

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

/* Coverage, Q8: the share of a clip's patches that fell in a bin that was already in use. */
static uint32_t coverage_of(int32_t patches, int32_t bins) {
    ES_ASSERT(bins > 0 && bins <= patches);
    return (uint32_t)es_max(Q8_ONE * (patches - bins) / patches, MIN_COVERAGE);
}

static es_shared intersect_with(const es_learnt *learnt, int example, int scale,
                                const uint32_t *histogram, int32_t length) {
    ES_ASSERT(learnt->lengths[example][scale] <= EDGESHOT_BINS);
    return es_intersect(learnt->histograms[example][scale], learnt->lengths[example][scale],
                        histogram, length);
}

void es_clear_similarities(es_scratch *scratch) {
    es_fill(scratch->similarity, 0, sizeof scratch->similarity);
    scratch->background_similarity = 0;
}

/* A class's similarity is that of its best example, at that example's best scale. */
void es_compare(const es_learnt *learnt, es_scratch *scratch, uint32_t *codes, int32_t count) {
    const int32_t length = es_summarise(codes, count);
    const uint32_t coverage = coverage_of(count, length);
    es_clear_similarities(scratch);
    for (int example = 0; example < learnt->header.examples; example++) {
        const uint16_t class_id = learnt->class_ids[example];
        const int is_background = class_id == NO_CLASS;
        ES_ASSERT(is_background || class_id < learnt->header.classes);
        ES_ASSERT(learnt->self_similarity[example] >= MIN_SELF_SIMILARITY);
        const uint32_t weight =
            is_background ? Q8_ONE : es_mirror_weight(&learnt->classes[class_id]);
        uint32_t shared = 0;
        for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
            const es_shared both = intersect_with(learnt, example, scale, codes, length);
            shared = larger(shared, larger(both.direct, both.mirrored * weight / Q8_ONE));
        }
        const uint32_t repeatability = es_isqrt(learnt->self_similarity[example]) * coverage;
        uint16_t *best =
            is_background ? &scratch->background_similarity : &scratch->similarity[class_id];
        *best = (uint16_t)larger(*best, shared * TYPICAL_SIMILARITY / repeatability);
    }
}

/* The closest class, or NO_CLASS if the threshold or the background beats it. */
uint16_t es_label_of(const es_learnt *learnt, const es_scratch *scratch) {
    uint32_t to_beat = larger(scratch->background_similarity, THRESHOLD - 1);
    uint16_t best = NO_CLASS;
    for (uint16_t class_id = 0; class_id < learnt->header.classes; class_id++) {
        if (scratch->similarity[class_id] > to_beat) {
            best = class_id;
            to_beat = scratch->similarity[class_id];
        }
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

void es_add_example(es_learnt *learnt, es_bag *bags, uint16_t class_id) {
    es_header *header = &learnt->header;
    ES_ASSERT(header->examples < EDGESHOT_CAPACITY && class_id <= header->classes);
    const int example = header->examples++;
    uint32_t coverage = 0;
    for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
        es_bag *bag = &bags[scale];
        uint32_t *stored = learnt->histograms[example][scale];
        const int32_t bins = es_summarise(bag->codes, bag->state.kept);
        const int32_t length = es_keep_largest(bag->codes, bins, stored);
        es_normalise(stored, length);
        learnt->lengths[example][scale] = (uint16_t)length;
        if (scale == 0) coverage = coverage_of(bag->state.kept, bins);
    }
    learnt->self_similarity[example] = (uint16_t)self_similarity_of(learnt, example, coverage);
    learnt->class_ids[example] = class_id;
    header->classes = (uint16_t)es_max(header->classes, class_id + 1);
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

/* Erase a class and its examples. The classes after it move down by one. */
void es_forget_class(es_learnt *learnt, uint16_t class_id) {
    es_header *header = &learnt->header;
    ES_ASSERT(class_id < header->classes);
    uint16_t kept = 0;
    for (int example = 0; example < header->examples; example++) {
        const uint16_t own = learnt->class_ids[example];
        if (own == class_id) continue;
        if (own > class_id && own != NO_CLASS) learnt->class_ids[example]--;
        move_example(learnt, kept++, example);
    }
    header->surplus_updates = kept ? header->surplus_updates + header->examples - kept : 0;
    while (header->examples > kept) erase_example(learnt, --header->examples);

    header->classes--;
    for (int later = class_id; later < header->classes; later++)
        learnt->classes[later].one_way = learnt->classes[later + 1].one_way;
    es_fill(&learnt->classes[header->classes], 0, sizeof(es_mirroring));
    es_compare_all(learnt);
}
#endif
