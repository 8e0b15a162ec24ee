/* Reading a meter, in integers. Each file follows the Python module of its name, which explains
 * the method. `meters/chip.py` explains the structs. */
#ifndef EDGESHOT_METER_H
#define EDGESHOT_METER_H

#include "edgeshot_problem.h"
#include "edgeshot_stills.h"

typedef uint8_t es_cell[HEIGHT][WIDTH];
typedef es_q16 es_outcomes[OUTCOMES]; /* probabilities */

/* row.c. A point is a complex number, in widths of the photo. */
typedef struct {
    es_q16 x, y;
} es_point;
typedef struct {
    es_point first, pitch; /* the first cell's centre, and the step to the next */
    es_point across, down; /* a cell's top edge, and its left one */
} es_row;
typedef struct {
    es_point turn, shift;
} es_move;
extern const es_row edgeshot_row;
es_point es_times(es_point one, es_point other);
es_point es_centre_at(const es_row *row, int place);
es_row es_moved(const es_row *row, es_move move);
es_row es_shifted(const es_row *row, es_q16 right, es_q16 down); /* by shares of a cell */
es_row es_scaled(const es_row *row, es_q16 width, es_q16 height);
void es_cut_cell(const edgeshot_frame *photo, const es_row *row, int place, es_cell cell);

/* alignment.c. A landmark's patch is of the halved detail, with a mean of zero. */
typedef struct {
    int16_t x, y; /* its centre */
    int8_t patch[PATCH_SIDE][PATCH_SIDE];
} es_landmark;
extern const es_landmark edgeshot_landmarks[EDGESHOT_LANDMARKS + 1];
edgeshot_problem es_find_move(const edgeshot_frame *photo, es_aligning *work, es_move *move);

/* features.c and network.c. Features are Q12, less TYPICAL_FEATURE. */
typedef struct {
    const int8_t *weights; /* for each run of four outputs: inputs x those four */
    const int32_t *steps;  /* what a unit of each output's weights is worth, Q24 */
    const es_q16 *biases;
    int inputs, outputs;
} es_layer;
extern const es_layer edgeshot_layers[LAYERS];
extern const uint16_t edgeshot_fine_down[ROWS + 2][1 + FINE_TAPS];
extern const uint16_t edgeshot_fine_across[COLUMNS + 2][1 + FINE_TAPS];
extern const uint16_t edgeshot_around_down[ZONE_ROWS][ZONE_ROWS];
extern const uint16_t edgeshot_around_across[ZONE_COLUMNS][ZONE_COLUMNS];
void es_describe_cell(es_classifying *work);
void es_classify_features(es_classifying *work, es_outcomes outcomes);

/* reading.c */
typedef struct {
    int64_t sums[OUTCOMES], weight;
} es_combining;
void es_add_view(es_combining *views, const es_outcomes outcomes);
void es_combine(const es_combining *views, es_outcomes outcomes);
es_q16 es_clarity(const es_outcomes outcomes);
void es_measure_cell(es_cell cell, es_place *place);
void es_read_digits(const es_place *places, es_digit digits[EDGESHOT_DIGITS]);

/* face.c. If `cells` is not NULL, each place's cell is kept there. */
extern const es_q16 edgeshot_views[VIEW_COUNT][3];
edgeshot_problem es_read_face(const edgeshot_frame *photo, es_work *work, es_cell *cells,
                              es_digit digits[EDGESHOT_DIGITS]);

/* guard.c */
void es_trust(es_history *history, es_doubts *doubts, int64_t count); /* which the user has typed */
void es_wait(es_history *history, es_doubts *doubts, uint32_t time_ms);
int es_judge_count(es_history *history, es_doubts *doubts, int64_t count,
                   int is_clear); /* 1 if it is now trusted */

/* watcher.c: take note of a reading, and return whether to give it. */
int es_accepts(es_history *history, es_doubts *doubts, int64_t count, es_q16 score,
               es_q16 last_offset);

#endif
