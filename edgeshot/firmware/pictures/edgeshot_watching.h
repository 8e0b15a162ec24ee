/* What `watching.c` and the job of a model of pictures give each other. */
#ifndef EDGESHOT_WATCHING_H
#define EDGESHOT_WATCHING_H

#include "edgeshot_internal.h"

/* From the job. Score the last frame: fill in `es->scores` and `es->needed`. */
edgeshot_error es_score_frame(edgeshot *es);
/* The share of the next class's gap to 1 that a label must close, Q16. */
int32_t es_usual_margin(const edgeshot *es);

/* From watching.c */
int es_comes_too_soon(const edgeshot *es); /* the frame that has just been opened */
edgeshot_error es_watch_frame(edgeshot *es);
/* The score that a class's label needs, from its threshold and the user's settings. Both are Q16.
 */
int32_t es_needed_for(const edgeshot *es, int index, int32_t threshold);

#endif
