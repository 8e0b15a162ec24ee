/* Reading the pixel formats that cameras give. */
#include "edgeshot_pixels.h"

int32_t es_bytes_a_pixel(int32_t format) {
    return format == EDGESHOT_GREY ? 1 : format == EDGESHOT_RGB888 ? 3 : 2;
}

/* Each colour's top bits are repeated under it, so that white is 255. */
static inline es_rgb from_565(uint32_t high, uint32_t low) {
    const uint32_t red = high >> 3, green = (high & 7) << 3 | low >> 5, blue = low & 31;
    const es_rgb pixel = {(uint8_t)(red << 3 | red >> 2), (uint8_t)(green << 2 | green >> 4),
                          (uint8_t)(blue << 3 | blue >> 2)};
    return pixel;
}

static ES_INLINE es_rgb pixel_at(int32_t format, const uint8_t *row, int32_t x) {
    if (format == EDGESHOT_RGB565) return from_565(row[2 * x + 1], row[2 * x]);
    if (format == EDGESHOT_RGB565_BIG_ENDIAN) return from_565(row[2 * x], row[2 * x + 1]);
    if (format == EDGESHOT_YUYV) {
        const uint8_t *pair = row + 2 * (x & ~1);
        return es_rgb_of(row[2 * x], pair[3], pair[1]);
    }
    const es_rgb pixel = {row[3 * x], row[3 * x + 1], row[3 * x + 2]};
    return pixel;
}

void es_read_grey(int32_t format, const uint8_t *row, int32_t first, int32_t count, uint8_t *grey) {
    const int32_t end = first + count, step = es_bytes_a_pixel(format);
    if (format == EDGESHOT_GREY || format == EDGESHOT_YUYV) {
        for (int32_t x = first; x < end; x++) *grey++ = row[step * x];
    } else {
        for (int32_t x = first; x < end; x++) *grey++ = es_luma_of(pixel_at(format, row, x));
    }
}

#if !EDGESHOT_ACTIONS
static ES_INLINE void read_rgb(int32_t format, const uint8_t *row, int32_t first, int32_t count,
                               uint8_t *const planes[3]) {
    uint8_t *red = planes[0], *green = planes[1], *blue = planes[2];
    for (int32_t x = first; x < first + count; x++) {
        const es_rgb pixel = pixel_at(format, row, x);
        *red++ = pixel.red, *green++ = pixel.green, *blue++ = pixel.blue;
    }
}

/* Each format gets a loop of its own. */
void es_read_rgb(int32_t format, const uint8_t *row, int32_t first, int32_t count,
                 uint8_t *const planes[3]) {
    ES_ASSERT(format != EDGESHOT_GREY);
    if (format == EDGESHOT_RGB565) read_rgb(EDGESHOT_RGB565, row, first, count, planes);
    if (format == EDGESHOT_RGB565_BIG_ENDIAN)
        read_rgb(EDGESHOT_RGB565_BIG_ENDIAN, row, first, count, planes);
    if (format == EDGESHOT_YUYV) read_rgb(EDGESHOT_YUYV, row, first, count, planes);
    if (format == EDGESHOT_RGB888) read_rgb(EDGESHOT_RGB888, row, first, count, planes);
}
#endif
