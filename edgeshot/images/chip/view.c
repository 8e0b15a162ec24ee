/* A frame of the scene -> the small picture that the classes see of it. */
#include "edgeshot_pictures.h"

enum {
    CELL_SIDE = SCENE_SIDE / CELLS_ACROSS,
    MIN_CELL_MASS = 2 * UINT8_MAX, /* the subject grows only into a cell with this much change */
    MIN_MASS = SCENE_MIN_AREA * UINT8_MAX * SCENE_SIDE / SCENE_GRID * SCENE_SIDE / SCENE_GRID,
    WEIGHT_BITS = 8,
    MAX_REACHED = 5 /* pixels along a side that one of the view's is the mean of */
};

/* The pixels of the frame that lie under one of the view's, along one axis. */
typedef struct {
    int16_t first, nearest;
    uint8_t count;
    uint16_t weights[MAX_REACHED];
} footprint;

static footprint footprint_of(int index, es_q16 centre, es_q16 length) {
    const es_q16 pitch = es_clamp(length / SIDE, ES_ONE, (MAX_REACHED - 1) * ES_ONE);
    const es_q16 middle = centre + es_mul(es_centre_of(index, SIDE), length / 2);
    const es_q16 start = middle - pitch / 2, end = start + pitch;
    footprint under = {(int16_t)es_max(start >> 16, 0),
                       (int16_t)es_clamp(middle >> 16, 0, SCENE_SIDE - 1),
                       0,
                       {0}};
    for (int at = under.first; at * ES_ONE < end && at < SCENE_SIDE; at++) {
        const es_q16 overlap = es_min(end, (at + 1) * ES_ONE) - es_max(start, at * ES_ONE);
        under.weights[under.count++] = (uint16_t)(((overlap << WEIGHT_BITS) + pitch / 2) / pitch);
    }
    return under;
}

/* A window is its centre and its size, in pixels from the frame's corner. */
static void resize(const es_scene_frame *frame, const es_q16 window[4], int32_t outside,
                   es_view view) {
    footprint across[SIDE];
    for (int x = 0; x < SIDE; x++) across[x] = footprint_of(x, window[0], window[2]);
    for (int y = 0; y < SIDE; y++) {
        const footprint down = footprint_of(y, window[1], window[3]);
        for (int x = 0; x < SIDE; x++) {
            const footprint *beside = &across[x];
            int32_t sum = 0;
            for (int row = 0; row < down.count; row++) {
                const uint8_t *luma = frame->luma[down.first + row];
                int32_t line = 0;
                for (int at = 0; at < beside->count; at++)
                    line += beside->weights[at] * (luma[beside->first + at] - outside);
                sum += down.weights[row] * line;
            }
            const int32_t luma = es_byte(outside + es_round_shift(sum, 2 * WEIGHT_BITS));
            const int is_inside = down.count && beside->count;
            const int32_t red =
                is_inside ? frame->chroma[0][down.nearest / 2][beside->nearest / 2] : ES_NO_CHROMA;
            const int32_t blue =
                is_inside ? frame->chroma[1][down.nearest / 2][beside->nearest / 2] : ES_NO_CHROMA;
            es_rgb pixel = {(uint8_t)luma, (uint8_t)luma, (uint8_t)luma};
            if (red != ES_NO_CHROMA || blue != ES_NO_CHROMA) pixel = es_rgb_of(luma, red, blue);
            view[0][y][x] = pixel.red, view[1][y][x] = pixel.green, view[2][y][x] = pixel.blue;
        }
    }
}

void es_view_window(const es_scene_frame *frame, const es_q16 window[4], es_view view) {
    resize(frame, window, 0, view);
}

void es_view_whole(const es_scene_frame *frame, es_view view) {
    const es_q16 whole[] = {SCENE_SIDE * ES_HALF, SCENE_SIDE * ES_HALF, SCENE_SIDE * ES_ONE,
                            SCENE_SIDE * ES_ONE};
    resize(frame, whole, 0, view);
}

/* Keep the change where enough around it has changed too, and sum that by cell. */
static void remove_specks(uint8_t *changed, uint8_t *around,
                          int32_t masses[CELLS_ACROSS][CELLS_ACROSS]) {
    const int32_t least = (SCENE_SPECK_SHARE_Q16 - SCENE_SPECK_WIDTH_Q16 / 2) * UINT8_MAX / ES_ONE;
    es_box_mean(changed, SCENE_SIDE, 2, around);
    es_fill(masses, 0, CELLS_ACROSS * sizeof masses[0]);
    for (int at = 0; at < SCENE_SIDE * SCENE_SIDE; at++) {
        if (!changed[at]) continue;
        const int32_t share = es_byte((around[at] - least) * ES_ONE / SCENE_SPECK_WIDTH_Q16);
        changed[at] = (uint8_t)(changed[at] * share / UINT8_MAX);
        masses[at / SCENE_SIDE / CELL_SIDE][at % SCENE_SIDE / CELL_SIDE] += changed[at];
    }
}

/* The cells of the subject, as bits of each row. It grows from where the change is densest. */
static void grow(es_finding *work, uint32_t subject[CELLS_ACROSS]) {
    uint32_t changed[CELLS_ACROSS] = {0};
    int seed = 0;
    for (int cell = 0; cell < CELLS_ACROSS * CELLS_ACROSS; cell++)
        changed[cell / CELLS_ACROSS] |=
            (uint32_t)(ES_FLAT(int32_t, work->weights)[cell] >= MIN_CELL_MASS)
            << cell % CELLS_ACROSS;
    es_blur_cells(work->weights, SCENE_SEED_BLUR_Q16 * CELLS_ACROSS / SCENE_GRID);
    for (int cell = 0; cell < CELLS_ACROSS * CELLS_ACROSS; cell++) {
        if (ES_FLAT(int32_t, work->weights)[cell] > ES_FLAT(int32_t, work->weights)[seed])
            seed = cell;
    }
    es_fill(subject, 0, sizeof changed);
    subject[seed / CELLS_ACROSS] = 1u << seed % CELLS_ACROSS;
    for (int step = 0; step <= SCENE_GROWTH_STEPS + 1; step++) { /* the last takes in its fringe */
        uint32_t above = 0;
        for (int row = 0; row < CELLS_ACROSS; row++) {
            const uint32_t near =
                above | subject[row] | (row + 1 < CELLS_ACROSS ? subject[row + 1] : 0);
            above = subject[row];
            subject[row] =
                (near | near << 1 | near >> 1) & (step > SCENE_GROWTH_STEPS ? ~0u : changed[row]);
        }
    }
}

typedef struct {
    int32_t mass, luma;
    int64_t x, y, squares; /* of places in half pixels */
} mask_sums;

static mask_sums sums_of(uint8_t mask[SCENE_SIDE][SCENE_SIDE], const es_scene_frame *frame) {
    mask_sums sums = {0, 0, 0, 0, 0};
    for (int y = 0; y < SCENE_SIDE; y++) {
        for (int x = 0; x < SCENE_SIDE; x++) {
            const int32_t mass = mask[y][x], across = 2 * x + 1, down = 2 * y + 1;
            if (!mass) continue;
            sums.mass += mass;
            sums.luma += mass * frame->luma[y][x];
            sums.x += mass * across, sums.y += mass * down;
            sums.squares += mass * (across * across + down * down);
        }
    }
    return sums;
}

static void set_on_backdrop(es_scene_frame *frame, uint8_t mask[SCENE_SIDE][SCENE_SIDE],
                            int32_t backdrop) {
    uint8_t *luma = ES_FLAT(uint8_t, frame->luma);
    const uint8_t *cover = ES_FLAT(uint8_t, mask);
    for (int at = 0; at < SCENE_SIDE * SCENE_SIDE; at++)
        luma[at] = (uint8_t)(cover[at] ? backdrop + (luma[at] - backdrop) * cover[at] / UINT8_MAX
                                       : backdrop);
    for (int y = 0; y < SCENE_SIDE / 2; y++) {
        for (int x = 0; x < SCENE_SIDE / 2; x++) {
            if (mask[2 * y][2 * x] + mask[2 * y + 1][2 * x + 1] <= UINT8_MAX)
                frame->chroma[0][y][x] = frame->chroma[1][y][x] = ES_NO_CHROMA;
        }
    }
}

int es_cut_out(es_finding *work, es_view view) {
    uint8_t (*mask)[SCENE_SIDE] = work->other.ground.luma;
    uint32_t subject[CELLS_ACROSS];
    remove_specks(ES_FLAT(uint8_t, mask), ES_FLAT(uint8_t, view), work->weights);
    grow(work, subject);
    for (int y = 0; y < SCENE_SIDE; y++) {
        for (int cell = 0; cell < CELLS_ACROSS; cell++) {
            if (!(subject[y / CELL_SIDE] >> cell & 1))
                es_fill(&mask[y][cell * CELL_SIDE], 0, CELL_SIDE);
        }
    }
    es_fill_holes(ES_FLAT(uint8_t, mask), SCENE_SIDE);
    const mask_sums sums = sums_of(mask, &work->frame);
    if (sums.mass < MIN_MASS) return 0;

    const es_q16 x = es_ratio(sums.x, 2 * sums.mass), y = es_ratio(sums.y, 2 * sums.mass);
    const es_q16 spread =
        es_ratio(sums.squares, 8 * sums.mass) - es_square(x) / 2 - es_square(y) / 2;
    const es_q16 length = es_mul(SCENE_WINDOW_DEVIATIONS_Q16, es_sqrt(spread));
    const es_q16 window[] = {x, y, length, length};
    const int32_t backdrop = es_mul(SCENE_BACKDROP_SHARE_Q16, sums.luma / sums.mass);
    set_on_backdrop(&work->frame, mask, backdrop);
    resize(&work->frame, window, backdrop, view);
    return 1;
}
