/* The stream: each frame that a view looks at adds its patches' codes to the view's sample. */
#include "edgeshot_internal.h"

enum { TICK_MS = 64, MAX_ALLOWANCE_MS = 100, MOMENT_GAP_MS = 160, REPEAT_MS = 200 };
enum { MASS_SHIFT = 11, MAX_PATCH_MASS = 31 };
enum { SKIP, RESTART, COMPARE }; /* what a frame is wanted for */

static uint8_t *pixels(edgeshot *es, const edgeshot_view *view, int32_t slot) {
    return es->pixels + (2 * view->first_cell + slot * view->cells) * CELL * CELL;
}

static edgeshot_flow *field(edgeshot *es, const edgeshot_view *view, int32_t slot) {
    return es->fields + EDGESHOT_HISTORY * view->first_cell + slot * view->cells;
}

void es_begin(edgeshot *es, int32_t mode) {
    es->mode = mode;
    es->frame.rows_left = 0;
    for (edgeshot_view *view = es->views; view < es->views + EDGESHOT_LIVE_VIEWS; view++) {
        view->rows = view->columns = view->seen = view->kept = 0;
        view->random = EDGESHOT_RANDOM_STATE;
    }
    es_fill(&es->watch, 0, sizeof es->watch);
    es->watch.candidate = es->watch.open = es->watch.ended = es->watch.started = NOBODY;
}

void es_begin_frame(edgeshot *es, edgeshot_view *view) {
    int32_t rows, columns, waited = es_since(es->frame.time_ms, view->looked_ms);
    es_grid(view->cells, es->frame.width, es->frame.height, &rows, &columns);
    int follows =
        rows == view->rows && columns == view->columns && waited >= 0 && waited <= BREAK_MS;
    view->wanted = !follows ? RESTART : waited < TICK_MS ? SKIP : COMPARE;
    if (view->wanted == SKIP) return;
    view->looked_ms = es->frame.time_ms;
    view->rows = rows;
    view->columns = columns;
    es_shrink_begin(view, &es->frame);
}

void es_take_row(edgeshot *es, edgeshot_view *view, const uint8_t *row) {
    if (view->wanted != SKIP)
        es_shrink_row(view, &es->frame, row, pixels(es, view, 1 - view->reference));
}

/* While there is room, what held the slot moves to the end, so the sample stays shuffled. */
static void keep(edgeshot *es, edgeshot_view *view, int32_t slot, uint32_t code,
                 const int8_t *patch) {
    const int32_t end = view->kept;
    if (end < EDGESHOT_SAMPLE) view->sample[view->kept++] = view->sample[slot];
    view->sample[slot] = code;
#ifdef EDGESHOT_RECOGNISE_ONLY
    (void)es, (void)patch;
#else
    if (es->mode == ES_TEACH && view == es->views && slot < EDGESHOT_TRAINING_PATCHES) {
        if (end < EDGESHOT_TRAINING_PATCHES && end != slot)
            es_copy(es->training_patches[end], es->training_patches[slot], VALUES);
        es_copy(es->training_patches[slot], patch, VALUES);
    }
#endif
}

static void code_patch(edgeshot *es, edgeshot_view *view, int32_t slot, int8_t pair[2][VALUES],
                       int32_t zone) {
    int32_t keys[2];
    es_search_pair(ES_LEARNT(es), pair, keys);
    const int32_t mirrored = keys[1] > keys[0], atom = es_atom_of(keys[mirrored]);
    const int32_t product = es_dot(ES_LEARNT(es)->atoms[atom], pair[mirrored]);
    if (mirrored) zone += 2 - 2 * (zone % 3); /* as the stored atom would see it */
    const uint32_t bin = (uint32_t)(zone << 11 | atom << 2 | (product < 0) << 1 | mirrored);
    const uint32_t mass = (uint32_t)es_clamp(es_abs(product) >> MASS_SHIFT, 1, MAX_PATCH_MASS);
    keep(es, view, slot, bin << MASS_BITS | mass, pair[mirrored]);
}

/* Reservoir sampling; or, for a window, the next slot while there is one. */
static int32_t choose_slot(const edgeshot *es, edgeshot_view *view) {
    view->seen += view->seen < INT32_MAX;
    view->random = es_next_random(view->random);
    if (es->mode == ES_WATCH)
        return view->kept < EDGESHOT_SAMPLE / 2 ? view->kept : EDGESHOT_SAMPLE;
    return (int32_t)((uint64_t)view->random * (uint32_t)view->seen >> 32);
}

static void offer_patches(edgeshot *es, edgeshot_view *view, int32_t quota) {
    const int32_t last = (view->newest + 2) % EDGESHOT_HISTORY,
                  second_last = (view->newest + 1) % EDGESHOT_HISTORY;
    const uint32_t aim = view->field_ms[view->newest] - MOMENT_GAP_MS;
    const int nearer = es_abs(es_since(view->field_ms[second_last], aim)) <=
                       es_abs(es_since(view->field_ms[last], aim));
    const es_moments moments = {field(es, view, nearer ? second_last : last),
                                field(es, view, view->newest), view->rows, view->columns};

    int32_t total = 0, index = 0;
    for (int32_t row = 1; row < view->rows; row++) {
        for (int32_t column = 1; column < view->columns; column++) {
            total += es->change[row * view->columns + column] =
                (uint8_t)es_is_patch(&moments, row, column);
        }
    }
    const es_mover mover = es_locate(view);
    const int32_t phase = (int32_t)(view->random & 0xFFFF);
    for (int32_t row = 1; row < view->rows; row++) {
        for (int32_t column = 1; column < view->columns; column++) {
            if (!es->change[row * view->columns + column] ||
                !es_is_picked(++index, quota, total, phase))
                continue;
            int32_t slot = choose_slot(es, view);
            if (slot >= EDGESHOT_SAMPLE) continue;
            int8_t pair[2][VALUES];
            es_gather(&moments, row, column, pair);
            code_patch(es, view, slot, pair, es_zone(&mover, row, column));
        }
    }
}

/* Make the frame just shrunk the reference, with a still past. */
static void restart(edgeshot *es, edgeshot_view *view) {
    view->reference = 1 - view->reference;
    view->mass = view->mass_x = view->mass_y = view->mass_yy = 0;
    for (int slot = 0; slot < EDGESHOT_HISTORY; slot++) view->field_ms[slot] = es->frame.time_ms;
    es_fill(field(es, view, 0), 0,
            (size_t)(EDGESHOT_HISTORY * view->cells) * sizeof(edgeshot_flow));
}

void es_end_frame(edgeshot *es, edgeshot_view *view) {
    if (view->wanted == RESTART) restart(es, view);
    if (view->wanted != COMPARE) return;
    const es_frames frames = {pixels(es, view, view->reference),
                              pixels(es, view, 1 - view->reference), view->rows, view->columns};
    const int32_t moving = es_find_change(&frames, es->change);
    const int32_t elapsed = es_since(es->frame.time_ms, view->field_ms[view->newest]);
    if (!moving && elapsed < REPEAT_MS) return;
    view->reference = 1 - view->reference;
    view->newest = (view->newest + 1) % EDGESHOT_HISTORY;
    view->field_ms[view->newest] = es->frame.time_ms;

    const int32_t allowance = es_min(elapsed, MAX_ALLOWANCE_MS);
    es_find_flow(&frames, es->change, moving, EDGESHOT_MATCHES_PER_SECOND * allowance / 1000,
                 field(es, view, view->newest));
    es_track(view, field(es, view, view->newest), elapsed);
    int32_t rate = EDGESHOT_PATCHES_PER_SECOND;
    if (es->mode == ES_WATCH) rate = es_min(rate, 3 * EDGESHOT_SAMPLE / 8);
    if (moving) offer_patches(es, view, rate * allowance / 1000);
}
