/* Reading the pixel formats that cameras give. */
#ifndef EDGESHOT_PIXELS_H
#define EDGESHOT_PIXELS_H

#include "edgeshot_config.h"
#include "edgeshot_frame.h"
#include "edgeshot_integers.h"

/* A run is `count` pixels of a row, from its column `first`. */
int32_t es_bytes_a_pixel(int32_t format);
void es_read_grey(int32_t format, const uint8_t *row, int32_t first, int32_t count, uint8_t *grey);
void es_read_rgb(int32_t format, const uint8_t *row, int32_t first, int32_t count,
                 uint8_t *const planes[3]);
/* Colour as JPEG has it. Python's is OpenCV's. */
typedef struct {
    uint8_t red, green, blue;
} es_rgb;
enum { ES_NO_CHROMA = 128 };
static inline uint8_t es_byte(int32_t value) { return (uint8_t)es_clamp(value, 0, UINT8_MAX); }
static inline uint8_t es_luma_of(es_rgb pixel) {
    return (uint8_t)((9798 * pixel.red + 19235 * pixel.green + 3735 * pixel.blue + 16384) >> 15);
}
static inline uint8_t es_red_chroma(int32_t red, int32_t luma) {
    return es_byte(ES_NO_CHROMA + ((730 * (red - luma) + 512) >> 10));
}
static inline uint8_t es_blue_chroma(int32_t blue, int32_t luma) {
    return es_byte(ES_NO_CHROMA + ((578 * (blue - luma) + 512) >> 10));
}
static inline es_rgb es_rgb_of(int32_t luma, int32_t red_chroma, int32_t blue_chroma) {
    const int32_t red = red_chroma - ES_NO_CHROMA, blue = blue_chroma - ES_NO_CHROMA;
    const es_rgb pixel = {es_byte(luma + ((1436 * red + 512) >> 10)),
                          es_byte(luma - ((731 * red + 352 * blue + 512) >> 10)),
                          es_byte(luma + ((1815 * blue + 512) >> 10))};
    return pixel;
}

#endif
