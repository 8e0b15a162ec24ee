/* Saving and restoring: a head, what has been learnt, the labels, and a CRC-32 of all three. */
#include "edgeshot_internal.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
#define MAGIC 0x31425345u /* "ESB1" */
#define LEARNT_BYTES \
    ((uint32_t)(offsetof(es_learnt, lengths) + 2 * EDGESHOT_CAPACITY * EDGESHOT_SCALES))
#define MOST_BYTES (LEARNT_BYTES + 1024u * (EDGESHOT_CAPACITY + 1))

typedef struct {
    uint32_t magic, recipe, capacity, size; /* `size` is all but the checksum */
} head;

typedef struct {
    edgeshot_write write;
    edgeshot_read read;
    void *context;
    uint32_t offset, crc;
    int failed;
} cursor;

static void advance(cursor *at, const void *bytes, uint32_t size) {
    for (uint32_t index = 0; index < size; index++) {
        at->crc ^= ((const uint8_t *)bytes)[index];
        for (int bit = 0; bit < 8; bit++)
            at->crc = at->crc >> 1 ^ (0xEDB88320u & (0u - (at->crc & 1)));
    }
    at->offset += size;
}

static void put(cursor *at, const void *bytes, uint32_t size) {
    at->failed = at->failed || at->write(at->context, at->offset, bytes, size);
    advance(at, bytes, size);
}

static void get(cursor *at, void *bytes, uint32_t size) {
    at->failed = at->failed || at->read(at->context, at->offset, bytes, size);
    if (at->failed) es_fill(bytes, 0, size);
    advance(at, bytes, size);
}

static uint16_t label_size(const es_label *name) {
    uint16_t size = 0;
    if (name->exported != NOT_EXPORTED) return edgeshot_exported_labels[name->exported].size;
    while (size < EDGESHOT_NAME_BYTES && name->text[size]) size++;
    return size;
}

edgeshot_error edgeshot_save(const edgeshot *es, edgeshot_write write, void *context) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    cursor at = {write, NULL, context, 0, ~0u, 0};
    head first = {MAGIC, EDGESHOT_RECIPE, EDGESHOT_CAPACITY, (uint32_t)sizeof first + LEARNT_BYTES};
    for (int index = 0; index < es->learnt.header.classes; index++)
        first.size += 2u + label_size(&es->labels[index]);
    put(&at, &first, sizeof first);
    put(&at, &es->learnt, LEARNT_BYTES);
    for (int index = 0; index < es->learnt.header.classes; index++) {
        const uint16_t size = label_size(&es->labels[index]);
        put(&at, &size, sizeof size);
        put(&at, edgeshot_label(es, index), size);
    }
    const uint32_t checksum = ~at.crc;
    put(&at, &checksum, sizeof checksum);
    return at.failed ? EDGESHOT_IO_FAILED : EDGESHOT_OK;
}

static int checksum_matches(cursor *at) {
    const uint32_t expected = ~at->crc;
    uint32_t found;
    get(at, &found, sizeof found);
    return found == expected;
}

static int is_whole(cursor *at) {
    uint8_t chunk[64];
    head first;
    get(at, &first, sizeof first);
    if (first.magic != MAGIC || first.recipe != EDGESHOT_RECIPE ||
        first.capacity != EDGESHOT_CAPACITY || first.size > MOST_BYTES)
        return 0;
    while (at->offset < first.size && !at->failed)
        get(at, chunk, (uint32_t)es_min(sizeof chunk, (int32_t)(first.size - at->offset)));
    return checksum_matches(at);
}

/* Whether it keeps the rest of the library, which checks nothing, in bounds. */
static int is_sound(const es_learnt *learnt) {
    if (learnt->header.examples > EDGESHOT_CAPACITY ||
        learnt->header.classes > learnt->header.examples)
        return 0;
    for (int class_id = 0; class_id < learnt->header.classes; class_id++) {
        int example = 0;
        while (example < learnt->header.examples && learnt->class_ids[example] != class_id)
            example++;
        if (example == learnt->header.examples) return 0;
    }
    for (int example = 0; example < learnt->header.examples; example++) {
        if (learnt->class_ids[example] >= learnt->header.classes &&
            learnt->class_ids[example] != NO_CLASS)
            return 0;
        if (learnt->self_similarity[example] < MIN_SELF_SIMILARITY) return 0;
        for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
            if (learnt->lengths[example][scale] > EDGESHOT_BINS) return 0;
        }
    }
    return 1;
}

/* A label is one of those in flash, or else short enough to keep in the arena. */
static int get_name(cursor *at, es_label *name) {
    uint16_t size;
    get(at, &size, sizeof size);
    es_fill(name, 0, sizeof *name);
    for (; edgeshot_exported_labels[name->exported].text; name->exported++) {
        const es_exported_label *known = &edgeshot_exported_labels[name->exported];
        cursor ahead = *at;
        int same = known->size == size;
        for (int index = 0; same && index < size; index++) {
            char byte;
            get(&ahead, &byte, 1);
            same = byte == known->text[index];
        }
        if (same) {
            *at = ahead;
            return 1;
        }
    }
    if (size == 0 || size >= EDGESHOT_NAME_BYTES) return 0;
    name->exported = NOT_EXPORTED;
    get(at, name->text, size);
    return label_size(name) == size;
}

edgeshot_error edgeshot_restore(edgeshot *es, edgeshot_read read, void *context) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    cursor check = {NULL, read, context, 0, ~0u, 0}, at = check;
    if (!is_whole(&check) || check.failed)
        return check.failed ? EDGESHOT_IO_FAILED : EDGESHOT_BAD_BLOB;
    head first;
    get(&at, &first, sizeof first);
    get(&at, &es->learnt, LEARNT_BYTES);
    int sound = is_sound(&es->learnt);
    for (int index = 0; sound && index < es->learnt.header.classes; index++)
        sound = get_name(&at, &es->labels[index]);
    if (!sound || !checksum_matches(&at) || at.failed) {
        edgeshot_init(es);
        return at.failed ? EDGESHOT_IO_FAILED : EDGESHOT_BAD_BLOB;
    }
    edgeshot_begin_watching(es);
    return EDGESHOT_OK;
}
#endif
