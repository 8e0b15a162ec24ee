/* The layout of the arena. It is here so that its size is a constant; its fields are private. */
#ifndef EDGESHOT_STATE_H
#define EDGESHOT_STATE_H

#include <stddef.h>
#include <stdint.h>

#include "edgeshot_config.h"

#define EDGESHOT_VALUES 64     /* of a patch or an atom */
#define EDGESHOT_GROUPS 16     /* of atoms, each with a centroid */
#define EDGESHOT_CELL 3        /* working pixels along a cell's side */
#define EDGESHOT_MAX_SIDE 72   /* cells along a working frame's side */
#define EDGESHOT_HISTORY 3     /* flow fields */
#define EDGESHOT_SPANS 8       /* of the sliding window */
#define EDGESHOT_NAME_BYTES 22 /* for the label of a class that is first enrolled on the chip */

#ifdef EDGESHOT_RECOGNISE_ONLY
#define EDGESHOT_LIVE_SCALES 1
#define EDGESHOT_LIVE_CELLS EDGESHOT_CELLS
#else
#define EDGESHOT_LIVE_SCALES EDGESHOT_SCALES
#define EDGESHOT_LIVE_CELLS EDGESHOT_ALL_CELLS
#endif

typedef struct {
    uint16_t one_way, twin, twin_similarity, runner_up;
} edgeshot_class;

/* What has been learnt. With no padding between its fields, it is also the body of a blob. */
typedef struct {
    uint16_t examples, class_count;
    uint32_t random;
    int8_t atoms[EDGESHOT_STORED_ATOMS][EDGESHOT_VALUES];
    int8_t centroids[EDGESHOT_GROUPS][EDGESHOT_VALUES];
    uint32_t weights[EDGESHOT_STORED_ATOMS];
    uint32_t histograms[EDGESHOT_CAPACITY][EDGESHOT_SCALES][EDGESHOT_BINS];
    edgeshot_class classes[EDGESHOT_CAPACITY];
    uint16_t class_ids[EDGESHOT_CAPACITY];
    uint16_t self_similarity[EDGESHOT_CAPACITY];
    uint16_t lengths[EDGESHOT_CAPACITY][EDGESHOT_SCALES];
} edgeshot_learnt;

typedef struct {
    uint16_t exported; /* an index of the labels in flash; or 0xFFFF, and then `text` is it */
    char text[EDGESHOT_NAME_BYTES];
} edgeshot_name;

typedef struct {
    int8_t right, down, strength;
} edgeshot_flow;

/* The stream as seen at one size. */
typedef struct {
    int64_t mass, mass_x, mass_y, mass_yy; /* fading sums that locate the mover */
    uint32_t looked_ms, field_ms[EDGESHOT_HISTORY], random;
    int32_t first_cell, cells; /* its share of `pixels` and `fields` */
    int32_t rows, columns;     /* of cells; 0 before the first frame */
    int32_t reference, newest; /* slots of `pixels` and of `fields` */
    int32_t seen, kept;        /* patches offered to the sample, and codes in it */
    int32_t wanted;            /* what the frame that is arriving is for */
    int32_t shrunk_rows, room; /* how far shrinking it has come */
    uint32_t sums[EDGESHOT_MAX_SIDE * EDGESHOT_CELL];
    uint32_t sample[EDGESHOT_SAMPLE]; /* codes; at a clip's end, its histogram */
} edgeshot_scale;

typedef struct {
    uint32_t scored_ms, moved_ms, strong_ms, candidate_ms, span_ms[EDGESHOT_SPANS];
    uint16_t span_codes[EDGESHOT_SPANS], spans;
    uint16_t candidate, open, ended, started;
} edgeshot_watch;

typedef struct {
    uint32_t time_ms;
    int32_t next_row, rows_left;
    int32_t left, top, width, height; /* of the crop */
} edgeshot_frame;

typedef struct {
#ifndef EDGESHOT_RECOGNISE_ONLY
    edgeshot_learnt learnt;
    edgeshot_name names[EDGESHOT_CAPACITY];
    int8_t training_patches[EDGESHOT_TRAINING_PATCHES][EDGESHOT_VALUES];
#endif
    edgeshot_scale scales[EDGESHOT_LIVE_SCALES];
    edgeshot_watch watch;
    edgeshot_frame frame;
    int32_t mode;
    uint16_t similarity[EDGESHOT_CAPACITY + 1]; /* to each class; last, to the background */
    uint8_t pixels[2 * EDGESHOT_LIVE_CELLS * EDGESHOT_CELL * EDGESHOT_CELL];
    edgeshot_flow fields[EDGESHOT_HISTORY * EDGESHOT_LIVE_CELLS];
    uint8_t change[EDGESHOT_MOST_CELLS];
} edgeshot;

#endif
