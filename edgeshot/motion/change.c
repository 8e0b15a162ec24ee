/* Two frames of the scene -> how strongly each tile moves, leaving out what is no mover. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
enum { QUARTERS = 4 };

/* Write the sum of the pixels in each quarter of a tile, and return the sum of them all. */
static inline int32_t sum_quarters(const uint8_t *tile, int32_t width, int32_t out[QUARTERS]) {
    int32_t total = 0;
    ES_UNROLL(4)
    for (int quarter = 0; quarter < QUARTERS; quarter++) {
        const uint8_t *at = tile + quarter / 2 * 2 * width + quarter % 2 * 2;
        total += out[quarter] = at[0] + at[1] + at[width] + at[width + 1];
    }
    return total;
}

/* What is left of a tile's difference when a passing shadow or light is allowed for. */
static int32_t change_of(const uint8_t *before, const uint8_t *after, int32_t width) {
    int32_t olds[QUARTERS], news[QUARTERS], total = 0;
    const int32_t old_sum = sum_quarters(before, width, olds) + 1;
    const int32_t new_sum = sum_quarters(after, width, news) + 1;
    const int32_t gain =
        es_clamp(Q8_ONE * new_sum / old_sum, Q8_ONE - LIGHT_TOLERANCE, Q8_ONE + LIGHT_TOLERANCE);
    ES_UNROLL(4)
    for (int quarter = 0; quarter < QUARTERS; quarter++)
        total += es_abs(Q8_ONE * news[quarter] - gain * olds[quarter]);
    return total >> (Q8_BITS + CHANGE_SHIFT);
}

static int32_t blur_error(const uint8_t *tile, int32_t width) {
    int32_t total = 0;
    for (int y = 0; y < TILE; y++) {
        for (const uint8_t *at = tile + y * width; at < tile + y * width + TILE; at++)
            total += es_abs(at[-width] + at[width] + at[-1] + at[1] - 4 * *at);
    }
    return total >> BLUR_ERROR_SHIFT;
}

/* Write each tile's strength, 0 where it is still. Returns the median tile's change. */
int32_t es_find_strengths(const es_scene_pair *frames, int was_steadied, const es_tiles *tiles) {
    const int32_t rows = tiles->rows, columns = tiles->columns, width = frames->width;
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t column = 0; column < columns; column++) {
            const int32_t at = (row * width + column) * TILE;
            int32_t change = change_of(frames->before + at, frames->after + at, width);
            if (was_steadied) {
                const int inside = row > 0 && row < rows - 1 && column > 0 && column < columns - 1;
                change -= inside ? blur_error(frames->after + at, width) : change;
            }
            tiles->strengths[row * columns + column] = (uint8_t)es_clamp(change, 0, MAX_CHANGE);
        }
    }
    const int32_t typical = es_median(tiles->strengths, rows * columns);
    const int32_t noise = TILE_NOISE_FLOOR + TILE_NOISE_MEDIANS * typical / Q8_ONE;
    for (int32_t tile = 0; tile < rows * columns; tile++) {
        const int32_t strength = es_min(tiles->strengths[tile] - noise, MAX_TILE_STRENGTH);
        tiles->strengths[tile] = (uint8_t)(strength >= MIN_TILE_STRENGTH ? strength : 0);
    }
    return typical;
}

static int changed_near(const uint8_t *marks, const es_tiles *tiles, int32_t row, int32_t column,
                        int32_t reach) {
    const int32_t bottom = es_min(row + reach + 1, tiles->rows);
    const int32_t right = es_min(column + reach + 1, tiles->columns);
    for (int32_t y = es_max(row - reach, 0); y < bottom; y++) {
        for (int32_t x = es_max(column - reach, 0); x < right; x++) {
            if (marks[y * tiles->columns + x] & CHANGED_TWO_AGO) return 1;
        }
    }
    return 0;
}

/* Clear the tiles near which nothing changed two frames ago: rain, snow and glints. */
void es_drop_flashes(es_scene *scene, const es_tiles *tiles, int32_t elapsed_ms) {
    const int32_t count = tiles->rows * tiles->columns;
    for (int32_t tile = 0; tile < count; tile++) {
        const int32_t now = tiles->strengths[tile] ? CHANGED_NOW : 0;
        scene->marks[tile] = (uint8_t)((scene->marks[tile] << 1 | now) & CHANGE_MARKS);
    }
    if (elapsed_ms > WIDE_GAP_MS) return; /* a mover may by now be far from where it was */
    const int32_t reach =
        RAINY_TILES * scene->state.flashes >= count ? RAINY_REACH : CONFIRMING_REACH;
    scene->state.flashes = 0;
    for (int32_t tile = 0; tile < count; tile++) {
        if (!tiles->strengths[tile]) continue;
        if (changed_near(scene->marks, tiles, tile / tiles->columns, tile % tiles->columns, reach))
            continue;
        tiles->strengths[tile] = 0;
        scene->state.flashes++;
    }
}

/* Subtract what each tile always does, as under a curtain; then add the rest to its heat. */
void es_drop_habits_and_warm(es_scene *scene, const es_tiles *tiles, int32_t elapsed_ms) {
    ES_ASSERT(elapsed_ms > 0 && elapsed_ms < HABIT_MS);
    const int32_t kept_heat = Q8_ONE * HEAT_MS / (HEAT_MS + elapsed_ms);
    const int32_t learnt_share = (elapsed_ms << 2 * Q8_BITS) / HABIT_MS; /* Q16 */
    for (int32_t tile = 0; tile < tiles->rows * tiles->columns; tile++) {
        const int32_t habit = scene->habits[tile],
                      surprise = Q8_ONE * tiles->strengths[tile] - habit;
        scene->habits[tile] = (uint16_t)(habit + (surprise * learnt_share >> 2 * Q8_BITS));
        int32_t strength = tiles->strengths[tile] - (HABIT_MARGIN * habit >> Q8_BITS);
        if (strength < MIN_TILE_STRENGTH) strength = 0;
        tiles->strengths[tile] = (uint8_t)strength;
        const int32_t heat = (scene->heat[tile] * kept_heat >> Q8_BITS) + (strength >> HEAT_SHIFT);
        scene->heat[tile] = (uint8_t)es_min(heat, MAX_HEAT);
    }
}
#endif
