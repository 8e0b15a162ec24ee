/* The order of the stages that turn a frame of the scene into each mover's patches. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
/* Forget every mover, and all that the scene has done. */
void es_begin_following(es_scene *scene) {
    scene->state.last_id = 0;
    es_fill(scene->habits, 0, sizeof scene->habits);
    for (int place = 0; place < EDGESHOT_BAGS; place++) es_forget_mover(&scene->movers[place]);
}

static es_tiles tiles_of(const es_scale *scale) {
    const es_tiles tiles = {scale->strengths, scale->state->rows, scale->state->columns};
    return tiles;
}

static int any_moves(const es_tiles *tiles) {
    for (int32_t tile = 0; tile < tiles->rows * tiles->columns; tile++) {
        if (tiles->strengths[tile]) return 1;
    }
    return 0;
}

/* What has a label is no curtain, however long it goes on. */
static void break_habits(es_scene *scene, const es_tiles *tiles, const es_box *box) {
    for (int32_t row = box->top; row < es_min(box->bottom, tiles->rows); row++) {
        for (int32_t column = box->left; column < es_min(box->right, tiles->columns); column++)
            scene->habits[row * tiles->columns + column] = 0;
    }
}

/* At a frame's end, move each mover's window. Returns the milliseconds since the frame that it was
 * compared with, or 0 if it was not. */
int32_t es_find_movers(es_scene *scene, es_spotter *spotters, const es_scale *scale,
                       uint32_t time_ms) {
    es_scene_state *state = &scene->state;
    const int32_t reference = scale->state->reference;
    if (scale->state->use == RESTART) {
        scale->state->reference = 1 - reference;
        state->compared_ms = time_ms;
        state->flashes = 0;
        es_regrid(scene, scale->state->rows, scale->state->columns);
        es_fill(scene->heat, 0, sizeof scene->heat);
        es_fill(scene->marks, CHANGED_NOW, sizeof scene->marks);
    }
    if (scale->state->use != COMPARE) return 0;

    const es_tiles tiles = tiles_of(scale);
    const es_scene_pair frames = {es_pixels_of(scale, reference),
                                  es_pixels_of(scale, 1 - reference), tiles.columns * TILE,
                                  tiles.rows * TILE};
    state->noise = es_find_strengths(&frames, es_steady(&frames), &tiles);
    const int32_t elapsed_ms = es_since(time_ms, state->compared_ms);
    if (state->noise == 0 && elapsed_ms < REPEAT_MS && !any_moves(&tiles)) return 0;
    scale->state->reference = 1 - reference;
    state->compared_ms = time_ms;

    es_drop_flashes(scene, &tiles, elapsed_ms);
    es_drop_habits_and_warm(scene, &tiles, elapsed_ms);
    es_find_blobs(scene, tiles.rows, tiles.columns);
    es_follow(scene, spotters, time_ms);
    for (int place = 0; place < EDGESHOT_BAGS; place++) {
        es_mover *mover = &scene->movers[place];
        if (mover->id && mover->motion == 0) { /* it is new */
            es_restart_moments(&mover->moments, time_ms);
            es_fill(scene->fields[place], 0, sizeof scene->fields[place]);
            es_begin_spotter(&spotters[place], time_ms);
        }
        if (spotters[place].open != NO_CLASS) break_habits(scene, &tiles, &mover->box);
        if (mover->id) es_reframe(mover, &tiles, time_ms, elapsed_ms);
    }
    return elapsed_ms;
}

/* After `es_find_movers`: find the flow in one mover's window, and offer its patches to its bag.
 * The active movers share the matches and patches of a second equally. */
void es_look_at(const es_sink *sink, es_scene *scene, const es_scale *scale, int place,
                int32_t elapsed_ms) {
    es_mover *mover = &scene->movers[place];
    if (sink->bag->state.mover_id != mover->id) es_hand_over(sink->bag, mover->id);
    es_cell *later =
        scene->fields[place][es_next_moment(&mover->moments, scene->state.compared_ms)];
    if (!mover->is_active || elapsed_ms > TOO_SLOW_MS) {
        es_fill(later, 0, sizeof scene->fields[place][0]);
        return;
    }

    const es_tiles tiles = tiles_of(scale);
    const int32_t now = scale->state->reference, noise = scene->state.noise;
    uint8_t *before = (uint8_t *)scene->pixels[0], *after = (uint8_t *)scene->pixels[1];
    es_cut(es_pixels_of(scale, 1 - now), &tiles, mover, noise, before, scale->row_sums);
    es_cut(es_pixels_of(scale, now), &tiles, mover, noise, after, scale->row_sums);
    const es_frame_pair windows = {before, after, EDGESHOT_WINDOW, EDGESHOT_WINDOW};
    const int32_t moving = es_find_moving_cells(&windows, mover, &tiles, scene->strengths);

    int32_t active = 0;
    for (int other = 0; other < EDGESHOT_BAGS; other++) active += scene->movers[other].is_active;
    ES_ASSERT(active > 0);
    const int32_t allowance_ms = es_min(elapsed_ms, MAX_ALLOWANCE_MS);
    const int32_t span_ms = elapsed_ms > WIDE_GAP_MS ? elapsed_ms : USUAL_MS;
    const int32_t shift =
        es_match_all(&windows, scene->strengths, moving, BODY_SHIFT * span_ms / USUAL_MS);
    es_slide(before, shift);
    const es_search_plan search = {
        .matches = EDGESHOT_MATCHES_PER_SECOND * allowance_ms / (MS_PER_SECOND * active),
        .reach = EDGESHOT_REACH * span_ms / USUAL_MS,
        .step = SUBPIXELS * USUAL_MS / span_ms,
        .drift_share = WINDOW_DRIFT_SHARE,
        .shift = shift,
    };
    es_find_flow(&windows, scene->strengths, moving, &search, later);
    if (moving) {
        const int32_t rate = es_limit_rate(sink->bag, EDGESHOT_PATCHES_PER_SECOND / active);
        es_cell *earlier = scene->fields[place][es_earlier_moment(&mover->moments)];
        const es_field_pair fields = {earlier, later, EDGESHOT_WINDOW, EDGESHOT_WINDOW};
        const es_window where = {mover->left - mover->travel, mover->top, mover->side};
        es_offer_patches(sink, &fields, &where, rate * elapsed_ms / MS_PER_SECOND,
                         scene->strengths);
    }
}

/* After each frame, while watching: score one mover's last seconds, and decide its events. */
void es_spot_mover(const es_sink *sink, es_scene *scene, int place, uint32_t time_ms) {
    const es_timing timing = {MOVER_WINDOW_MS, MOVER_HOLD_MS, SEEN_MS, PAUSE_MS};
    if (!es_advance(&sink->scratch->spotters[place], sink->bag, &timing, time_ms)) return;
    const int32_t kept = sink->bag->state.kept;
    if (kept < MIN_WINDOW_PATCHES) {
        es_clear_similarities(sink->scratch, place);
    } else {
        const es_mover *mover = &scene->movers[place];
        es_assign_zones(sink->bag, scene->zoned);
        const int32_t bins = es_summarise(scene->zoned, kept);
        /* The window still holds a walk for a while after the walker has stopped. */
        const int32_t age_ms = es_median_age(&sink->scratch->spotters[place], kept, time_ms);
        const es_query query =
            es_query_of_mover(sink->learnt, mover, scene->zoned, bins, es_coverage_of(kept, bins),
                              es_was_travelling(mover, time_ms, age_ms));
        es_compare(sink->learnt, sink->scratch, place, scene->zoned, bins, query);
    }
    es_decide(sink->learnt, sink->scratch, place, &timing, time_ms);
}
#endif
