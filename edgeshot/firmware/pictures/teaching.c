/* A model of pictures: changing it, and what its blob holds.
 *
 * A new entry's record is made where the work on frames is done, so no frame can be taken until
 * it has been saved. The blob's trailer is the records that are not in flash, in their order.
 */
#include "edgeshot_entries.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
static uint32_t bytes_in_blob(const es_learnt *learnt) {
    uint32_t total = 0;
    for (int entry = 0; entry < learnt->header.entries; entry++) {
        if (learnt->entries[entry].flash_offset == IN_BLOB)
            total += es_record_bytes(&learnt->entries[entry]);
    }
    return total;
}

uint32_t es_trailer_bytes(const edgeshot *es) { return bytes_in_blob(&es->learnt); }

/* A new ground replaces the last, unless that is the first: the classes need one after an undo. */
static int replaceable_ground(const edgeshot *es) {
    const int last = es_last_entry(es, GROUND_ENTRY);
    for (int entry = 0; entry < last; entry++) {
        if (es->learnt.entries[entry].kind == GROUND_ENTRY) return last;
    }
    return EDGESHOT_NONE;
}

int es_has_room(const edgeshot *es, uint32_t purpose) {
    const es_entry largest = {.kind = CLASS_ENTRY, .is_taught = 1};
    const int replaced = purpose == ES_EMPTY_SCENE ? replaceable_ground(es) : EDGESHOT_NONE;
    if (replaced != EDGESHOT_NONE && es->learnt.entries[replaced].flash_offset == IN_BLOB) return 1;
    return es->learnt.header.entries < EDGESHOT_CAPACITY &&
           es_trailer_bytes(es) + es_record_bytes(&largest) <= EDGESHOT_RECORD_ROOM;
}

static es_entry *add_entry(edgeshot *es, uint8_t kind, uint16_t class_id) {
    es_entry *entry = &es->learnt.entries[es->learnt.header.entries++];
    es_fill(entry, 0, sizeof *entry);
    entry->flash_offset = IN_BLOB;
    entry->class_id = class_id;
    entry->kind = kind;
    entry->is_taught = 1;
    es->is_unsaved = 1;
    return entry;
}

static void drop_entry(edgeshot *es, int entry) {
    es_learnt *learnt = &es->learnt;
    for (learnt->header.entries--; entry < learnt->header.entries; entry++) {
        learnt->entries[entry] = learnt->entries[entry + 1];
        es->offsets[entry] = es->offsets[entry + 1];
        ES_KEEP_ORDER(entry);
    }
    es_fill(&learnt->entries[entry], 0, sizeof(es_entry));
}

/* A copy of the view, from which Python learns the example when the blob is imported. */
static void make_thumbnail(es_view view, es_thumbnail *out) {
    for (int y = 0; y < SIDE; y += 2) {
        for (int x = 0; x < SIDE; x += 2) {
            int32_t red = 0, blue = 0;
            for (int each = 0; each < 4; each++) {
                const int row = y + each / 2, column = x + each % 2;
                const es_rgb pixel = {view[0][row][column], view[1][row][column],
                                      view[2][row][column]};
                const uint8_t luma = out->luma[row][column] = es_luma_of(pixel);
                red += es_red_chroma(pixel.red, luma), blue += es_blue_chroma(pixel.blue, luma);
            }
            out->chroma[0][y / 2][x / 2] = (uint8_t)((red + 2) / 4);
            out->chroma[1][y / 2][x / 2] = (uint8_t)((blue + 2) / 4);
        }
    }
}

/* Begin a record from the last frame. Its mean is that picture's features. */
static edgeshot_error begin_record(edgeshot *es) {
    es_taught *taught = &es->large.seen.taught;
    const edgeshot_error error = es_make_view(es);
    if (error) return error;
    /* What was meant is too small or too faint, and the empty scene would get its label. */
    if (es->is_empty) return EDGESHOT_NOTHING_SEEN;
    make_thumbnail(es->small.view, &taught->thumbnail);
    es_make_features(es);
    es_fill(&es->pca, 0, sizeof es->pca);
    es->pca.random = EDGESHOT_RANDOM_STATE;
    es_follow_sample(&es->pca, taught, &es->small.describing);
    return EDGESHOT_OK;
}

edgeshot_error es_keep_example(edgeshot *es, const char *label) {
    const int class_id = es_class_for(es, label);
    if (class_id == EDGESHOT_NONE) return EDGESHOT_BAD_ARGUMENT;
    const edgeshot_error error = begin_record(es);
    if (error) return error;
    es_entry *entry = add_entry(es, CLASS_ENTRY, (uint16_t)class_id);
    const es_q16 busy = es_mul(BUSY_TOLERANCE_Q16, ES_ONE - es->large.seen.subject.plainness);
    entry->threshold = (uint16_t)(ES_ONE - PLAIN_TOLERANCE_Q16 - busy);
    entry->shows = SHOWS_THING;
    if (class_id == es->learnt.header.classes) es->learnt.header.classes++;
    es->is_learning = 1;
    return EDGESHOT_OK;
}

/* A slice is one distorted copy of the picture. */
int es_learn_slice(edgeshot *es) {
    es_seen *seen = &es->large.seen;
    if (es->pca.samples == TAUGHT_SAMPLES) {
        es_finish_axes(&es->pca, &seen->taught, &es->small.describing);
        return 0;
    }
    es_warp warp;
    es_random_warp(&warp, &seen->subject, &es->pca.random);
    es_describe(&seen->subject, &warp, &es->small.describing);
    es_follow_sample(&es->pca, &seen->taught, &es->small.describing);
    return 1;
}

edgeshot_error es_keep_background(edgeshot *es) {
    if (!es->has_frame) return EDGESHOT_NOTHING_SEEN;
    if (es->purpose == ES_EMPTY_SCENE && es->is_of_scene) {
        const int replaced = replaceable_ground(es);
        if (replaced != EDGESHOT_NONE) drop_entry(es, replaced);
        add_entry(es, GROUND_ENTRY, NO_CLASS);
        return EDGESHOT_OK;
    }
    const edgeshot_error error = begin_record(es);
    if (error) return error;
    add_entry(es, BACKGROUND_ENTRY, NO_CLASS);
    return EDGESHOT_OK;
}

edgeshot_error es_erase_class(edgeshot *es, int index) {
    es_learnt *learnt = &es->learnt;
    for (int entry = learnt->header.entries - 1; entry >= 0; entry--) {
        es_entry *own = &learnt->entries[entry];
        const int is_its_provisional = own->kind == PROVISIONAL_ENTRY && index == 0;
        if (own->class_id == index || is_its_provisional)
            drop_entry(es, entry);
        else if (own->kind == CLASS_ENTRY && own->class_id > index)
            own->class_id--;
    }
    learnt->header.classes--;
    es_drop_label(es, index);
    return es_set_thresholds(es);
}

static int has_entry(const es_learnt *learnt, int class_id) {
    for (int entry = 0; entry < learnt->header.entries; entry++) {
        if (learnt->entries[entry].class_id == class_id) return 1;
    }
    return 0;
}

edgeshot_error es_erase_last(edgeshot *es) {
    const int last = es->learnt.header.entries - 1;
    if (last < 0 || !es->learnt.entries[last].is_taught) return EDGESHOT_BAD_ORDER;
    const int class_id = es->learnt.entries[last].class_id;
    drop_entry(es, last);
    es->is_unsaved = 0;
    const int was_its_last = class_id != NO_CLASS && !has_entry(&es->learnt, class_id);
    return was_its_last ? es_erase_class(es, class_id) : es_set_thresholds(es);
}

void es_put_trailer(const edgeshot *es, es_cursor *at) {
    const int count = es->learnt.header.entries;
    for (int entry = 0; entry < count; entry++) {
        const es_entry *own = &es->learnt.entries[entry];
        if (es->is_unsaved && entry == count - 1) {
            const void *ground = &es->large.finding.frame, *taught = &es->large.seen.taught;
            es_put(at, own->kind == GROUND_ENTRY ? ground : taught, es_record_bytes(own));
        } else if (own->flash_offset == IN_BLOB) {
            es_put_saved(es, at, es->offsets[entry], es_record_bytes(own));
        }
    }
}

int es_is_sound(const es_learnt *learnt, uint32_t trailer_bytes) {
    const es_header *header = &learnt->header;
    if (header->entries > EDGESHOT_CAPACITY) return 0;
    for (int side = 0; side < 4; side++) {
        if (header->window[side] < 0 || header->window[side] > SCENE_SIDE * ES_ONE) return 0;
    }
    for (int entry = 0; entry < header->entries; entry++) {
        const es_entry *own = &learnt->entries[entry];
        const uint64_t end = (uint64_t)own->flash_offset + es_record_bytes(own);
        if (own->kind > PROVISIONAL_ENTRY ||
            (own->flash_offset != IN_BLOB && end > EDGESHOT_EXPORTED_BYTES))
            return 0;
        if (own->kind == CLASS_ENTRY ? own->class_id >= header->classes : own->class_id != NO_CLASS)
            return 0;
    }
    for (int class_id = 0; class_id < header->classes; class_id++) {
        if (!has_entry(learnt, class_id)) return 0;
    }
    return trailer_bytes == bytes_in_blob(learnt) && trailer_bytes <= EDGESHOT_RECORD_ROOM;
}
#endif
