/* How much a class's mirror image counts as that class. All numbers here are Q8. */
#include "edgeshot_sparse.h"

/* The weight falls as the mirror image proves to be another class, the twin. */
uint32_t es_mirror_weight(const es_mirroring *record, int32_t given_lead) {
    if (record->one_way) return 0;
    const int32_t lead = record->twin_similarity - RUNNER_UP_SHARE * record->runner_up / Q8_ONE;
    const int32_t excess =
        es_clamp(lead + given_lead, LEAD_OF_NO_TWIN, LEAD_OF_SURE_TWIN) - LEAD_OF_NO_TWIN;
    return (uint32_t)(Q8_ONE - (Q8_ONE - MIN_MIRROR_WEIGHT) * excess /
                                   (LEAD_OF_SURE_TWIN - LEAD_OF_NO_TWIN));
}

#ifndef EDGESHOT_RECOGNISE_ONLY
static void note_rival(es_mirroring *record, uint16_t rival, uint16_t direct, uint16_t mirrored) {
    record->runner_up = (uint16_t)es_max(record->runner_up, direct);
    if (rival != record->twin) /* of two candidates for the twin, the loser is a runner-up */
        record->runner_up =
            (uint16_t)es_max(record->runner_up, es_min(mirrored, record->twin_similarity));
    if (mirrored > record->twin_similarity) {
        record->twin = rival;
        record->twin_similarity = mirrored;
    }
}

/* Update the twins from an example's similarity to each earlier one of another class. */
void es_compare_with_earlier(es_learnt *learnt, int example) {
    const uint16_t class_id = learnt->class_ids[example];
    for (int other = 0; other < example; other++) {
        const uint16_t rival = learnt->class_ids[other];
        if (rival == class_id || rival == NO_CLASS || class_id == NO_CLASS) continue;
        ES_ASSERT(rival < learnt->header.classes && class_id < learnt->header.classes);
        const es_shared shared =
            es_intersect(learnt->histograms[example][0], learnt->lengths[example][0],
                         learnt->histograms[other][0], learnt->lengths[other][0]);
        const uint32_t both =
            (uint32_t)learnt->self_similarity[example] + learnt->self_similarity[other];
        const uint16_t direct = (uint16_t)(2 * Q8_ONE * shared.direct / both);
        const uint16_t mirrored = (uint16_t)(2 * Q8_ONE * shared.mirrored / both);
        note_rival(&learnt->classes[class_id], rival, direct, mirrored);
        note_rival(&learnt->classes[rival], class_id, direct, mirrored);
    }
}

/* Find every class's twin afresh. */
void es_compare_all(es_learnt *learnt) {
    for (int class_id = 0; class_id < learnt->header.classes; class_id++) {
        es_mirroring *record = &learnt->classes[class_id];
        record->twin = record->twin_similarity = record->runner_up = 0;
    }
    for (int example = 0; example < learnt->header.examples; example++)
        es_compare_with_earlier(learnt, example);
}
#endif
