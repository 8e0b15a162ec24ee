/* The default method for pictures, in integers. Each file follows the Python module of its name,
 * which explains the method. `layout.py` explains the structs. */
#ifndef EDGESHOT_PICTURES_H
#define EDGESHOT_PICTURES_H

#include "edgeshot_stills.h"

typedef uint8_t es_view[3][SIDE][SIDE]; /* red, green and blue */
typedef int16_t es_plane[SIDE][SIDE];
enum { ES_PLANE_BITS = 14, ES_FEATURE_BITS = 15, ES_STEP_BITS = 22, ES_TOTAL_BITS = 10 };

/* bars.c, light.c, colour.c and subject.c. `planes` is scratch, and `view` loses its bars. */
void es_remove_bars(es_view view);
extern const uint16_t edgeshot_band_weights[BAND_REACH + 1]; /* by distance, Q12 */
void es_even_light(es_view view, es_plane planes[3]);        /* into Q12 */
extern const int16_t edgeshot_hue_filters[HUES][3];          /* Q8 */
void es_describe_colours(es_view view, es_subject *subject);
void es_find_subject(es_view view, es_plane planes[3], es_subject *subject);

/* warp.c. A distortion of the window's grid, which runs from -1 to 1; each is for x and for y. */
typedef struct {
    es_q16 by_x[2], by_y[2], offset[2];
    es_q16 moves[2][KNOTS][KNOTS];
} es_warp;
extern const es_q16 edgeshot_sample_points[WINDOW_SIDE + 2];
extern const int16_t edgeshot_knot_weights[WINDOW_SIDE + 2][KNOTS]; /* Q12 */
void es_no_warp(es_warp *warp);
void es_random_warp(es_warp *warp, const es_subject *subject, uint32_t *random);
void es_aim_warp(es_warp *warp, const es_subject *subject); /* at the plane's pixels */
void es_sample_row(const es_subject *subject, const es_warp *aimed, int y, int16_t *row);

/* edges.c. Features are Q15, and of unit length. */
void es_describe(const es_subject *subject, es_warp *warp, es_describing *work);
int64_t es_energy_of(const int16_t *values, int count);
void es_rescale(int16_t *values, int count, es_q16 length); /* unless they are all zero */
es_q16 es_score_factor(const int16_t *features);

/* vae.c. A score takes its class's centre, then each axis, and then any layers, in turn. */
typedef struct {
    const int16_t *features;
    int axes;
    int64_t input_total, total, squares, products; /* Q30; all but the first are the output's */
    int64_t input_squares;
    es_q16 along[HIDDEN], at_mean[HIDDEN], totals[HIDDEN]; /* for each axis */
    es_q16 units[HIDDEN + 1]; /* the last layer's outputs, and a one for the bias */
} es_scoring;
void es_begin_score(es_scoring *score, const int16_t *features, const es_centre *centre);
void es_add_axis(es_scoring *score, const es_axis *axis);
void es_apply_layer(es_scoring *score, const es_layer *layer, int is_last);
es_q16 es_end_score(es_scoring *score);

/* pca.c. It learns from `work->features`; the first are those of the picture itself. */
#ifndef EDGESHOT_RECOGNISE_ONLY
void es_follow_sample(es_pca *state, es_taught *taught, es_describing *work);
void es_finish_axes(const es_pca *state, es_taught *taught, es_describing *work);
#endif

/* planes.c, comparing.c and view.c. `grids` lie where the view will go. */
typedef struct {
    es_q16 right, down; /* how far the scene has moved in the frame, in its pixels */
    int is_elsewhere;
} es_comparison;
/* It puts the frame in the ground's light, and turns the ground's luma into the change. */
es_comparison es_compare_with_ground(es_finding *work, es_grids *grids);
void es_blur_cells(int32_t cells[CELLS_ACROSS][CELLS_ACROSS], es_q16 deviation);
void es_fill_holes(uint8_t *mask, int side);
void es_box_mean(const uint8_t *plane, int side, int reach, uint8_t *out);
void es_view_whole(const es_scene_frame *frame, es_view view);
void es_view_window(const es_scene_frame *frame, const es_q16 window[4], es_view view);
int es_cut_out(es_finding *work, es_view view); /* returns 0 if there is no subject */

#endif
