/* A model of defects. */
#include "edgeshot_cells.h"

es_size es_picture_size(const edgeshot *es) {
    const es_size size = {SIDE, SIDE};
    return (void)es, size;
}

int es_judge(edgeshot *es) {
    es_patches_judge(ES_LEARNT(es), &ES_HOT(es)->work, es->picture);
    return 0;
}

#ifndef EDGESHOT_RECOGNISE_ONLY
edgeshot_error es_fill_row(edgeshot *es, int row) {
    es_copy(es->learnt.pictures[row], es->picture, sizeof es->learnt.pictures[row]);
    return EDGESHOT_OK;
}

void es_begin_learning(edgeshot *es) { es_patches_measure_limit(&es->learnt, &ES_HOT(es)->work); }

int es_learn_slice(edgeshot *es) { return (void)es, 0; }

void es_note_dropped_row(edgeshot *es, int row) { (void)es, (void)row; }

int es_row_is_sound(const es_learnt *learnt, const es_row *row) {
    return (void)learnt, (void)row, 1;
}

int es_takes_empty_scene(edgeshot *es) { return (void)es, 0; }
#endif
