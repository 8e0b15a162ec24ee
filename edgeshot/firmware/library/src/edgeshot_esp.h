/* For an ESP32, under Arduino or ESP-IDF: its camera's frames, and a partition of its flash. */
#ifndef EDGESHOT_ESP_H
#define EDGESHOT_ESP_H

#include <esp_camera.h>
#include <esp_heap_caps.h>
#include <esp_partition.h>

#include "edgeshot_button.h"

/* Pictures gain from colour. Actions and meters are seen in grey, which takes half the memory. */
#define EDGESHOT_ESP_FORMAT (EDGESHOT_PICTURES ? PIXFORMAT_RGB565 : PIXFORMAT_GRAYSCALE)
#define EDGESHOT_ESP_SIZE                            \
    (EDGESHOT_FRAME_WIDTH <= 96    ? FRAMESIZE_96X96 \
     : EDGESHOT_FRAME_WIDTH <= 160 ? FRAMESIZE_QQVGA \
                                   : FRAMESIZE_QVGA)

/* In the chip's own RAM, as was planned; or failing that in PSRAM, which is slower. */
static inline edgeshot *edgeshot_esp_allocate(void) {
    void *arena = heap_caps_malloc(EDGESHOT_ARENA_BYTES, MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT);
    return (edgeshot *)(arena ? arena : heap_caps_malloc(EDGESHOT_ARENA_BYTES, MALLOC_CAP_SPIRAM));
}

static inline edgeshot_frame edgeshot_esp_frame(const camera_fb_t *shot) {
    const edgeshot_format format =
        shot->format == PIXFORMAT_RGB565 ? EDGESHOT_RGB565_BIG_ENDIAN : EDGESHOT_GREY;
    const edgeshot_frame frame = {shot->buf, format, (int)shot->width, (int)shot->height, 0};
    return frame;
}

#ifndef EDGESHOT_RECOGNISE_ONLY
#define EDGESHOT_ESP_SECTOR_BYTES 4096u
#define EDGESHOT_ESP_SLOT_BYTES \
    ((EDGESHOT_BLOB_BYTES / EDGESHOT_ESP_SECTOR_BYTES + 1) * EDGESHOT_ESP_SECTOR_BYTES)

typedef struct {
    const esp_partition_t *partition;
    uint32_t start;
} edgeshot_esp_slot;

typedef struct {
    edgeshot_storage storage; /* for the library's calls */
    edgeshot_esp_slot slots[2];
    uint8_t page[256];
} edgeshot_esp_flash;

static inline int edgeshot_esp_read(void *context, uint32_t offset, void *bytes, uint32_t size) {
    const edgeshot_esp_slot *slot = (const edgeshot_esp_slot *)context;
    return esp_partition_read(slot->partition, slot->start + offset, bytes, size) != ESP_OK;
}

static inline int edgeshot_esp_write(void *context, uint32_t offset, const void *bytes,
                                     uint32_t size) {
    const edgeshot_esp_slot *slot = (const edgeshot_esp_slot *)context;
    const uint32_t at = slot->start + offset;
    if (at % EDGESHOT_ESP_SECTOR_BYTES == 0 &&
        esp_partition_erase_range(slot->partition, at, EDGESHOT_ESP_SECTOR_BYTES) != ESP_OK)
        return 1;
    return esp_partition_write(slot->partition, at, bytes, size) != ESP_OK;
}

/* Use the data partition of this name, and overwrite whatever it holds. Returns 0 if there is none
 * that is large enough. The slots are its halves, so they stay put when an export's blob grows. */
static inline int edgeshot_esp_use_partition(edgeshot_esp_flash *flash, const char *name) {
    const esp_partition_t *partition =
        esp_partition_find_first(ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, name);
    if (!partition || partition->size < 2 * EDGESHOT_ESP_SLOT_BYTES) return 0;
    const uint32_t half =
        partition->size / 2 / EDGESHOT_ESP_SECTOR_BYTES * EDGESHOT_ESP_SECTOR_BYTES;
    const edgeshot_esp_slot first = {partition, 0}, second = {partition, half};
    const edgeshot_storage storage = {edgeshot_esp_read,
                                      edgeshot_esp_write,
                                      {flash->slots, flash->slots + 1},
                                      flash->page,
                                      sizeof flash->page};
    flash->slots[0] = first;
    flash->slots[1] = second;
    flash->storage = storage;
    return 1;
}
#endif

#endif
