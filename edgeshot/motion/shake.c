/* The camera's own shake: measuring it between two frames, and taking it out of the first. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
static int32_t to_pixels(int32_t subpixels) {
    const int32_t half = subpixels > 0 ? SUBPIXELS / 2 : -(SUBPIXELS / 2);
    return es_clamp((subpixels + half) / SUBPIXELS, -MAX_SHAKE, MAX_SHAKE);
}

static int32_t bounded(int64_t subpixels) {
    const int32_t limit = MAX_SHAKE * SUBPIXELS;
    return subpixels > limit ? limit : subpixels < -limit ? -limit : (int32_t)subpixels;
}

/* Lucas and Kanade's estimate of how much further than `whole` pixels a region has moved. */
static es_shift vote(const es_scene_pair *frames, es_shift whole, int32_t region) {
    const int32_t width = frames->width, height = frames->height, margin = MAX_SHAKE + 1;
    const int32_t row = region / REGIONS_ACROSS, column = region % REGIONS_ACROSS;
    const int32_t top = es_max(row * height / REGIONS_ACROSS, margin);
    const int32_t left = es_max(column * width / REGIONS_ACROSS, margin);
    const int32_t bottom = es_min((row + 1) * height / REGIONS_ACROSS, height - margin);
    const int32_t right = es_min((column + 1) * width / REGIONS_ACROSS, width - margin);
    int32_t xx = SHAKE_DAMPING, yy = SHAKE_DAMPING, xy = 0, xt = 0, yt = 0;
    for (int32_t y = top; y < bottom; y += SAMPLE_STEP) {
        for (int32_t x = left; x < right; x += SAMPLE_STEP) {
            const uint8_t *now = frames->after + y * width + x;
            const uint8_t *then = frames->before + (y - whole.down) * width + x - whole.right;
            const int32_t by_x = now[1] - now[-1] + then[1] - then[-1];
            const int32_t by_y = now[width] - now[-width] + then[width] - then[-width];
            const int32_t by_time = *now - *then;
            xx += by_x * by_x, xy += by_x * by_y, yy += by_y * by_y;
            xt += by_x * by_time, yt += by_y * by_time;
        }
    }
    const int64_t unit = ((int64_t)xx * yy - (int64_t)xy * xy) / (DERIVATIVE_SCALE * SUBPIXELS);
    ES_ASSERT(unit > 0); /* because of the damping */
    const es_shift further = {bounded(((int64_t)xy * yt - (int64_t)yy * xt) / unit),
                              bounded(((int64_t)xy * xt - (int64_t)xx * yt) / unit)};
    return further;
}

/* The mean of the middle two. It sorts `values`. */
static int32_t median_vote(int32_t values[REGIONS]) {
    for (int sorted = 1; sorted < REGIONS; sorted++) {
        for (int at = sorted; at > 0 && values[at - 1] > values[at]; at--) {
            const int32_t larger = values[at - 1];
            values[at - 1] = values[at];
            values[at] = larger;
        }
    }
    return (values[REGIONS / 2 - 1] + values[REGIONS / 2]) / 2;
}

/* Move a row or a column forwards by this many subpixels, in place, interpolating linearly. */
void es_shift_line(uint8_t *pixels, int32_t stride, int32_t count, int32_t by) {
    if (by > 0) { /* walk it backwards, so that no pixel is read after it has been written */
        pixels += (count - 1) * stride;
        stride = -stride;
    }
    const int32_t whole = es_abs(by) / SUBPIXELS, part = es_abs(by) % SUBPIXELS;
    for (int32_t index = 0; index < count; index++) {
        const int32_t near = pixels[es_min(index + whole, count - 1) * stride];
        const int32_t far = pixels[es_min(index + whole + 1, count - 1) * stride];
        const uint32_t mixed = (uint32_t)((SUBPIXELS - part) * near + part * far);
        pixels[index * stride] = (uint8_t)((mixed + SUBPIXELS / 2) / SUBPIXELS);
    }
}

/* Shift `before` to where the camera pointed for `after`. Returns whether it had to. */
int es_steady(const es_scene_pair *frames) {
    es_shift shake = {0, 0};
    for (int step = 0; step < SHAKE_STEPS; step++) {
        const es_shift whole = {to_pixels(shake.right), to_pixels(shake.down)};
        int32_t rights[REGIONS], downs[REGIONS];
        for (int32_t region = 0; region < REGIONS; region++) {
            const es_shift further = vote(frames, whole, region);
            rights[region] = further.right;
            downs[region] = further.down;
        }
        shake.right = whole.right * SUBPIXELS + median_vote(rights);
        shake.down = whole.down * SUBPIXELS + median_vote(downs);
        if (to_pixels(shake.right) == whole.right && to_pixels(shake.down) == whole.down) break;
    }
    if (es_max(es_abs(shake.right), es_abs(shake.down)) < MIN_SHAKE) return 0;
    for (int32_t y = 0; y < frames->height; y++)
        es_shift_line(frames->before + y * frames->width, 1, frames->width, shake.right);
    for (int32_t x = 0; x < frames->width; x++)
        es_shift_line(frames->before + x, frames->width, frames->height, shake.down);
    return 1;
}
#endif
