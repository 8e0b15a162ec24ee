/* A model of actions: changing it, and what its blob holds. */
#include "edgeshot_actions.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
int es_has_room(const edgeshot *es, uint32_t purpose) {
    return (void)purpose, es->learnt.header.examples < EDGESHOT_CAPACITY;
}

edgeshot_error es_keep_example(edgeshot *es, const char *label) {
    const int class_id = es_class_for(es, label);
    if (class_id == EDGESHOT_NONE) return EDGESHOT_BAD_ARGUMENT;
    es_summary movers[EDGESHOT_MOVERS_SEEN];
    if (es_end_view_clip(es, movers) == 0) return EDGESHOT_NO_MOTION;
    es_add_example(&es->learnt, &movers[0], (uint16_t)class_id);
    if (es->learnt.header.surplus_updates) { /* it takes over a removed example's update */
        es->learnt.header.surplus_updates--;
        return EDGESHOT_OK;
    }
#if ES_UPDATES_ATOMS
    int32_t patches = 0; /* the movers' patches share one array, and so fill this much */
    for (int place = 0; place < EDGESHOT_MOVERS_SEEN; place++)
        patches = es_max(patches, es->bags[place].state.kept);
    es_begin_update(es->update, es_min(patches, EDGESHOT_TRAINING_PATCHES));
    es->is_learning = 1;
#endif
    return EDGESHOT_OK;
}

int es_learn_slice(edgeshot *es) {
#if ES_UPDATES_ATOMS
    return es_continue_update(es->update, &es->learnt, es->scratch.training_patches);
#else
    return (void)es, 0;
#endif
}

/* Of several movers, it keeps the one that has moved most, so that one removal undoes it. */
edgeshot_error es_keep_background(edgeshot *es) {
    es_summary movers[EDGESHOT_MOVERS_SEEN];
    if (es_end_view_clip(es, movers) == 0) return EDGESHOT_NO_MOTION;
    es_add_example(&es->learnt, &movers[0], NO_CLASS);
    return EDGESHOT_OK;
}

edgeshot_error es_erase_class(edgeshot *es, int index) {
    es_remove_examples(&es->learnt, (uint16_t)index, 0);
    es_drop_label(es, index);
    return EDGESHOT_OK;
}

edgeshot_error es_erase_last(edgeshot *es) {
    const int last = es->learnt.header.examples - 1, classes = es->learnt.header.classes;
    if (last < 0) return EDGESHOT_BAD_ORDER;
    const uint16_t class_id = es->learnt.class_ids[last];
    es_remove_examples(&es->learnt, class_id, last);
    if (es->learnt.header.classes < classes) es_drop_label(es, class_id);
    return EDGESHOT_OK;
}

uint32_t es_trailer_bytes(const edgeshot *es) { return (void)es, sizeof edgeshot_recipe; }

void es_put_trailer(const edgeshot *es, es_cursor *at) {
    es_put(at, edgeshot_recipe, es_trailer_bytes(es));
}

int es_is_sound(const es_learnt *learnt, uint32_t trailer_bytes) {
    const int examples = learnt->header.examples, classes = learnt->header.classes;
    if (examples > EDGESHOT_CAPACITY || classes > examples) return 0;
    for (int class_id = 0; class_id < classes; class_id++) { /* each has an example */
        int example = 0;
        while (example < examples && learnt->class_ids[example] != class_id) example++;
        if (example == examples) return 0;
    }
    for (int example = 0; example < examples; example++) {
        const uint16_t class_id = learnt->class_ids[example];
        if (class_id >= classes && class_id != NO_CLASS) return 0;
        if (learnt->self_similarity[example] < MIN_SELF_SIMILARITY) return 0;
        for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
            if (learnt->lengths[example][scale] > EDGESHOT_BINS) return 0;
        }
    }
    return trailer_bytes == sizeof edgeshot_recipe;
}
#endif
