/* The tuned kernels of flow.py, which explains them. */
#include "edgeshot_kernels.h"

int32_t es_flow_median(const uint8_t *values, int32_t count) {
    uint16_t tally[UINT8_MAX + 1] = {0};
    ES_ASSERT(count > 0 && count <= UINT16_MAX);
    for (const uint8_t *end = values + count; values < end; values++) tally[*values]++;
    int32_t found = 0;
    for (int32_t up_to = tally[0]; 2 * up_to <= count; up_to += tally[found]) found++;
    return found;
}

/* The summed difference of a cell's pixels. `is_first` in its row, it has none on its left. */
static ES_INLINE uint32_t change_of(const uint8_t *before, const uint8_t *after, int32_t width,
                                    int is_first) {
    uint32_t total = 0;
    ES_UNROLL(3)
    for (int y = 0; y < CELL; y++, before += width, after += width) {
#if ES_ARM_DSP /* a word has one pixel too many, which is shifted out */
        total = is_first
                    ? es_add_differences(es_word_at(before) << 8, es_word_at(after) << 8, total)
                    : es_add_differences(es_word_at(before - 1) >> 8, es_word_at(after - 1) >> 8,
                                         total);
#else
        (void)is_first;
        ES_UNROLL(3)
        for (int x = 0; x < CELL; x++) total += (uint32_t)es_abs(after[x] - before[x]);
#endif
    }
    return (uint32_t)es_min((int32_t)(total >> 1), MAX_CHANGE);
}

int32_t es_flow_measure_change(const uint8_t *frame_before, const uint8_t *frame_after,
                               int32_t height, int32_t width, uint8_t *changes, int32_t rows,
                               int32_t columns) {
    ES_ASSERT(height == rows * CELL && width == columns * CELL);
    uint8_t *change = changes;
    for (int32_t row = 0; row < rows; row++) {
        const uint8_t *before = frame_before + row * CELL * width;
        const uint8_t *after = frame_after + row * CELL * width;
        *change++ = (uint8_t)change_of(before, after, width, 1);
        for (const uint8_t *end = change + columns - 1; change < end;)
            *change++ = (uint8_t)change_of(before += CELL, after += CELL, width, 0);
    }
    return es_flow_median(changes, rows * columns);
}
