/* The enrolled examples: keeping them, scoring against them, and when a mirror image counts. */
#include "edgeshot_internal.h"

enum {
    LEAST_COVERAGE = 64,
    RUNNER_UP_SHARE = 141,
    LEAD_NONE = 154,
    LEAD_TWIN = 192,
    LEAST_MIRROR = 128
};

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

/* The share of a clip's patches that fell in a bin already used, in 256ths. */
static uint32_t cover(int32_t patches, int32_t bins) {
    return (uint32_t)es_max(256 * (patches - bins) / patches, LEAST_COVERAGE);
}

/* In 256ths. It falls as the class's mirror image proves to be another class. */
static uint32_t mirror_weight(const edgeshot_class *record) {
    if (record->one_way) return 0;
    int32_t lead = es_clamp(record->twin_similarity - (RUNNER_UP_SHARE * record->runner_up >> 8),
                            LEAD_NONE, LEAD_TWIN);
    return (uint32_t)(256 - (256 - LEAST_MIRROR) * (lead - LEAD_NONE) / (LEAD_TWIN - LEAD_NONE));
}

/* Turn codes into a histogram, and set each class's similarity to it. */
void es_rate(edgeshot *es, uint32_t *codes, int32_t count) {
    const edgeshot_learnt *learnt = ES_LEARNT(es);
    const int32_t length = es_summarise(codes, count);
    const uint32_t coverage = cover(count, length);
    es_fill(es->similarity, 0, sizeof es->similarity);
    for (int example = 0; example < learnt->examples; example++) {
        const uint16_t class_id = learnt->class_ids[example];
        uint32_t weight = class_id == NO_CLASS ? 256 : mirror_weight(&learnt->classes[class_id]),
                 best = 0;
        for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
            es_shared shared = es_intersect(learnt->histograms[example][scale],
                                            learnt->lengths[example][scale], codes, length);
            best = larger(best, larger(shared.direct, shared.mirrored * weight >> 8));
        }
        uint16_t *similarity = &es->similarity[es_min(class_id, EDGESHOT_CAPACITY)];
        *similarity = (uint16_t)larger(
            *similarity, best * ALIKE / (es_root(learnt->self_similarity[example]) * coverage));
    }
}

uint16_t es_best_label(const edgeshot *es) {
    uint32_t bar = larger(es->similarity[EDGESHOT_CAPACITY], THRESHOLD - 1);
    uint16_t best = NO_CLASS;
    for (uint16_t class_id = 0; class_id < ES_LEARNT(es)->class_count; class_id++) {
        if (es->similarity[class_id] > bar) {
            best = class_id;
            bar = es->similarity[class_id];
        }
    }
    return best;
}

#ifndef EDGESHOT_RECOGNISE_ONLY
static es_shared compare(const edgeshot_learnt *learnt, int example, int other, int scale) {
    return es_intersect(learnt->histograms[example][0], learnt->lengths[example][0],
                        learnt->histograms[other][scale], learnt->lengths[other][scale]);
}

static void note(edgeshot_class *record, uint16_t rival, uint16_t direct, uint16_t mirrored) {
    record->runner_up = (uint16_t)es_max(record->runner_up, direct);
    if (rival != record->twin)
        record->runner_up =
            (uint16_t)es_max(record->runner_up, es_min(mirrored, record->twin_similarity));
    if (mirrored > record->twin_similarity) {
        record->twin = rival;
        record->twin_similarity = mirrored;
    }
}

static void compare_with_earlier(edgeshot_learnt *learnt, int example) {
    const uint16_t class_id = learnt->class_ids[example];
    for (int other = 0; other < example; other++) {
        const uint16_t rival = learnt->class_ids[other];
        if (rival == class_id || rival == NO_CLASS || class_id == NO_CLASS) continue;
        const es_shared shared = compare(learnt, example, other, 0);
        const uint32_t self_similarity =
            (uint32_t)learnt->self_similarity[example] + learnt->self_similarity[other];
        const uint16_t direct = (uint16_t)(512 * shared.direct / self_similarity),
                       mirrored = (uint16_t)(512 * shared.mirrored / self_similarity);
        note(&learnt->classes[class_id], rival, direct, mirrored);
        note(&learnt->classes[rival], class_id, direct, mirrored);
    }
}

void es_add_example(edgeshot *es, uint16_t class_id) {
    edgeshot_learnt *learnt = &es->learnt;
    const int example = learnt->examples++;
    uint32_t total = 0, coverage = 0;
    for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
        uint32_t *codes = es->scales[scale].sample, *kept = learnt->histograms[example][scale];
        int32_t length = es_summarise(codes, es->scales[scale].kept);
        if (!scale) coverage = cover(es->scales[scale].kept, length);
        length = es_keep_largest(codes, length, kept);
        es_normalise(kept, length);
        learnt->lengths[example][scale] = (uint16_t)length;
        if (scale) total += compare(learnt, example, example, scale).direct;
    }
    total /= (uint32_t)es_max(EDGESHOT_SCALES - 1, 1);
    learnt->self_similarity[example] =
        (uint16_t)(EDGESHOT_SCALES > 1 ? larger(total, LEAST_SELF_SIMILARITY)
                                       : (52 + coverage / 2) << 8);
    learnt->class_ids[example] = class_id;
    learnt->class_count = (uint16_t)es_max(learnt->class_count, class_id + 1);
    compare_with_earlier(learnt, example);
}

void es_forget(edgeshot_learnt *learnt, uint16_t class_id) {
    uint16_t kept = 0;
    for (int example = 0; example < learnt->examples; example++) {
        const uint16_t other = learnt->class_ids[example];
        if (other == class_id) continue;
        learnt->class_ids[kept] = (uint16_t)(other - (other > class_id && other != NO_CLASS));
        learnt->self_similarity[kept] = learnt->self_similarity[example];
        if (kept != example) {
            es_copy(learnt->lengths[kept], learnt->lengths[example], sizeof learnt->lengths[0]);
            es_copy(learnt->histograms[kept], learnt->histograms[example],
                    sizeof learnt->histograms[0]);
        }
        kept++;
    }
    for (int example = kept; example < learnt->examples; example++) {
        learnt->class_ids[example] = learnt->self_similarity[example] = 0;
        es_fill(learnt->lengths[example], 0, sizeof learnt->lengths[0]);
        es_fill(learnt->histograms[example], 0, sizeof learnt->histograms[0]);
    }
    learnt->examples = kept;
    learnt->class_count--;
    for (int index = 0; index <= learnt->class_count; index++) {
        edgeshot_class fresh = {0, 0, 0, 0};
        if (index < learnt->class_count)
            fresh.one_way = learnt->classes[index + (index >= class_id)].one_way;
        learnt->classes[index] = fresh;
    }
    for (int example = 0; example < kept; example++) compare_with_earlier(learnt, example);
}
#endif
