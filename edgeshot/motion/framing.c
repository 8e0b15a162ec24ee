/* Where a mover's window lies, and how large it is, from where its tiles have moved. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
/* total x part / whole, without that product, which could pass 63 bits. */
static int64_t share(int64_t total, int64_t part, int64_t whole) {
    return total / whole * part + total % whole * part / whole;
}

/* Fade the mass, and the other sums by exactly the same ratio, so that no mean moves. */
static void fade(es_spread *spread, int32_t fade_ms, int32_t elapsed_ms) {
    if (spread->mass == 0) return;
    const int64_t before = spread->mass, after = before * fade_ms / (fade_ms + elapsed_ms);
    spread->mass = after;
    spread->x = share(spread->x, after, before);
    spread->y = share(spread->y, after, before);
    spread->xx = share(spread->xx, after, before);
    spread->yy = share(spread->yy, after, before);
    spread->centre_xx = share(spread->centre_xx, after, before);
    spread->centre_yy = share(spread->centre_yy, after, before);
}

static void add(es_spread *spread, const es_spread *frame) {
    spread->mass += frame->mass;
    spread->x += frame->x;
    spread->y += frame->y;
    spread->xx += frame->xx;
    spread->yy += frame->yy;
    spread->centre_xx += frame->x * frame->x / frame->mass;
    spread->centre_yy += frame->y * frame->y / frame->mass;
}

/* Returns whether any of its tiles moved. */
static int add_frame(es_mover *mover, const es_tiles *tiles) {
    const es_box around = es_around(&mover->box, tiles);
    es_spread frame = {0, 0, 0, 0, 0, 0, 0};
    for (int32_t row = around.top; row < around.bottom; row++) {
        for (int32_t column = around.left; column < around.right; column++) {
            const int32_t weight = tiles->strengths[row * tiles->columns + column];
            const int32_t across = 2 * column + 1, down = 2 * row + 1;
            if (!weight) continue;
            frame.mass += weight;
            frame.x += weight * across;
            frame.y += weight * down;
            frame.xx += (int64_t)(weight * across) * across;
            frame.yy += (int64_t)(weight * down) * down;
        }
    }
    if (frame.mass == 0) return 0;
    mover->motion += frame.mass;
    add(&mover->lasting, &frame);
    add(&mover->recent, &frame);
    return 1;
}

/* In subpixels. */
static int32_t mean(int64_t total, int64_t mass) { return (int32_t)(total * HALF_TILE / mass); }

/* In square subpixels. */
static int64_t mean_square(int64_t total, int64_t mass) {
    return total > 0 ? total * (HALF_TILE * HALF_TILE) / mass : 0;
}

static int32_t deviation_of(const es_spread *spread, int32_t x, int32_t y) {
    const int64_t variance_y = mean_square(spread->yy, spread->mass) - (int64_t)y * y;
    const int64_t variance_x = mean_square(spread->xx, spread->mass) - (int64_t)x * x;
    const int64_t limit_x =
        mean_square(spread->xx - spread->centre_xx, spread->mass) + PATH_VARIANCES * variance_y;
    const int64_t variance = ((variance_x < limit_x ? variance_x : limit_x) + variance_y) / 2;
    return variance > SUBPIXELS * SUBPIXELS ? (int32_t)es_isqrt64((uint64_t)variance) : SUBPIXELS;
}

/* Add this frame's strengths in and just around its box, and place its window afresh. */
void es_reframe(es_mover *mover, const es_tiles *tiles, uint32_t time_ms, int32_t elapsed_ms) {
    const int is_first = mover->motion == 0;
    fade(&mover->lasting, LASTING_MS, elapsed_ms);
    fade(&mover->recent, RECENT_MS, elapsed_ms);
    mover->is_active = mover->seen_ms == time_ms && add_frame(mover, tiles);
    if (!mover->is_active) return;
    const es_spread *lasting = &mover->lasting;
    const int32_t x = mean(lasting->x, lasting->mass), y = mean(lasting->y, lasting->mass);
    const int32_t deviation = deviation_of(lasting, x, y);

    const int32_t now_x = mean(mover->recent.x, mover->recent.mass);
    const int32_t longer = es_max(tiles->rows, tiles->columns) * TILE_SUBPIXELS;
    const int32_t largest = es_min(MAX_WINDOW_SHARE * longer / Q8_ONE, MAX_WINDOW);
    mover->side = es_clamp(WINDOW_DEVIATIONS * deviation, MIN_WINDOW, largest);
    mover->left = es_clamp(x, now_x - deviation, now_x + deviation) - mover->side / 2;
    mover->top = y - mover->side / 2;

    const int32_t leash = LEASH * deviation / Q8_ONE, anchor = is_first ? now_x : mover->anchor;
    mover->anchor = es_clamp(anchor, now_x - leash, now_x + leash);
    mover->moving_ms += elapsed_ms;
    if (elapsed_ms > SLOW_MS) mover->slow_ms += elapsed_ms;
    mover->travel = (mover->travel + mover->anchor - anchor) & TRAVEL_MASK;
    if (es_abs(mover->anchor - anchor) * STROLL_MS > deviation * elapsed_ms) {
        mover->dragging_ms += elapsed_ms;
        mover->dragged_ms = time_ms;
    }
}

int es_is_flitting(const es_mover *mover) {
    const es_spread *lasting = &mover->lasting;
    if (lasting->mass == 0) return 0;
    const int64_t within = lasting->xx - lasting->centre_xx + lasting->yy - lasting->centre_yy;
    const int64_t within_frames = mean_square(within, lasting->mass);
    const int64_t y = mean(lasting->y, lasting->mass);
    const int64_t of_centre = mean_square(lasting->centre_yy, lasting->mass) - y * y;
    const int is_speck = within_frames < SPECK_DEVIATION * SPECK_DEVIATION;
    return is_speck && Q8_ONE * of_centre > FLITTING_VARIANCES * within_frames;
}
#endif
