/* The tuned kernels of blocks.py, which explains them. */
#include "edgeshot_kernels.h"

#if ES_ARM_DSP
/* A row is two overlapping words; the second is shifted to lose the pixel that they share. */
typedef uint32_t block[BLOCK][2];

static void load_block(block out, const uint8_t *pixels, int32_t width) {
    for (int y = 0; y < BLOCK; y++) {
        out[y][0] = es_word_at(pixels + y * width);
        out[y][1] = es_word_at(pixels + y * width + 3) >> 8;
    }
}

static inline int32_t distance(block one, const uint8_t *pixels, int32_t width) {
    uint32_t total = 0;
    ES_UNROLL(7)
    for (int y = 0; y < BLOCK; y++) {
        total = es_add_differences(one[y][0], es_word_at(pixels + y * width), total);
        total = es_add_differences(one[y][1], es_word_at(pixels + y * width + 3) >> 8, total);
    }
    return (int32_t)total;
}
#else
typedef uint8_t block[BLOCK][BLOCK];

static void load_block(block out, const uint8_t *pixels, int32_t width) {
    for (int y = 0; y < BLOCK; y++) es_copy(out[y], pixels + y * width, BLOCK);
}

ES_NOINLINE static int32_t distance(block one, const uint8_t *pixels, int32_t width) {
    int32_t total = 0;
    for (int y = 0; y < BLOCK; y++) {
        ES_UNROLL(7)
        for (int x = 0; x < BLOCK; x++) {
            total += es_abs(one[y][x] - pixels[y * width + x]);
            ES_KEEP_ORDER(total);
        }
    }
    return total;
}
#endif

/* Apart, and with `best` in memory, so that the loop has the registers. */
ES_NOINLINE static void search(const uint8_t *before, const uint8_t *after, int32_t height,
                               int32_t width, int32_t y, int32_t x, int32_t reach, es_shift *best) {
    ES_ASSERT(height >= BLOCK && width >= BLOCK);
    const int32_t top = es_blocks_block_start(y, height), left = es_blocks_block_start(x, width);
    const int32_t first_down = es_max(-(reach / 2), top + BLOCK - height);
    const int32_t first_right = es_max(-reach, left + BLOCK - width);
    const int32_t last_down = es_min(reach / 2, top);
    const int32_t last_right = es_min(reach, left);
    const uint8_t *origin = before + top * width + left;
    block now;
    load_block(now, after + top * width + left, width);

    int32_t best_cost = distance(now, origin, width);
    for (int32_t down = first_down; down <= last_down; down++) {
        for (int32_t right = first_right; right <= last_right; right++) {
            int32_t cost = distance(now, origin - (down * width + right), width);
            cost += DISTANCE_COST * (es_abs(down) + es_abs(right));
            if (cost < best_cost) {
                best_cost = cost;
                best->right = right;
                best->down = down;
            }
        }
    }
}

es_shift es_blocks_match(const uint8_t *before, const uint8_t *after, int32_t height, int32_t width,
                         int32_t y, int32_t x, int32_t reach) {
    es_shift best = {0, 0};
    search(before, after, height, width, y, x, reach, &best);
    return best;
}

#if EDGESHOT_SCENES
int32_t es_blocks_match_all(const uint8_t *before, const uint8_t *after, int32_t height,
                            int32_t width, const uint8_t *strengths, int32_t rows, int32_t columns,
                            int32_t moving, int32_t reach) {
    int32_t all_costs[2 * MAX_SHARED_REACH + 1] = {0}, *const costs = all_costs + MAX_SHARED_REACH;
    ES_ASSERT(reach <= MAX_SHARED_REACH);
    for (int32_t at = 0, index = 0; at < rows * columns; at++) {
        if (!strengths[at] || !es_integers_is_picked(index++, SHARED_BLOCKS, moving, 0)) continue;
        const int32_t top = es_blocks_block_start(at / columns * CELL, height);
        const int32_t left = es_blocks_block_start(at % columns * CELL, width);
        block now;
        load_block(now, after + top * width + left, width);
        for (int32_t right = -reach; right <= reach; right++) {
            const int32_t source = es_clamp(left - right, 0, width - BLOCK);
            costs[right] += distance(now, before + top * width + source, width);
        }
    }
    int32_t best_right = 0, best = SHARED_ERROR * costs[0] / Q8_ONE;
    for (int32_t right = -reach; right <= reach; right++) {
        if (costs[right] < best) best_right = right, best = costs[right];
    }
    return best_right;
}
#endif
