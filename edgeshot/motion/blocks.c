/* Block matching: how far the pixels around a cell have moved. */
#include "edgeshot_internal.h"

enum { WINDOW = 7, DISTANCE_COST = 7 };

#if ES_DSP
/* A row is two overlapping words; the second is shifted to lose the pixel that they share. */
typedef uint32_t block[WINDOW][2];

static inline uint32_t word_at(const uint8_t *bytes) {
    uint32_t word;
    es_copy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t add_differences(uint32_t left, uint32_t right, uint32_t total) {
    __asm__("usada8 %0, %1, %2, %0" : "+r"(total) : "r"(left), "r"(right));
    return total;
}

static void take(block out, const uint8_t *pixels, int32_t width) {
    for (int y = 0; y < WINDOW; y++) {
        out[y][0] = word_at(pixels + y * width);
        out[y][1] = word_at(pixels + y * width + 3) >> 8;
    }
}

static inline int32_t distance(block one, const uint8_t *pixels, int32_t width) {
    uint32_t total = 0;
    ES_UNROLL(7)
    for (int y = 0; y < WINDOW; y++) {
        total = add_differences(one[y][0], word_at(pixels + y * width), total);
        total = add_differences(one[y][1], word_at(pixels + y * width + 3) >> 8, total);
    }
    return (int32_t)total;
}
#else
typedef uint8_t block[WINDOW][WINDOW];

static void take(block out, const uint8_t *pixels, int32_t width) {
    for (int y = 0; y < WINDOW; y++) es_copy(out[y], pixels + y * width, WINDOW);
}

ES_APART static int32_t distance(block one, const uint8_t *pixels, int32_t width) {
    int32_t total = 0;
    for (int y = 0; y < WINDOW; y++) {
        ES_UNROLL(7)
        for (int x = 0; x < WINDOW; x++) {
            total += es_abs(one[y][x] - pixels[y * width + x]);
            ES_KEEP_ORDER(total);
        }
    }
    return total;
}
#endif

void es_match(const es_frames *frames, int32_t y, int32_t x, int32_t *right, int32_t *down) {
    const int32_t height = frames->rows * CELL, width = frames->columns * CELL;
    const int32_t top = es_clamp(y - 2, 0, height - WINDOW),
                  left = es_clamp(x - 2, 0, width - WINDOW);
    const int32_t last_down = es_min(EDGESHOT_REACH / 2, top),
                  last_right = es_min(EDGESHOT_REACH, left);
    const uint8_t *origin = frames->before + top * width + left;
    block now;
    take(now, frames->after + top * width + left, width);

    int32_t best = distance(now, origin, width);
    *right = *down = 0;
    for (int32_t v = es_max(-(EDGESHOT_REACH / 2), top + WINDOW - height); v <= last_down; v++) {
        for (int32_t u = es_max(-EDGESHOT_REACH, left + WINDOW - width); u <= last_right; u++) {
            int32_t cost = distance(now, origin - (v * width + u), width);
            cost += DISTANCE_COST * (es_abs(v) + es_abs(u));
            if (cost < best) {
                best = cost;
                *right = u;
                *down = v;
            }
        }
    }
}
