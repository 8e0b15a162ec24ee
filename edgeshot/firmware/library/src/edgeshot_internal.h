/* What the files behind the public calls share. */
#ifndef EDGESHOT_INTERNAL_H
#define EDGESHOT_INTERNAL_H

#include "edgeshot.h"
#include "edgeshot_movers.h"

/* The exported model, in flash. The labels end with one whose text is NULL. */
typedef struct {
    const char *text;
    uint16_t size; /* in bytes; the text may hold a zero */
} es_exported_label;
extern const es_learnt edgeshot_exported;
extern const es_exported_label edgeshot_exported_labels[EDGESHOT_EXPORTED_CLASSES + 1];

#ifdef EDGESHOT_RECOGNISE_ONLY
#define ES_LEARNT(es) ((void)(es), &edgeshot_exported)
#else
#define ES_LEARNT(es) (&(es)->learnt)
#endif

/* A mark that neither zeroed memory nor, in all likelihood, a stack's leftovers will hold. */
#define ES_READY 0xED6E5407u
static inline int es_is_ready(const edgeshot *es) { return es->ready == ES_READY; }

/* What the frames are for at present: the mode of the first scale's bag. */
static inline int32_t es_mode(const edgeshot *es) { return es->bags[0].state.mode; }

/* Drop any clip, frame or event that is under way, and go on in this mode. */
void es_begin(edgeshot *es, int32_t mode);

/* views.c */
void es_begin_view(edgeshot *es, int32_t mode);
int es_running_scales(const edgeshot *es);
void es_end_view_frame(edgeshot *es);
/* Write a summary for each mover that has motion, the one that has moved most first, and return
 * how many there are. The histograms lie in the bags, and last until the next frame. */
int es_end_view_clip(edgeshot *es, es_summary summaries[EDGESHOT_MOVERS_SEEN]);
edgeshot_mover es_mover_at(const edgeshot *es, int place);

#endif
