/* The video front end: frames -> flow -> patches, offered to a bag. Each file gives the same bytes
 * as the Python module of its name, which explains the method. */
#ifndef EDGESHOT_MOTION_H
#define EDGESHOT_MOTION_H

#include "edgeshot_sparse.h"

/* A cell of a flow field: its CHANNELS, indexed by RIGHT, DOWN and STRENGTH. */
typedef int8_t es_cell[CHANNELS];

/* One scale's share of the pools. */
typedef struct {
    es_scale_state *state;
    int32_t cells;      /* the most that its working frame has */
    uint32_t *row_sums; /* one for each pixel of a working row */
    uint8_t *pixels;    /* two working frames of `cells` cells */
    es_cell *fields;    /* HISTORY flow fields of `cells` cells */
    uint8_t *strengths; /* one for each cell; the scales share it */
} es_scale;

/* Where patches go. */
typedef struct {
    const es_learnt *learnt;
    es_scratch *scratch;
    es_bag *bag;
} es_sink;

/* flow.c and blocks.c */
#if ES_ARM_DSP
static inline uint32_t es_word_at(const uint8_t *bytes) {
    uint32_t word;
    es_copy(&word, bytes, sizeof word);
    return word;
}

/* Add the differences between the four bytes of two words. */
static inline uint32_t es_add_differences(uint32_t left, uint32_t right, uint32_t total) {
    __asm__("usada8 %0, %1, %2, %0" : "+r"(total) : "r"(left), "r"(right));
    return total;
}
#endif
typedef struct {
    const uint8_t *before, *after; /* working frames */
    int32_t rows, columns;         /* of cells */
} es_frame_pair;
typedef struct {
    int32_t right, down;
} es_shift;
typedef struct {
    int32_t matches;     /* the cells that are block matched */
    int32_t reach;       /* pixels that a match looks sideways, and half that vertically */
    int32_t step;        /* the subpixels of flow that a pixel of a match stands for */
    int32_t drift_share; /* Q8: of the mean sideways flow, which is removed */
    int32_t shift; /* pixels right that the whole mover went, and `before` has been moved already */
} es_search_plan;
int32_t es_median(const uint8_t *values, int32_t count);
int32_t es_measure_change(const es_frame_pair *frames, uint8_t *changes);
int32_t es_find_change(const es_frame_pair *frames, uint8_t *strengths);
void es_find_flow(const es_frame_pair *frames, const uint8_t *strengths, int32_t moving,
                  const es_search_plan *search, es_cell *field);
void es_match(const es_frame_pair *frames, int32_t y, int32_t x, int32_t reach, es_shift *best);
int32_t es_match_all(const es_frame_pair *frames, const uint8_t *strengths, int32_t moving,
                     int32_t reach);

/* zones.c */
typedef struct {
    int32_t x, y;               /* the centre of motion, in STEPS of a half cell */
    int32_t middle_half_height; /* of the middle row of zones, in the same unit */
} es_zoning;
void es_track(es_centre *centre, es_cell *field, int32_t rows, int32_t columns, int32_t elapsed_ms);
es_zoning es_locate(const es_centre *centre);
int32_t es_zone_of(const es_zoning *zoning, int32_t row, int32_t column);
int32_t es_mirror_zone(int32_t zone);
int32_t es_band_of(int32_t offset, int32_t half_of_middle);

/* places.c */
typedef struct {
    int32_t left, top, side; /* in subpixels of the scene, as if the mover had never travelled */
} es_window;
uint32_t es_place_of(const es_window *window, int32_t row, int32_t column);

/* patches.c. `marks` is scratch, with a byte for each cell. */
typedef struct {
    es_cell *earlier, *later; /* flow fields */
    int32_t rows, columns;    /* of cells */
} es_field_pair;
#if EDGESHOT_PLACES
typedef es_window es_locator; /* what tells where a patch lies */
#else
typedef es_zoning es_locator;
#endif
void es_offer_patches(const es_sink *sink, const es_field_pair *fields, const es_locator *locator,
                      int32_t quota, uint8_t *marks);

/* stream.c. A frame is begun, then each row of its crop is taken, and then it is ended. */
es_scale es_scale_in(es_pools *pools, int index);
uint8_t *es_pixels_of(const es_scale *scale, int32_t slot);
void es_restart_moments(es_moments *moments, uint32_t time_ms);
int32_t es_next_moment(es_moments *moments, uint32_t time_ms);
int32_t es_earlier_moment(const es_moments *moments);
void es_begin_stream(es_scale_state *state);
void es_begin_frame(const es_scale *scale, const es_frame *frame);
void es_add_row(const es_scale *scale, const es_frame *frame, int32_t y, const uint8_t *row);
void es_end_frame(const es_scale *scale, const es_frame *frame, const es_sink *sink);

#endif
