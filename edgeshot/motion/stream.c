/* One scale's way through a stream: which frames it looks at, and the order of the stages. */
#include "edgeshot_motion.h"

es_scale es_scale_in(es_pools *pools, int index) {
    static const int32_t cells[EDGESHOT_SCALES] = EDGESHOT_CELLS_BY_SCALE;
    ES_ASSERT(index >= 0 && index < EDGESHOT_LIVE_SCALES);
    int32_t first = 0;
    for (int earlier = 0; earlier < index && earlier < EDGESHOT_SCALES; earlier++)
        first += cells[earlier];
    const es_scale scale = {
        .state = &pools->states[index],
        .cells = cells[index],
        .row_sums = pools->row_sums + (uint32_t)first / MIN_SIDE * CELL,
        .pixels = (uint8_t *)(pools->pixels + first),
        .fields = (es_cell *)(pools->fields + first),
        .strengths = pools->strengths,
    };
    return scale;
}

static uint8_t *pixels(const es_scale *scale, int32_t slot) {
    return scale->pixels + slot * scale->cells * CELL * CELL;
}

static es_cell *field(const es_scale *scale, int32_t slot) {
    ES_ASSERT(slot >= 0 && slot < HISTORY);
    return scale->fields + slot * scale->cells;
}

void es_begin_stream(es_scale_state *state) { state->rows = state->columns = 0; }

static int32_t use_of_frame(const es_scale_state *state, es_grid grid, uint32_t time_ms) {
    const int32_t waited = es_since(time_ms, state->looked_ms);
    if (grid.rows != state->rows || grid.columns != state->columns) return RESTART;
    if (waited < 0 || waited > BREAK_MS) return RESTART;
    return waited < TICK_MS ? SKIP : COMPARE;
}

void es_begin_frame(const es_scale *scale, const es_frame *frame) {
    es_scale_state *state = scale->state;
    const es_grid grid = es_grid_for(scale->cells, frame->width, frame->height);
    state->use = use_of_frame(state, grid, frame->time_ms);
    if (state->use == SKIP) return;
    state->looked_ms = frame->time_ms;
    state->rows = grid.rows;
    state->columns = grid.columns;
    es_shrink_begin(scale, frame);
}

void es_take_row(const es_scale *scale, const es_frame *frame, const uint8_t *row) {
    if (scale->state->use != SKIP)
        es_shrink_row(scale, frame, row, pixels(scale, 1 - scale->state->reference));
}

/* Make the frame just shrunk the reference, with a still past. */
static void restart(const es_scale *scale, uint32_t time_ms) {
    es_scale_state *state = scale->state;
    state->reference = 1 - state->reference;
    es_fill(&state->centre, 0, sizeof state->centre);
    for (int slot = 0; slot < HISTORY; slot++) state->field_ms[slot] = time_ms;
    es_fill(scale->fields, 0, (size_t)(HISTORY * scale->cells) * sizeof(es_cell));
}

/* Of the two older fields, the one that ended nearer to MOMENT_GAP_MS before the newest. */
static int32_t earlier_moment(const es_scale_state *state) {
    const int32_t oldest = (state->newest + 1) % HISTORY, previous = (state->newest + 2) % HISTORY;
    const uint32_t now = state->field_ms[state->newest];
    const int32_t oldest_error = es_abs(es_since(now, state->field_ms[oldest]) - MOMENT_GAP_MS);
    const int32_t previous_error = es_abs(es_since(now, state->field_ms[previous]) - MOMENT_GAP_MS);
    return oldest_error <= previous_error ? oldest : previous;
}

void es_end_frame(const es_scale *scale, const es_frame *frame, const es_sink *sink) {
    es_scale_state *state = scale->state;
    const int32_t rows = state->rows, columns = state->columns;
    ES_ASSERT(state->use == SKIP || state->rows_done == rows * CELL);
    if (state->use == RESTART) restart(scale, frame->time_ms);
    if (state->use != COMPARE) return;

    const es_frame_pair frames = {pixels(scale, state->reference),
                                  pixels(scale, 1 - state->reference), rows, columns};
    const int32_t moving = es_find_change(&frames, scale->strengths);
    const int32_t elapsed_ms = es_since(frame->time_ms, state->field_ms[state->newest]);
    if (!moving && elapsed_ms < REPEAT_MS) return;
    state->reference = 1 - state->reference;
    state->newest = (state->newest + 1) % HISTORY;
    state->field_ms[state->newest] = frame->time_ms;

    const int32_t allowance_ms = es_min(elapsed_ms, MAX_ALLOWANCE_MS);
    const int32_t matches = EDGESHOT_MATCHES_PER_SECOND * allowance_ms / MS_PER_SECOND;
    es_cell *later = field(scale, state->newest);
    es_find_flow(&frames, scale->strengths, moving, matches, later);
    es_track(&state->centre, later, rows, columns, elapsed_ms);
    if (moving) {
        const int32_t rate = es_limit_rate(sink->bag, EDGESHOT_PATCHES_PER_SECOND);
        const es_moments moments = {field(scale, earlier_moment(state)), later, rows, columns};
        const es_mover mover = es_locate(&state->centre);
        es_offer_patches(sink, &moments, &mover, rate * allowance_ms / MS_PER_SECOND,
                         scale->strengths);
    }
}
