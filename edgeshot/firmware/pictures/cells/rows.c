/* Teaching: the table of rows, which a blob holds whole. */
#include "edgeshot_cells.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
int es_has_room(const edgeshot *es, uint32_t purpose) {
    return (void)purpose, es->learnt.header.examples < EDGESHOT_CAPACITY;
}

static void clear_row(es_learnt *learnt, int row) {
    es_fill(&learnt->rows[row], 0, sizeof learnt->rows[row]);
    es_fill(learnt->grids[row], 0, sizeof learnt->grids[row]);
    es_fill(learnt->pictures[row], 0, sizeof learnt->pictures[row]);
}

static edgeshot_error add_row(edgeshot *es, int class_id) {
    es_header *header = &es->learnt.header;
    const int row = header->examples;
    if (!es->has_frame) return EDGESHOT_NOTHING_SEEN;
    if (class_id != NO_CLASS && class_id >= EDGESHOT_MOST_CLASSES) return EDGESHOT_FULL;
    es->learnt.rows[row].class_id = (uint16_t)class_id;
    const edgeshot_error error = es_fill_row(es, row);
    if (error) return clear_row(&es->learnt, row), error;
    header->examples = (uint16_t)(row + 1);
    if (class_id == header->classes) header->classes++;
    es_begin_learning(es);
    return EDGESHOT_OK;
}

edgeshot_error es_keep_example(edgeshot *es, const char *label) {
    const int class_id = es_class_for(es, label);
    return class_id == EDGESHOT_NONE ? EDGESHOT_BAD_ARGUMENT : add_row(es, class_id);
}

static edgeshot_error finish_learning(edgeshot *es) {
    while (edgeshot_learn_slice(es)) continue;
    return EDGESHOT_OK;
}

edgeshot_error es_keep_background(edgeshot *es) {
    if (!es->has_frame) return EDGESHOT_NOTHING_SEEN;
    if (es->purpose == ES_EMPTY_SCENE && es_takes_empty_scene(es)) return EDGESHOT_OK;
    const edgeshot_error error = add_row(es, NO_CLASS);
    return error ? error : finish_learning(es);
}

static void drop_row(edgeshot *es, int dropped) {
    es_learnt *learnt = &es->learnt;
    learnt->header.examples--;
    for (int row = dropped; row < learnt->header.examples; row++) {
        learnt->rows[row] = learnt->rows[row + 1];
        es_copy(learnt->grids[row], learnt->grids[row + 1], sizeof learnt->grids[row]);
        es_copy(learnt->pictures[row], learnt->pictures[row + 1], sizeof learnt->pictures[row]);
    }
    clear_row(learnt, learnt->header.examples);
    es_note_dropped_row(es, dropped);
}

edgeshot_error es_erase_class(edgeshot *es, int index) {
    for (int row = es->learnt.header.examples - 1; row >= 0; row--) {
        es_row *own = &es->learnt.rows[row];
        if (own->class_id == index)
            drop_row(es, row);
        else if (own->class_id != NO_CLASS && own->class_id > index)
            own->class_id--;
    }
    es->learnt.header.classes--;
    es_drop_label(es, index);
    es_begin_learning(es);
    return finish_learning(es);
}

static int has_row(const es_learnt *learnt, int class_id) {
    for (int row = 0; row < learnt->header.examples; row++) {
        if (learnt->rows[row].class_id == class_id) return 1;
    }
    return 0;
}

edgeshot_error es_erase_last(edgeshot *es) {
    const int last = es->learnt.header.examples - 1;
    if (last < 0 || es->learnt.rows[last].example_id) return EDGESHOT_BAD_ORDER;
    const int class_id = es->learnt.rows[last].class_id;
    drop_row(es, last);
    if (class_id != NO_CLASS && !has_row(&es->learnt, class_id))
        return es_erase_class(es, class_id);
    es_begin_learning(es);
    return finish_learning(es);
}

uint32_t es_trailer_bytes(const edgeshot *es) { return (void)es, 0; }

void es_put_trailer(const edgeshot *es, es_cursor *at) { (void)es, (void)at; }

int es_is_sound(const es_learnt *learnt, uint32_t trailer_bytes) {
    const es_header *header = &learnt->header;
    if (header->examples > EDGESHOT_CAPACITY || header->classes > EDGESHOT_MOST_CLASSES) return 0;
    for (int row = 0; row < header->examples; row++) {
        const es_row *own = &learnt->rows[row];
        if (own->class_id != NO_CLASS && own->class_id >= header->classes) return 0;
        if (!es_row_is_sound(learnt, own)) return 0;
    }
    for (int class_id = 0; class_id < header->classes; class_id++) {
        if (!has_row(learnt, class_id)) return 0;
    }
    return trailer_bytes == 0 && header->finest == edgeshot_exported.header.finest;
}
#endif
