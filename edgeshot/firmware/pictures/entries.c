/* The model's entries: reading their records, scoring against them, and their thresholds. */
#include "edgeshot_entries.h"

uint32_t es_record_bytes(const es_entry *entry) {
    if (entry->kind == GROUND_ENTRY || entry->kind == PROVISIONAL_ENTRY)
        return sizeof(es_scene_frame);
    const uint32_t start =
        (uint32_t)sizeof(es_centre) + (entry->is_taught ? sizeof(es_thumbnail) : 0);
    if (entry->kind == BACKGROUND_ENTRY) return start;
    if (entry->is_taught) return start + TAUGHT_AXES * sizeof(es_axis);
    return start + EXPORTED_AXES * sizeof(es_axis) + LAYERS * sizeof(es_layer);
}

int es_fetch(const edgeshot *es, int entry, uint32_t offset, void *bytes, uint32_t size) {
    const uint32_t in_flash = ES_LEARNT(es)->entries[entry].flash_offset;
#ifndef EDGESHOT_RECOGNISE_ONLY
    if (in_flash == IN_BLOB) return es_get_saved(es, es->offsets[entry] + offset, bytes, size);
#endif
    es_copy(bytes, (const uint8_t *)edgeshot_exported_records + in_flash + offset, size);
    return 0;
}

int es_last_entry(const edgeshot *es, int kind) {
    const es_learnt *learnt = ES_LEARNT(es);
    int entry = learnt->header.entries - 1;
    while (entry >= 0 && learnt->entries[entry].kind != kind) entry--;
    return entry;
}

int es_ground_entry(const edgeshot *es) {
    const int ground = es_last_entry(es, GROUND_ENTRY);
    const int may_be_provisional = es->purpose <= ES_CLIP && edgeshot_class_count(es) == 1;
    return ground == EDGESHOT_NONE && may_be_provisional ? es_last_entry(es, PROVISIONAL_ENTRY)
                                                         : ground;
}

static uint32_t centre_offset(const es_entry *entry) {
    return entry->is_taught ? sizeof(es_thumbnail) : 0;
}

int es_score_entry(edgeshot *es, int entry, es_q16 *score) {
    const es_entry *own = &ES_LEARNT(es)->entries[entry];
    es_describing *work = &es->small.describing;
    uint32_t at = centre_offset(own);
    es_scoring scoring;
    if (es_fetch(es, entry, at, &work->centre, sizeof work->centre)) return 1;
    es_begin_score(&scoring, work->features, &work->centre);
    at += sizeof work->centre;
    for (int axis = 0; axis < (own->is_taught ? TAUGHT_AXES : EXPORTED_AXES);
         axis++, at += sizeof work->axis) {
        if (es_fetch(es, entry, at, &work->axis, sizeof work->axis)) return 1;
        es_add_axis(&scoring, &work->axis);
    }
    for (int layer = 0; !own->is_taught && layer < LAYERS; layer++, at += sizeof work->layer) {
        if (es_fetch(es, entry, at, &work->layer, sizeof work->layer)) return 1;
        es_apply_layer(&scoring, &work->layer, layer == LAYERS - 1);
    }
    *score = es_end_score(&scoring);
    if (own->is_taught) *score = es_mix(ES_ONE, *score, TAUGHT_GAP_SHARE_Q16);
    return 0;
}

/* Raise the thresholds above this background, unless Python has done so already. */
static int reject(edgeshot *es, int background) {
    const es_learnt *learnt = ES_LEARNT(es);
    const es_entry *own = &learnt->entries[background];
    int16_t *features = es->small.describing.features;
    if (es_fetch(es, background, centre_offset(own), features, INPUTS * sizeof *features)) return 1;
    es_rescale(features, INPUTS, ES_ONE);
    const es_q16 factor = es_score_factor(features);
    for (int entry = 0; entry < learnt->header.entries; entry++) {
        es_q16 score;
        if (learnt->entries[entry].kind != CLASS_ENTRY ||
            !(own->is_taught || learnt->entries[entry].is_taught))
            continue;
        if (es_score_entry(es, entry, &score)) return 1;
        es->thresholds[entry] = (uint16_t)es_clamp(es_mul(score, factor) + BACKGROUND_MARGIN_Q16,
                                                   es->thresholds[entry], UINT16_MAX);
    }
    return 0;
}

/* As `thresholds.threshold_of` does. */
edgeshot_error es_set_thresholds(edgeshot *es) {
    const es_learnt *learnt = ES_LEARNT(es);
    const int is_strict =
        learnt->header.classes == 1 || es_last_entry(es, GROUND_ENTRY) != EDGESHOT_NONE;
    for (int entry = 0; entry < learnt->header.entries; entry++) {
        const es_entry *own = &learnt->entries[entry];
        const int32_t least = is_strict ? ES_ONE - PLAIN_TOLERANCE_Q16 : 0;
        es->thresholds[entry] = (uint16_t)es_max(own->threshold, least);
    }
    for (int entry = 0; entry < learnt->header.entries; entry++) {
        if (learnt->entries[entry].kind == BACKGROUND_ENTRY && reject(es, entry)) {
            es_fill(es->thresholds, 0xFF, sizeof es->thresholds); /* so that nothing gets a label */
            return EDGESHOT_IO_FAILED;
        }
    }
    return EDGESHOT_OK;
}

edgeshot_error es_take_up_model(edgeshot *es) {
#ifndef EDGESHOT_RECOGNISE_ONLY
    uint32_t offset = 0;
    for (int entry = 0; entry < es->learnt.header.entries; entry++) {
        es->offsets[entry] = offset;
        if (es->learnt.entries[entry].flash_offset == IN_BLOB)
            offset += es_record_bytes(&es->learnt.entries[entry]);
    }
#endif
    return es_set_thresholds(es);
}

/* Score the last frame. A class's score and its threshold are those of its best entry. In a scene,
 * only the class of the empty scene may be given to it, and that class to nothing else. */
edgeshot_error es_score_frame(edgeshot *es) {
    const es_learnt *learnt = ES_LEARNT(es);
    es_fill(es->scores, 0, sizeof es->scores);
    const edgeshot_error error = es_make_view(es);
    if (error) return error;
    es_make_features(es);
    const es_q16 factor = es_score_factor(es->small.describing.features);
    for (int entry = 0; entry < learnt->header.entries; entry++) {
        const es_entry *own = &learnt->entries[entry];
        es_q16 score;
        if (own->kind != CLASS_ENTRY) continue;
        if (es_score_entry(es, entry, &score)) return EDGESHOT_IO_FAILED;
        score = es_min(es_mul(score, factor), EDGESHOT_FULL_SCORE);
        if (score < es->scores[own->class_id]) continue;
        es->scores[own->class_id] = (uint16_t)score;
        const int may_be = own->shows & (es->is_empty ? SHOWS_GROUND : SHOWS_THING);
        const int32_t needed = es_needed_for(es, own->class_id, es->thresholds[entry]);
        es->needed[own->class_id] = may_be || EDGESHOT_IS_CLOSEST ? needed : 2 * ES_ONE;
    }
    return EDGESHOT_OK;
}

int32_t es_usual_margin(const edgeshot *es) {
    return WIDEST_MARGIN_Q16 - WIDEST_MARGIN_Q16 / edgeshot_class_count(es);
}
