/* Finding and following movers. Each file gives the same bytes as the Python module of its name,
 * which explains the method. A model that sees the whole frame has none of this. */
#ifndef EDGESHOT_MOVERS_H
#define EDGESHOT_MOVERS_H

#include "edgeshot_motion.h"

#if EDGESHOT_SCENES
typedef struct {
    uint8_t *before; /* which steadying shifts */
    const uint8_t *after;
    int32_t width, height; /* in pixels */
} es_scene_pair;

typedef struct {
    uint8_t *strengths; /* one for each tile of the scene */
    int32_t rows, columns;
} es_tiles;

/* The pixel, or the tile, that holds a position in subpixels, even left of or above the scene. */
static inline int32_t es_pixel_of(int32_t at) { return (at - (at & (SUBPIXELS - 1))) / SUBPIXELS; }
static inline int32_t es_tile_of(int32_t at) {
    return (at - (at & (TILE_SUBPIXELS - 1))) / TILE_SUBPIXELS;
}

/* A box with a tile more on each side, as far as the scene goes. */
static inline es_box es_around(const es_box *box, const es_tiles *tiles) {
    const es_box around = {es_max(box->left - 1, 0), es_max(box->top - 1, 0),
                           es_min(box->right + 1, tiles->columns),
                           es_min(box->bottom + 1, tiles->rows), box->heat};
    return around;
}

/* shake.c and change.c */
int es_steady(const es_scene_pair *frames);
void es_shift_line(uint8_t *pixels, int32_t stride, int32_t count, int32_t by);
int32_t es_find_strengths(const es_scene_pair *frames, int was_steadied, const es_tiles *tiles);
void es_drop_flashes(es_scene *scene, const es_tiles *tiles, int32_t elapsed_ms);
void es_drop_habits_and_warm(es_scene *scene, const es_tiles *tiles, int32_t elapsed_ms);

/* blobs.c */
void es_find_blobs(es_scene *scene, int32_t rows, int32_t columns);
void es_absorb(es_box *box, es_box *other);
int es_are_near(const es_box *one, const es_box *other, int32_t share);

/* movers.c and framing.c */
void es_follow(es_scene *scene, const es_spotter *spotters, uint32_t time_ms);
void es_forget_mover(es_mover *mover);
void es_regrid(es_scene *scene, int32_t rows, int32_t columns);
int es_has_mostly_travelled(const es_mover *mover);
int es_was_travelling(const es_mover *mover, uint32_t time_ms, int32_t age_ms);
int es_is_flitting(const es_mover *mover);
void es_reframe(es_mover *mover, const es_tiles *tiles, uint32_t time_ms, int32_t elapsed_ms);

/* window.c and places.c */
void es_cut(const uint8_t *frame, const es_tiles *tiles, const es_mover *mover, int32_t noise,
            uint8_t *out, uint32_t *sums);
void es_slide(uint8_t *pixels, int32_t right);
int32_t es_find_moving_cells(const es_frame_pair *windows, const es_mover *mover,
                             const es_tiles *tiles, uint8_t *strengths);
void es_assign_zones(const es_bag *bag, uint32_t *out);

/* rigour.c */
uint32_t es_as_example(uint32_t coverage);
es_query es_query_of_mover(const es_learnt *learnt, const es_mover *mover,
                           const uint32_t *histogram, int32_t bins, uint32_t coverage,
                           int is_travelling);

/* following.c */
void es_begin_following(es_scene *scene);
int32_t es_find_movers(es_scene *scene, es_spotter *spotters, const es_scale *scale,
                       uint32_t time_ms);
void es_look_at(const es_sink *sink, es_scene *scene, const es_scale *scale, int place,
                int32_t elapsed_ms);
void es_spot_mover(const es_sink *sink, es_scene *scene, int place, uint32_t time_ms);
#endif

#endif
