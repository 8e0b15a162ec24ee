/* Saving and restoring. A blob is a head, the checksums of the states that it follows from, what
 * has been learnt, the labels, and a CRC-32 of all that. */
#include "edgeshot_internal.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
#define CRC_POLYNOMIAL 0xEDB88320u /* zlib's, reflected */
#define MAX_BLOB_BYTES                                                             \
    (sizeof(es_blob_head) + MAX_ANCESTORS * sizeof(uint32_t) + sizeof(es_learnt) + \
     (uint32_t)MAX_LABEL_RECORD * EDGESHOT_CAPACITY)
enum { CHUNK_BYTES = 64 }; /* read at a time, while a blob is only being checked */

/* A place in the caller's storage. After one failure, nothing more is read or written. */
typedef struct {
    edgeshot_write write;
    edgeshot_read read;
    void *context;
    uint32_t offset;
    uint32_t crc; /* of the bytes before `offset`, not yet inverted */
    int failed;
} cursor;

static cursor start_of(edgeshot_write write, edgeshot_read read, void *context) {
    const cursor at = {write, read, context, 0, ~0u, 0};
    return at;
}

static void advance(cursor *at, const void *bytes, uint32_t size) {
    for (uint32_t index = 0; index < size; index++) {
        at->crc ^= ((const uint8_t *)bytes)[index];
        for (int bit = 0; bit < 8; bit++)
            at->crc = at->crc >> 1 ^ (CRC_POLYNOMIAL & (0u - (at->crc & 1)));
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

static uint16_t label_size(const es_label *label) {
    uint16_t size = 0;
    if (label->exported != NOT_EXPORTED) return edgeshot_exported_labels[label->exported].size;
    while (size < LABEL_BYTES && label->text[size]) size++;
    return size;
}

edgeshot_error edgeshot_save(const edgeshot *es, edgeshot_write write, void *context) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    const uint32_t ancestors[] = {EDGESHOT_EXPORTED_STATE, es->base_state};
    es_blob_head head = {
        .magic = BLOB_MAGIC,
        .model_id = EDGESHOT_MODEL_ID,
        .capacity = EDGESHOT_CAPACITY,
        .size = sizeof head + sizeof ancestors + sizeof es->learnt,
        .sequence = es->sequence,
        .ancestors = sizeof ancestors / sizeof *ancestors,
    };
    for (int index = 0; index < edgeshot_class_count(es); index++)
        head.size += (uint32_t)sizeof(uint16_t) + label_size(&es->labels[index]);

    cursor at = start_of(write, NULL, context);
    put(&at, &head, sizeof head);
    put(&at, ancestors, sizeof ancestors);
    put(&at, &es->learnt, sizeof es->learnt);
    for (int index = 0; index < edgeshot_class_count(es); index++) {
        const uint16_t size = label_size(&es->labels[index]);
        put(&at, &size, sizeof size);
        put(&at, edgeshot_label(es, index), size);
    }
    ES_ASSERT(at.offset == head.size);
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

/* Read the ancestors, and leave the newest in `base`. Returns whether this export is one of them.
 */
static int get_ancestors(cursor *at, const es_blob_head *head, uint32_t *base) {
    int follows_export = 0;
    for (uint32_t index = 0; index < head->ancestors && index < MAX_ANCESTORS; index++) {
        get(at, base, sizeof *base);
        follows_export |= *base == EDGESHOT_EXPORTED_STATE;
    }
    return follows_export;
}

/* Move past the next bytes if they are this label's. */
static int skip_if_equal(cursor *at, const es_exported_label *known) {
    cursor ahead = *at;
    for (int index = 0; index < known->size; index++) {
        char byte;
        get(&ahead, &byte, 1);
        if (byte != known->text[index]) return 0;
    }
    *at = ahead;
    return 1;
}

/* Returns 0 unless the label is one of those in flash, or short enough to keep in the arena. */
static int get_label(cursor *at, es_label *label) {
    uint16_t size;
    get(at, &size, sizeof size);
    es_fill(label, 0, sizeof *label);
    for (; edgeshot_exported_labels[label->exported].text; label->exported++) {
        const es_exported_label *known = &edgeshot_exported_labels[label->exported];
        if (known->size == size && skip_if_equal(at, known)) return 1;
    }
    if (size == 0 || size >= LABEL_BYTES) return 0;
    label->exported = NOT_EXPORTED;
    get(at, label->text, size);
    return label_size(label) == size;
}

/* Read on to this offset, for the checksum's sake. */
static void skip_to(cursor *at, uint32_t offset) {
    uint8_t chunk[CHUNK_BYTES];
    while (at->offset < offset && !at->failed)
        get(at, chunk, (uint32_t)es_min(CHUNK_BYTES, (int32_t)(offset - at->offset)));
}

static edgeshot_error check(cursor *at, uint32_t *sequence) {
    es_blob_head head;
    get(at, &head, sizeof head);
    if (head.magic == ESB1_MAGIC) return EDGESHOT_OLD_BLOB;
    if (head.magic != BLOB_MAGIC || head.model_id != EDGESHOT_MODEL_ID) return EDGESHOT_BAD_BLOB;
    if (head.capacity != EDGESHOT_CAPACITY) { /* its length is not this firmware's to judge */
        *sequence = head.sequence;
        return EDGESHOT_OLD_BLOB;
    }
    if (head.size > MAX_BLOB_BYTES || head.ancestors > MAX_ANCESTORS) return EDGESHOT_BAD_BLOB;

    uint32_t base;
    const int follows_export = get_ancestors(at, &head, &base);
    skip_to(at, at->offset + (uint32_t)sizeof(es_learnt));
    es_label label;
    int labels_fit = 1;
    while (labels_fit && at->offset < head.size) labels_fit = get_label(at, &label);
    skip_to(at, head.size);
    if (!checksum_matches(at)) return EDGESHOT_BAD_BLOB;
    *sequence = head.sequence;
    if (!follows_export) return EDGESHOT_OLD_BLOB;
    return labels_fit ? EDGESHOT_OK : EDGESHOT_BAD_BLOB;
}

edgeshot_error edgeshot_check_blob(edgeshot_read read, void *context, uint32_t *sequence) {
    cursor at = start_of(NULL, read, context);
    *sequence = 0;
    const edgeshot_error error = check(&at, sequence);
    return at.failed ? EDGESHOT_IO_FAILED : error;
}

/* Whether it keeps the rest of the library, which checks nothing, in bounds. */
static int is_sound(const es_learnt *learnt) {
    const int examples = learnt->header.examples, classes = learnt->header.classes;
    if (examples > EDGESHOT_CAPACITY || classes > examples) return 0;
    for (int class_id = 0; class_id < classes; class_id++) { /* each has an example */
        int example = 0;
        while (example < examples && learnt->class_ids[example] != class_id) example++;
        if (example == examples) return 0;
    }
    for (int example = 0; example < examples; example++) {
        const uint16_t class_id = learnt->class_ids[example];
        if (class_id >= classes && class_id != NO_CLASS) return 0;
        if (learnt->self_similarity[example] < MIN_SELF_SIMILARITY) return 0;
        for (int scale = 0; scale < EDGESHOT_SCALES; scale++) {
            if (learnt->lengths[example][scale] > EDGESHOT_BINS) return 0;
        }
    }
    return 1;
}

edgeshot_error edgeshot_restore(edgeshot *es, edgeshot_read read, void *context) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    uint32_t sequence;
    const edgeshot_error error = edgeshot_check_blob(read, context, &sequence);
    if (error) return error;

    cursor at = start_of(NULL, read, context);
    es_blob_head head;
    get(&at, &head, sizeof head);
    get_ancestors(&at, &head, &es->base_state);
    get(&at, &es->learnt, sizeof es->learnt);
    int sound = is_sound(&es->learnt);
    for (int index = 0; sound && index < edgeshot_class_count(es); index++)
        sound = get_label(&at, &es->labels[index]);
    if (!sound || !checksum_matches(&at) || at.failed) {
        edgeshot_init(es);
        return at.failed ? EDGESHOT_IO_FAILED : EDGESHOT_BAD_BLOB;
    }
    es->sequence = sequence;
    edgeshot_begin_watching(es);
    return EDGESHOT_OK;
}
#endif
