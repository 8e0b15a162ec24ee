/* What the public calls of a model of actions share. */
#ifndef EDGESHOT_ACTIONS_H
#define EDGESHOT_ACTIONS_H

#include "edgeshot_internal.h"
#include "edgeshot_kernels.h"

/* The recipe's values, by which `edgeshot import` knows a model that was fitted to a board. */
extern const uint32_t edgeshot_recipe[EDGESHOT_RECIPE_VALUES];

#if EDGESHOT_NETWORKS
extern const es_network edgeshot_network;
extern const int8_t edgeshot_chores[EDGESHOT_CHORES][VECTOR_VALUES];
#endif

/* The mode of the first scale's bag. */
static inline int32_t es_mode(const edgeshot *es) { return es->bags[0].state.mode; }

/* All that is left of one mover when a clip has ended. */
typedef struct {
    const uint32_t *histograms[EDGESHOT_SCALES];
    int32_t lengths[EDGESHOT_SCALES];
    int32_t coverage; /* of the first histogram */
    es_query query;
#if EDGESHOT_NETWORKS
    int8_t embedding[VECTOR_VALUES];
#endif
} es_summary;

/* teaching.c */
void es_add_example(edgeshot *es, const es_summary *clip, int32_t class_id);

/* views.c */
es_scale es_scale_in(es_pools *pools, int index);
void es_begin_view_frame(edgeshot *es, int index); /* at one scale */
void es_begin_view(edgeshot *es, int32_t mode);
int es_running_scales(const edgeshot *es);
void es_end_view_frame(edgeshot *es);
/* Write a summary for each mover that has motion, the one that has moved most first, and return
 * how many there are. The histograms lie in the bags, and last until the next frame. */
int es_end_view_clip(edgeshot *es, es_summary summaries[EDGESHOT_MOVERS_SEEN]);
edgeshot_mover es_mover_at(const edgeshot *es, int track);

#endif
