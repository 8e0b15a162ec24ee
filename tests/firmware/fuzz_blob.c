/* For libFuzzer. The input is a list of changes to a sound blob, whose checksum is then mended so
 * that they get past it. Whatever is accepted must be safe to use. */
#include <string.h>

#include "edgeshot.h"

static edgeshot es;
static uint8_t blob[sizeof(es_learnt) + 4096];
static uint32_t blob_size;

static int store(void *unused, uint32_t offset, const void *bytes, uint32_t size) {
    (void)unused;
    memcpy(blob + offset, bytes, size);
    blob_size = offset + size;
    return 0;
}

static int fetch(void *unused, uint32_t offset, void *bytes, uint32_t size) {
    (void)unused;
    if (offset > blob_size || size > blob_size - offset) return 1;
    memcpy(bytes, blob + offset, size);
    return 0;
}

static void mend_checksum(void) {
    uint32_t crc = ~0u;
    for (uint32_t index = 0; index < blob_size - 4; index++) {
        crc ^= blob[index];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
    }
    crc = ~crc;
    memcpy(blob + blob_size - 4, &crc, 4);
}

static void show_motion(void) {
    uint8_t frame[24][32];
    for (int tick = 0; tick < 12; tick++) {
        memset(frame, 30, sizeof frame);
        for (int y = 6; y < 16; y++) memset(&frame[y][2 * tick], 200, 6);
        edgeshot_push(&es, frame[0], 32, 24, 80u * (uint32_t)tick);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int label;
    edgeshot_init(&es);
    edgeshot_save(&es, store, NULL);
    for (; size >= 3; data += 3, size -= 3) { /* half count from the end, where the indices are */
        uint32_t at =
            data[1] & 1 ? blob_size - 1 - data[0] % 96u : (data[1] >> 1 << 8 | data[0]) % blob_size;
        blob[at] = data[2];
    }
    mend_checksum();
    if (size == 2) blob_size -= data[0];
    edgeshot_restore(&es, fetch, NULL);

    show_motion();
    edgeshot_begin_clip(&es);
    show_motion();
    edgeshot_end_clip(&es, &label);
    edgeshot_begin_enrolling(&es);
    show_motion();
    edgeshot_end_enrolling(&es, "new");
    edgeshot_forget(&es, 0);
    return edgeshot_save(&es, store, NULL) != EDGESHOT_OK;
}
