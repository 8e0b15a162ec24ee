/* What each job that runs as kernels gives `frames.c` and `rows.c`. */
#ifndef EDGESHOT_CELLS_H
#define EDGESHOT_CELLS_H

#include "edgeshot_kernels.h"
#include "edgeshot_watching.h"

/* The size of the picture that the frame which is arriving is shrunk to; or none, to refuse it. */
es_size es_picture_size(const edgeshot *es);
/* Score `es->picture` into `es->work`. Returns the index of the area that goes with the answer. */
int es_judge(edgeshot *es);

#ifndef EDGESHOT_RECOGNISE_ONLY
/* Fill the row after the last from `es->picture`. Its class is set already. */
edgeshot_error es_fill_row(edgeshot *es, int row);
/* The rows have changed. If slices of learning follow, the answers wait for the last. */
void es_begin_learning(edgeshot *es);
void es_note_dropped_row(edgeshot *es, int row);
int es_row_is_sound(const es_learnt *learnt, const es_row *row);
/* Returns whether the job keeps `es->picture` as its empty scene, in place of a row. */
int es_takes_empty_scene(edgeshot *es);
#endif

#endif
