/* The tuned kernel of sampling.py, which explains it. */
#include "edgeshot_kernels.h"
#include "edgeshot_pixels.h"

int32_t es_sampling_level_in_colour(const es_photo *photo, int32_t x, int32_t y, int32_t channel) {
    const uint8_t *row = photo->pixels + (size_t)y * (size_t)photo->stride;
    uint8_t grey, red, green, blue;
    uint8_t *const planes[] = {&red, &green, &blue};
    if (channel == LUMA) {
        es_read_grey(photo->format, row, x, 1, &grey);
        return grey;
    }
    es_read_rgb(photo->format, row, x, 1, planes);
    return NO_REDNESS + ((2 * red - green - blue) >> 2);
}
