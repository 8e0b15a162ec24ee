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
        .row_sums = pools->row_sums + (uint32_t)first / MIN_SIDE * EDGESHOT_CELL_SIDE,
        .pixels = (uint8_t *)(pools->pixels + first),
#if !EDGESHOT_SCENES
        .fields = (es_cell *)(pools->fields + first),
#endif
        .strengths = pools->strengths,
    };
    return scale;
}

uint8_t *es_pixels_of(const es_scale *scale, int32_t slot) {
    return scale->pixels + slot * scale->cells * EDGESHOT_CELL_PIXELS;
}

void es_begin_stream(es_scale_state *state) { state->rows = state->columns = 0; }

typedef struct {
    int32_t rows, columns; /* of cells */
} es_grid;

/* The grid of at most `cells` cells that are nearest to square on this frame. */
static es_grid grid_for(int32_t cells, int32_t width, int32_t height) {
    const uint32_t twice_columns =
        es_isqrt(4u * (uint32_t)cells * (uint32_t)width / (uint32_t)height);
    es_grid grid;
    grid.columns = es_clamp((int32_t)(twice_columns + 1) / 2, MIN_SIDE, cells / MIN_SIDE);
    grid.rows = cells / grid.columns;
    return grid;
}

static int32_t use_of_frame(const es_scale_state *state, es_grid grid, uint32_t time_ms) {
    const int32_t waited = es_since(time_ms, state->looked_ms);
    if (grid.rows != state->rows || grid.columns != state->columns) return RESTART;
    if (waited < 0 || waited > BREAK_MS) return RESTART;
    return waited < TICK_MS ? SKIP : COMPARE;
}

void es_begin_frame(const es_scale *scale, const es_frame *frame) {
    es_scale_state *state = scale->state;
    int32_t cells = scale->cells;
#if EDGESHOT_SCENES /* a frame that is smaller than the scene is not enlarged */
    cells = es_clamp(frame->width * frame->height / (TILE * TILE), MIN_SIDE * MIN_SIDE, cells);
#endif
    const es_grid grid = grid_for(cells, frame->width, frame->height);
    state->use = use_of_frame(state, grid, frame->time_ms);
    if (state->use == SKIP) return;
    state->looked_ms = frame->time_ms;
    state->rows = grid.rows;
    state->columns = grid.columns;
    ES_ASSERT(state->columns <= scale->cells / MIN_SIDE); /* which `row_sums` is sized for */
}

void es_add_row(const es_scale *scale, const es_frame *frame, int32_t y, const uint8_t *row) {
    const es_scale_state *state = scale->state;
    const es_resizing sizes = {frame->width, frame->height, state->columns * EDGESHOT_CELL_SIDE,
                               state->rows * EDGESHOT_CELL_SIDE};
    es_shrink_row(&sizes, y, row, scale->row_sums, es_pixels_of(scale, 1 - state->reference));
}

void es_restart_moments(es_moments *moments, uint32_t time_ms) {
    for (int slot = 0; slot < HISTORY; slot++) moments->field_ms[slot] = time_ms;
}

/* Give the oldest field's slot to one that ends now, and return it. */
int32_t es_next_moment(es_moments *moments, uint32_t time_ms) {
    moments->newest = (moments->newest + 1) % HISTORY;
    moments->field_ms[moments->newest] = time_ms;
    return moments->newest;
}

/* Of the two older fields, the one that ended nearer to MOMENT_GAP_MS before the newest. */
int32_t es_earlier_moment(const es_moments *moments) {
    const uint32_t *ended = moments->field_ms, now = ended[moments->newest];
    const int32_t oldest = (moments->newest + 1) % HISTORY, previous = (oldest + 1) % HISTORY;
    const int32_t oldest_error = es_abs(es_since(now, ended[oldest]) - MOMENT_GAP_MS);
    const int32_t previous_error = es_abs(es_since(now, ended[previous]) - MOMENT_GAP_MS);
    return oldest_error <= previous_error ? oldest : previous;
}

#if !EDGESHOT_SCENES
static es_cell *field(const es_scale *scale, int32_t slot) {
    ES_ASSERT(slot >= 0 && slot < HISTORY);
    return scale->fields + slot * scale->cells;
}

/* Make the frame just shrunk the reference, with a still past. */
static void restart(const es_scale *scale, uint32_t time_ms) {
    es_scale_state *state = scale->state;
    state->reference = 1 - state->reference;
    es_fill(&state->centre, 0, sizeof state->centre);
    es_restart_moments(&state->moments, time_ms);
    es_fill(scale->fields, 0, (size_t)(HISTORY * scale->cells) * sizeof(es_cell));
}

void es_end_frame(const es_scale *scale, const es_frame *frame, const es_sink *sink) {
    es_scale_state *state = scale->state;
    const int32_t rows = state->rows, columns = state->columns;
    if (state->use == RESTART) restart(scale, frame->time_ms);
    if (state->use != COMPARE) return;

    const es_frame_pair frames = {es_pixels_of(scale, state->reference),
                                  es_pixels_of(scale, 1 - state->reference), rows, columns};
    const int32_t moving = es_find_change(&frames, scale->strengths);
    es_moments *moments = &state->moments;
    const int32_t elapsed_ms = es_since(frame->time_ms, moments->field_ms[moments->newest]);
    if (!moving && elapsed_ms < REPEAT_MS) return;
    state->reference = 1 - state->reference;

    const int32_t allowance_ms = es_min(elapsed_ms, MAX_ALLOWANCE_MS);
    const es_search_plan search = {EDGESHOT_MATCHES_PER_SECOND * allowance_ms / MS_PER_SECOND,
                                   EDGESHOT_REACH, SUBPIXELS, DRIFT_SHARE, 0};
    es_cell *later = field(scale, es_next_moment(moments, frame->time_ms));
    es_find_flow(&frames, scale->strengths, moving, &search, later);
    es_track(&state->centre, later, rows, columns, elapsed_ms);
    if (moving) {
        const int32_t rate = es_limit_rate(sink->bag, EDGESHOT_PATCHES_PER_SECOND);
        const es_field_pair fields = {field(scale, es_earlier_moment(moments)), later, rows,
                                      columns};
        const es_zoning zoning = es_locate(&state->centre);
        es_offer_patches(sink, &fields, &zoning, rate * allowance_ms / MS_PER_SECOND,
                         scale->strengths);
    }
}
#endif
