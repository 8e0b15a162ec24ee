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

/* shrink.c */
typedef struct {
    int32_t rows, columns; /* of cells */
} es_grid;
es_grid es_grid_for(int32_t cells, int32_t width, int32_t height);
void es_shrink_begin(const es_scale *scale, const es_frame *frame);
/* Add a source row to the working frame `out`, which is whole after the frame's last row. */
void es_shrink_row(const es_scale *scale, const es_frame *frame, const uint8_t *row, uint8_t *out);

/* flow.c and blocks.c */
typedef struct {
    const uint8_t *before, *after; /* working frames */
    int32_t rows, columns;         /* of cells */
} es_frame_pair;
typedef struct {
    int32_t right, down;
} es_shift;
int32_t es_find_change(const es_frame_pair *frames, uint8_t *strengths);
void es_find_flow(const es_frame_pair *frames, const uint8_t *strengths, int32_t moving,
                  int32_t matches, es_cell *field);
void es_match(const es_frame_pair *frames, int32_t y, int32_t x, es_shift *best);

/* zones.c */
typedef struct {
    int32_t x, y;               /* the centre of motion, in STEPS of a half cell */
    int32_t middle_half_height; /* of the middle row of zones, in the same unit */
} es_mover;
void es_track(es_centre *centre, es_cell *field, int32_t rows, int32_t columns, int32_t elapsed_ms);
es_mover es_locate(const es_centre *centre);
int32_t es_zone_of(const es_mover *mover, int32_t row, int32_t column);
int32_t es_mirror_zone(int32_t zone);

/* patches.c. `marks` is scratch, with a byte for each cell. */
typedef struct {
    es_cell *earlier, *later; /* flow fields */
    int32_t rows, columns;    /* of cells */
} es_moments;
void es_offer_patches(const es_sink *sink, const es_moments *moments, const es_mover *mover,
                      int32_t quota, uint8_t *marks);

/* stream.c. A frame is begun, then each row of its crop is taken, and then it is ended. */
es_scale es_scale_in(es_pools *pools, int index);
void es_begin_stream(es_scale_state *state);
void es_begin_frame(const es_scale *scale, const es_frame *frame);
void es_take_row(const es_scale *scale, const es_frame *frame, const uint8_t *row);
void es_end_frame(const es_scale *scale, const es_frame *frame, const es_sink *sink);

#endif
