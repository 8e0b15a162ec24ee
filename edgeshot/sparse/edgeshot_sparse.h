/* The sparse core. Each file gives the same bytes as the Python module of its name, which explains
 * the method. The constants and structs are generated from those modules. */
#ifndef EDGESHOT_SPARSE_H
#define EDGESHOT_SPARSE_H

#include "edgeshot_constants.h"
#include "edgeshot_integers.h"
#include "edgeshot_state.h"

#if EDGESHOT_PASSES
#define ES_DICTIONARY(learnt) (learnt)
#else /* it never changes, and so stays in flash */
typedef struct {
    uint32_t alignment;
    int8_t atoms[EDGESHOT_STORED_ATOMS][PATCH_VALUES], centroids[GROUPS][PATCH_VALUES];
} es_dictionary;
extern const es_dictionary edgeshot_dictionary;
#define ES_DICTIONARY(learnt) ((void)(learnt), &edgeshot_dictionary)
#endif
#if EDGESHOT_PASSES && !defined(EDGESHOT_RECOGNISE_ONLY)
#define ES_UPDATES_ATOMS 1
#else
#define ES_UPDATES_ATOMS 0
#endif

/* True for `quota` of any `total` consecutive indices, evenly spread. `phase` shifts which. */
static inline int es_is_picked(int32_t index, int32_t quota, int32_t total, int32_t phase) {
    return quota >= total || (index * quota + phase) % total < quota;
}

/* coder.c. A search answers with a key, which orders by |dot| and then prefers the earlier atom. */
typedef int8_t es_patch[PATCH_VALUES];
static inline int32_t es_atom_of(int32_t key) { return ATOMS - 1 - (key & (ATOMS - 1)); }
static inline int32_t es_magnitude_of(int32_t key) { return key >> INDEX_BITS; }
int32_t es_dot(const int8_t *left, const int8_t *right);
int32_t es_search(const es_learnt *learnt, const int8_t *patch);
/* `pair` is a patch and its mirror image, and `keys` gets the answer for each. */
void es_search_pair(const es_learnt *learnt, es_patch pair[2], int32_t keys[2]);

/* learning.c: update the dictionary from `count` patches, a slice at a time, until that returns 0.
 */
#if ES_UPDATES_ATOMS
void es_begin_update(es_update *state, int32_t count);
int es_continue_update(es_update *state, es_learnt *learnt, es_patch *patches);
#endif

/* histogram.c */
typedef struct {
    uint32_t direct;   /* the mass that two histograms share as they are */
    uint32_t mirrored; /* the same, with one of them mirrored */
} es_shared;
int32_t es_summarise(uint32_t *codes, int32_t count);
void es_normalise(uint32_t *histogram, int32_t length);
int32_t es_keep_largest(const uint32_t *histogram, int32_t length, uint32_t kept[EDGESHOT_BINS]);
es_shared es_intersect(const uint32_t *left, int32_t left_length, const uint32_t *right,
                       int32_t right_length);

/* bag.c. For each patch, ask for a slot, and offer the patch unless that gave NO_SLOT. */
typedef struct {
    int32_t zone, mirrored_zone; /* of the patch and of its mirror image; 0 if it has a place */
    uint32_t place;              /* for a bag that has places */
} es_whereabouts;
void es_begin_bag(es_bag *bag, int32_t mode);
void es_hand_over(es_bag *bag, uint32_t mover_id);
int32_t es_limit_rate(const es_bag *bag, int32_t patches_per_second);
int32_t es_choose_slot(es_bag *bag);
void es_offer(const es_learnt *learnt, es_scratch *scratch, es_bag *bag, int32_t slot,
              es_patch pair[2], const es_whereabouts *where);

/* examples.c */
typedef struct {
    uint32_t repeatability;     /* Q8: a histogram's intersections are divided by this */
    uint32_t mirror_limit;      /* Q8: the most that an intersection with a mirror image counts */
    int32_t twin_lead;          /* Q8: added to the evidence that a class has a twin */
    uint32_t background_weight; /* Q8: what an intersection with background counts */
    uint32_t runner_up_weight;  /* Q8: the second closest class counts this much as background */
} es_query;
static inline es_query es_plain_query(uint32_t coverage) {
    const es_query query = {coverage, Q8_ONE, 0, Q8_ONE, 0};
    return query;
}
/* All that is left of one mover when a clip has ended. */
typedef struct {
    const uint32_t *histograms[EDGESHOT_SCALES];
    int32_t lengths[EDGESHOT_SCALES];
    uint32_t coverage; /* of the first histogram */
    es_query query;
} es_summary;
uint32_t es_coverage_of(int32_t patches, int32_t bins);
/* `place` is a mover's, in `scratch`. */
void es_clear_similarities(es_scratch *scratch, int place);
void es_compare(const es_learnt *learnt, es_scratch *scratch, int place, const uint32_t *histogram,
                int32_t length, es_query query);
static inline int32_t es_threshold_of(const es_scratch *scratch, int class_id) {
    return THRESHOLD + scratch->conduct[class_id].threshold_shift;
}
uint16_t es_label_of(const es_learnt *learnt, const es_scratch *scratch, int place);
int es_best_place(const es_learnt *learnt, const es_scratch *scratch);
uint16_t es_score_of(uint16_t similarity);
void es_add_example(es_learnt *learnt, const es_summary *clip, uint16_t class_id);
/* Erase a class's examples, or the background's, from row `first` on. A class goes with its last.
 */
void es_remove_examples(es_learnt *learnt, uint16_t class_id, int first);

/* mirroring.c */
uint32_t es_mirror_weight(const es_mirroring *record, int32_t given_lead);
void es_compare_all(es_learnt *learnt);
void es_compare_with_earlier(es_learnt *learnt, int example);

/* spotting.c */
typedef struct {
    int32_t window_ms;
    int32_t hold_ms;  /* the label must have held this long, */
    int32_t seen_ms;  /* and the window must hold this much motion, */
    int32_t pause_ms; /* unless the motion has stopped for this long */
} es_timing;
void es_begin_spotter(es_spotter *spotter, uint32_t time_ms);
int es_advance(es_spotter *spotter, es_bag *bag, const es_timing *timing, uint32_t time_ms);
int32_t es_median_age(const es_spotter *spotter, int32_t codes, uint32_t time_ms);
void es_decide(const es_learnt *learnt, es_scratch *scratch, int place, const es_timing *timing,
               uint32_t time_ms);
void es_spot(const es_learnt *learnt, es_scratch *scratch, es_bag *bag, uint32_t time_ms);

#endif
