/* Blobs -> movers: which blobs are one body, and which mover of the last frame that body is. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
static int has_dragged_within(const es_mover *mover, uint32_t time_ms, int32_t last_ms) {
    return mover->dragging_ms > 0 && time_ms - mover->dragged_ms <= (uint32_t)last_ms;
}

int es_has_mostly_travelled(const es_mover *mover) {
    return 2 * mover->dragging_ms > mover->moving_ms;
}

/* Whether its motion of `age_ms` ago was travel. A gesture may drag the anchor, but briefly. */
int es_was_travelling(const es_mover *mover, uint32_t time_ms, int32_t age_ms) {
    const int32_t lapse_ms = TRAVELLING_MS + (es_has_mostly_travelled(mover) ? age_ms : 0);
    return has_dragged_within(mover, time_ms, lapse_ms);
}

/* The share of `one` that lies in `other`, Q8. */
static int32_t overlap(const es_box *one, const es_box *other) {
    const int32_t across = es_min(one->right, other->right) - es_max(one->left, other->left);
    const int32_t down = es_min(one->bottom, other->bottom) - es_max(one->top, other->top);
    const int32_t area = (one->right - one->left) * (one->bottom - one->top);
    ES_ASSERT(area > 0);
    return Q8_ONE * es_max(across, 0) * es_max(down, 0) / area;
}

/* The mover that has moved most of late among those that touch `body`, or else are near it. */
static es_mover *mover_near(es_mover *movers, const es_box *body) {
    es_mover *best = NULL;
    int64_t best_claim = -1;
    for (es_mover *mover = movers; mover < movers + EDGESHOT_BAGS; mover++) {
        if (!mover->id || !es_are_near(&mover->box, body, FOLLOWING_REACH)) continue;
        const int64_t claim = overlap(&mover->box, body) * mover->lasting.mass;
        if (claim > best_claim) best = mover, best_claim = claim;
    }
    return best;
}

/* Whether these blobs are two different movers, of which one is travelling. */
static int are_passing(es_mover *movers, const es_box *one, const es_box *other, uint32_t now) {
    const es_mover *first = mover_near(movers, one), *second = mover_near(movers, other);
    if (!first || !second || first == second) return 0;
    return has_dragged_within(first, now, TRAVELLING_MS) ||
           has_dragged_within(second, now, TRAVELLING_MS);
}

/* Let each blob join the first heavier one that is near, unless one is passing the other. */
static void join_limbs(es_scene *scene, uint32_t now) {
    for (es_box *limb = scene->blobs + 1; limb < scene->blobs + MAX_BLOBS; limb++) {
        for (es_box *body = scene->blobs; body < limb && limb->heat; body++) {
            if (!body->heat || !es_are_near(body, limb, BODY_REACH)) continue;
            if (are_passing(scene->movers, body, limb, now)) continue;
            if (es_are_near(body, limb, 0) || Q8_ONE * limb->heat >= MIN_LIMB_HEAT * body->heat)
                es_absorb(body, limb);
            limb->heat = 0;
        }
    }
}

/* The place of the resting mover that has moved least, or else of a much cooler one. A mover whose
 * event is open keeps its place. */
static es_mover *place_for(es_mover *movers, const es_spotter *spotters, const es_box *body,
                           uint32_t now) {
    es_mover *resting = NULL, *coolest = NULL;
    for (int place = 0; place < EDGESHOT_BAGS; place++) {
        es_mover *mover = &movers[place];
        if (spotters[place].open != NO_CLASS) continue;
        if (!mover->id || mover->seen_ms != now) {
            if (!resting || mover->motion < resting->motion) resting = mover;
        } else if (!coolest || mover->box.heat < coolest->box.heat) {
            coolest = mover;
        }
    }
    if (resting || !coolest) return resting;
    return body->heat >= DISPLACING_HEAT * coolest->box.heat ? coolest : NULL;
}

/* Free its place. */
void es_forget_mover(es_mover *mover) {
    mover->id = 0;
    mover->motion = mover->dragging_ms = mover->moving_ms = mover->slow_ms = 0;
    mover->travel = mover->is_active = 0;
    es_fill(&mover->lasting, 0, sizeof mover->lasting);
    es_fill(&mover->recent, 0, sizeof mover->recent);
}

/* If the frames have changed size, carry each mover's box over to the new grid of tiles. */
void es_regrid(es_scene *scene, int32_t rows, int32_t columns) {
    es_scene_state *state = &scene->state;
    if (rows == state->rows && columns == state->columns) return;
    for (es_mover *mover = scene->movers; mover < scene->movers + EDGESHOT_BAGS; mover++) {
        if (!mover->id) continue;
        es_box *box = &mover->box;
        box->left = box->left * columns / state->columns;
        box->top = box->top * rows / state->rows;
        box->right = (box->right * columns - 1) / state->columns + 1;
        box->bottom = (box->bottom * rows - 1) / state->rows + 1;
        mover->anchor = mover->anchor * columns / state->columns;
        es_fill(&mover->lasting, 0, sizeof mover->lasting);
        es_fill(&mover->recent, 0, sizeof mover->recent);
    }
    state->rows = rows;
    state->columns = columns;
    es_fill(scene->habits, 0, sizeof scene->habits);
}

/* Give each body in `scene->blobs` to a mover. One that is new has a box, and no `motion` yet. */
void es_follow(es_scene *scene, const es_spotter *spotters, uint32_t time_ms) {
    join_limbs(scene, time_ms);
    for (es_box *body = scene->blobs; body < scene->blobs + MAX_BLOBS; body++) {
        es_mover *mover = body->heat ? mover_near(scene->movers, body) : NULL;
        if (mover && mover->seen_ms == time_ms) {
            es_absorb(&mover->box, body);
        } else if (mover) {
            mover->box = *body;
            mover->seen_ms = time_ms;
            body->heat = 0;
        }
    }
    for (es_box *body = scene->blobs; body < scene->blobs + MAX_BLOBS; body++) {
        es_mover *mover = body->heat ? place_for(scene->movers, spotters, body, time_ms) : NULL;
        if (!mover) continue;
        es_forget_mover(mover);
        mover->id = ++scene->state.last_id;
        mover->seen_ms = time_ms;
        mover->box = *body;
    }
}
#endif
