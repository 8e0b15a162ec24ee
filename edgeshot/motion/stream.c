/* The stream: each frame that a scale looks at adds its patches' codes to the scale's sample. */
#include "edgeshot_internal.h"

enum { TICK_MS = 64, MAX_ALLOWANCE_MS = 100, MOMENT_GAP_MS = 160, REPEAT_MS = 200 };
enum { MASS_SHIFT = 11, MAX_PATCH_MASS = 31 };
enum { SKIP, RESTART, COMPARE }; /* what a frame is wanted for */

static uint8_t *pixels(edgeshot *es, const edgeshot_scale *scale, int32_t slot) {
    return es->pixels + (2 * scale->first_cell + slot * scale->cells) * CELL * CELL;
}

static edgeshot_flow *field(edgeshot *es, const edgeshot_scale *scale, int32_t slot) {
    return es->fields + EDGESHOT_HISTORY * scale->first_cell + slot * scale->cells;
}

void es_begin(edgeshot *es, int32_t mode) {
    es->mode = mode;
    es->frame.rows_left = 0;
    for (edgeshot_scale *scale = es->scales; scale < es->scales + EDGESHOT_LIVE_SCALES; scale++) {
        scale->rows = scale->columns = scale->seen = scale->kept = 0;
        scale->random = EDGESHOT_RANDOM_STATE;
    }
    es_fill(&es->watch, 0, sizeof es->watch);
    es->watch.candidate = es->watch.open = es->watch.ended = es->watch.started = NO_CLASS;
}

void es_begin_frame(edgeshot *es, edgeshot_scale *scale) {
    int32_t rows, columns, waited = es_since(es->frame.time_ms, scale->looked_ms);
    es_grid(scale->cells, es->frame.width, es->frame.height, &rows, &columns);
    int follows =
        rows == scale->rows && columns == scale->columns && waited >= 0 && waited <= BREAK_MS;
    scale->wanted = !follows ? RESTART : waited < TICK_MS ? SKIP : COMPARE;
    if (scale->wanted == SKIP) return;
    scale->looked_ms = es->frame.time_ms;
    scale->rows = rows;
    scale->columns = columns;
    es_shrink_begin(scale, &es->frame);
}

void es_take_row(edgeshot *es, edgeshot_scale *scale, const uint8_t *row) {
    if (scale->wanted != SKIP)
        es_shrink_row(scale, &es->frame, row, pixels(es, scale, 1 - scale->reference));
}

/* While there is room, what held the slot moves to the end, so the sample stays shuffled. */
static void keep(edgeshot *es, edgeshot_scale *scale, int32_t slot, uint32_t code,
                 const int8_t *patch) {
    const int32_t end = scale->kept;
    if (end < EDGESHOT_SAMPLE) scale->sample[scale->kept++] = scale->sample[slot];
    scale->sample[slot] = code;
#ifdef EDGESHOT_RECOGNISE_ONLY
    (void)es, (void)patch;
#else
    if (es->mode == ES_TEACH && scale == es->scales && slot < EDGESHOT_TRAINING_PATCHES) {
        if (end < EDGESHOT_TRAINING_PATCHES && end != slot)
            es_copy(es->training_patches[end], es->training_patches[slot], VALUES);
        es_copy(es->training_patches[slot], patch, VALUES);
    }
#endif
}

static void code_patch(edgeshot *es, edgeshot_scale *scale, int32_t slot, int8_t pair[2][VALUES],
                       int32_t zone) {
    int32_t keys[2];
    es_search_pair(ES_LEARNT(es), pair, keys);
    const int32_t mirrored = keys[1] > keys[0], atom = es_atom_of(keys[mirrored]);
    const int32_t product = es_dot(ES_LEARNT(es)->atoms[atom], pair[mirrored]);
    if (mirrored) zone += 2 - 2 * (zone % 3); /* as the stored atom would see it */
    const uint32_t bin = (uint32_t)(zone << 11 | atom << 2 | (product < 0) << 1 | mirrored);
    const uint32_t mass = (uint32_t)es_clamp(es_abs(product) >> MASS_SHIFT, 1, MAX_PATCH_MASS);
    keep(es, scale, slot, bin << MASS_BITS | mass, pair[mirrored]);
}

/* Reservoir sampling; or, for a window, the next slot while there is one. */
static int32_t choose_slot(const edgeshot *es, edgeshot_scale *scale) {
    scale->seen += scale->seen < INT32_MAX;
    scale->random = es_next_random(scale->random);
    if (es->mode == ES_WATCH)
        return scale->kept < EDGESHOT_SAMPLE / 2 ? scale->kept : EDGESHOT_SAMPLE;
    return (int32_t)((uint64_t)scale->random * (uint32_t)scale->seen >> 32);
}

static void offer_patches(edgeshot *es, edgeshot_scale *scale, int32_t quota) {
    const int32_t last = (scale->newest + 2) % EDGESHOT_HISTORY,
                  second_last = (scale->newest + 1) % EDGESHOT_HISTORY;
    const uint32_t aim = scale->field_ms[scale->newest] - MOMENT_GAP_MS;
    const int nearer = es_abs(es_since(scale->field_ms[second_last], aim)) <=
                       es_abs(es_since(scale->field_ms[last], aim));
    const es_moments moments = {field(es, scale, nearer ? second_last : last),
                                field(es, scale, scale->newest), scale->rows, scale->columns};

    int32_t total = 0, index = 0;
    for (int32_t row = 1; row < scale->rows; row++) {
        for (int32_t column = 1; column < scale->columns; column++) {
            total += es->change[row * scale->columns + column] =
                (uint8_t)es_is_patch(&moments, row, column);
        }
    }
    const es_mover mover = es_locate(scale);
    const int32_t phase = (int32_t)(scale->random & 0xFFFF);
    for (int32_t row = 1; row < scale->rows; row++) {
        for (int32_t column = 1; column < scale->columns; column++) {
            if (!es->change[row * scale->columns + column] ||
                !es_is_picked(++index, quota, total, phase))
                continue;
            int32_t slot = choose_slot(es, scale);
            if (slot >= EDGESHOT_SAMPLE) continue;
            int8_t pair[2][VALUES];
            es_gather(&moments, row, column, pair);
            code_patch(es, scale, slot, pair, es_zone(&mover, row, column));
        }
    }
}

/* Make the frame just shrunk the reference, with a still past. */
static void restart(edgeshot *es, edgeshot_scale *scale) {
    scale->reference = 1 - scale->reference;
    scale->mass = scale->mass_x = scale->mass_y = scale->mass_yy = 0;
    for (int slot = 0; slot < EDGESHOT_HISTORY; slot++) scale->field_ms[slot] = es->frame.time_ms;
    es_fill(field(es, scale, 0), 0,
            (size_t)(EDGESHOT_HISTORY * scale->cells) * sizeof(edgeshot_flow));
}

void es_end_frame(edgeshot *es, edgeshot_scale *scale) {
    if (scale->wanted == RESTART) restart(es, scale);
    if (scale->wanted != COMPARE) return;
    const es_frames frames = {pixels(es, scale, scale->reference),
                              pixels(es, scale, 1 - scale->reference), scale->rows, scale->columns};
    const int32_t moving = es_find_change(&frames, es->change);
    const int32_t elapsed = es_since(es->frame.time_ms, scale->field_ms[scale->newest]);
    if (!moving && elapsed < REPEAT_MS) return;
    scale->reference = 1 - scale->reference;
    scale->newest = (scale->newest + 1) % EDGESHOT_HISTORY;
    scale->field_ms[scale->newest] = es->frame.time_ms;

    const int32_t allowance = es_min(elapsed, MAX_ALLOWANCE_MS);
    es_find_flow(&frames, es->change, moving, EDGESHOT_MATCHES_PER_SECOND * allowance / 1000,
                 field(es, scale, scale->newest));
    es_track(scale, field(es, scale, scale->newest), elapsed);
    int32_t rate = EDGESHOT_PATCHES_PER_SECOND;
    if (es->mode == ES_WATCH) rate = es_min(rate, 3 * EDGESHOT_SAMPLE / 8);
    if (moving) offer_patches(es, scale, rate * allowance / 1000);
}
