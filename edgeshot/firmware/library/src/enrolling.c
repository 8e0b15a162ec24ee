/* The public calls that change the model. */
#include "edgeshot_internal.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
edgeshot_error edgeshot_begin_enrolling(edgeshot *es) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    if (es->learnt.header.examples == EDGESHOT_CAPACITY) return EDGESHOT_FULL;
    es_begin(es, TRAINING);
    return EDGESHOT_OK;
}

static int is_same_text(const char *one, const char *other) {
    while (*one && *one == *other) one++, other++;
    return *one == *other;
}

/* The class with this label. A new one is given the next place, and its label is noted there.
 * Returns EDGESHOT_NONE for a label that is blank, or new and too long. */
static int class_for(edgeshot *es, const char *text) {
    const int count = edgeshot_class_count(es);
    int size = 0, is_blank = 1;
    for (; text && text[size] && size < LABEL_BYTES; size++)
        is_blank &= (unsigned char)text[size] <= ' '; /* a space, or a control character */
    for (int index = 0; size && index < count; index++) {
        if (is_same_text(edgeshot_label(es, index), text)) return index;
    }
    if (is_blank || size == LABEL_BYTES) return EDGESHOT_NONE;
    ES_ASSERT(count < EDGESHOT_CAPACITY); /* there was room for an example */
    es_label *label = &es->labels[count];
    es_fill(label, 0, sizeof *label);
    label->exported = NOT_EXPORTED;
    es_copy(label->text, text, (size_t)size);
    return count;
}

static edgeshot_error learn_clip(edgeshot *es, const char *label) {
    const int class_id = class_for(es, label);
    if (class_id == EDGESHOT_NONE) return EDGESHOT_BAD_ARGUMENT;
    es_summary movers[EDGESHOT_MOVERS_SEEN];
    if (es_end_view_clip(es, movers) == 0) return EDGESHOT_NO_MOTION;
    int32_t patches = 0; /* the movers' patches share one array, and so fill this much */
    for (int place = 0; place < EDGESHOT_MOVERS_SEEN; place++)
        patches = es_max(patches, es->bags[place].state.kept);
    es_add_example(&es->learnt, &movers[0], (uint16_t)class_id);
    if (es->learnt.header.surplus_updates) { /* it takes over a removed example's update */
        es->learnt.header.surplus_updates--;
    } else {
        es_learn(&es->learnt, es->scratch.training_patches,
                 es_min(patches, EDGESHOT_TRAINING_PATCHES));
    }
    es->sequence++;
    return EDGESHOT_OK;
}

edgeshot_error edgeshot_end_enrolling(edgeshot *es, const char *label) {
    if (!es_is_ready(es) || es_mode(es) != TRAINING) return EDGESHOT_BAD_ORDER;
    const edgeshot_error error = learn_clip(es, label);
    edgeshot_begin_watching(es);
    return error;
}

edgeshot_error edgeshot_forget(edgeshot *es, int index) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    if (index < 0 || index >= edgeshot_class_count(es)) return EDGESHOT_BAD_ARGUMENT;
    es_forget_class(&es->learnt, (uint16_t)index);
    es->sequence++;
    for (; index < edgeshot_class_count(es); index++) {
        es->labels[index] = es->labels[index + 1];
        ES_KEEP_ORDER(index);
    }
    edgeshot_begin_watching(es);
    return EDGESHOT_OK;
}
#endif
