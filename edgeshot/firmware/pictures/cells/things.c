/* A model of things. */
#include "edgeshot_cells.h"

static const es_area nowhere = {0, 0, 0, 0};

es_size es_picture_size(const edgeshot *es) {
    const int32_t width = es->frame.width, height = es->frame.height;
    const es_size none = {0, 0};
    if (width > WIDEST_ASPECT * height || height > WIDEST_ASPECT * width) return none;
    return es_searching_size_at(ES_LEARNT(es)->header.finest, Q8_ONE * width / height);
}

static void search(edgeshot *es, const uint8_t *frame, const es_area *avoided) {
    const es_size size = {es->rows, es->columns};
    es_searching_search(ES_LEARNT(es), &ES_HOT(es)->work, frame, &size, avoided);
}

int es_judge(edgeshot *es) {
    search(es, es->picture, &nowhere);
    const int best = es_searching_grade_classes(ES_LEARNT(es), &ES_HOT(es)->work);
    return ES_HOT(es)->work.marks[best] ? best : EDGESHOT_NONE;
}

#ifndef EDGESHOT_RECOGNISE_ONLY
static int16_t in_units(int32_t edge) { return (int16_t)(edge * UNIT / EDGESHOT_FULL_SIDE); }

edgeshot_error edgeshot_point_at(edgeshot *es, edgeshot_box box) {
    if (!es_is_ready(es) || es->purpose != ES_EXAMPLE) return EDGESHOT_BAD_ORDER;
    const es_area area = {in_units(box.left), in_units(box.top), in_units(box.right - box.left),
                          in_units(box.bottom - box.top)};
    if (area.width <= 0 || area.height <= 0) return EDGESHOT_BAD_ARGUMENT;
    es->pointed = area;
    return EDGESHOT_OK;
}

int es_takes_empty_scene(edgeshot *es) {
    es_copy(es->empty, es->picture, sizeof es->empty);
    es->empty_columns = es->columns;
    return es->learnt.header.classes == 0; /* otherwise it is background as well */
}

/* Its picture is of what came closest to a label, for Python to learn from. */
static edgeshot_error fill_background(edgeshot *es, int index) {
    const int best = es_judge(es);
    if (best == EDGESHOT_NONE) return EDGESHOT_NOTHING_SEEN;
    es->learnt.rows[index].box = ES_HOT(es)->work.areas[best];
    es_templates_note_rivals(&es->learnt, &ES_HOT(es)->work, index);
    return EDGESHOT_OK;
}

edgeshot_error es_fill_row(edgeshot *es, int index) {
    es_learnt *learnt = &es->learnt;
    es_row *row = &learnt->rows[index];
    const es_size size = {es->rows, es->columns};
    const int has_empty = es->empty_columns == es->columns;
    const edgeshot_error error =
        row->class_id == NO_CLASS ? fill_background(es, index) : EDGESHOT_OK;
    if (row->class_id != NO_CLASS) row->box = es->pointed;
    if (row->class_id != NO_CLASS && !row->box.width && has_empty)
        es_locating_locate(es->picture, es->empty, &size, &ES_HOT(es)->work, &row->box);
    if (error || !row->box.width) return EDGESHOT_NOTHING_SEEN;
    es_templates_cut_out(es->picture, &size, &ES_HOT(es)->work, row, learnt->pictures[index]);
    if (row->class_id == NO_CLASS) return EDGESHOT_OK;

    es_templates_make(learnt, &ES_HOT(es)->work, index);
    learnt->header.examples++; /* so that the searches include it */
    search(es, es->picture, &row->box);
    if (ES_HOT(es)->work.marks[index] < SURELY_ONE)
        row->rival = (int16_t)ES_HOT(es)->work.marks[index];
    if (has_empty) search(es, es->empty, &nowhere);
    if (has_empty) row->rival = (int16_t)es_max(row->rival, ES_HOT(es)->work.marks[index]);
    return EDGESHOT_OK;
}

void es_begin_learning(edgeshot *es) { es_templates_measure_thresholds(&es->learnt); }

int es_learn_slice(edgeshot *es) { return (void)es, 0; }

/* A row of background has a number for each row before it. */
void es_note_dropped_row(edgeshot *es, int dropped) {
    es_learnt *learnt = &es->learnt;
    for (int row = dropped; row < learnt->header.examples; row++) {
        for (int at = dropped; learnt->rows[row].class_id == NO_CLASS && at <= row; at++) {
            learnt->grids[row][at] = learnt->grids[row][at + 1];
            ES_KEEP_ORDER(at);
        }
    }
}

int es_row_is_sound(const es_learnt *learnt, const es_row *row) {
    return (void)learnt, es_templates_is_sound(row);
}
#endif
