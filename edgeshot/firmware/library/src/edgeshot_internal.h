/* What the public calls share, and what each kind of model gives them. */
#ifndef EDGESHOT_INTERNAL_H
#define EDGESHOT_INTERNAL_H

#include "edgeshot.h"
#include "edgeshot_constants.h"
#include "edgeshot_pixels.h"

/* What `edgeshot set` has set, as `settings.Rule` explains. */
typedef struct {
    uint16_t leniency, hold_ms;
    uint32_t cooldown_ms;
    uint16_t wake; /* among the exported labels, or NO_WAKE */
} es_rule;
/* A class's own, if it was exported; for any other index, the whole model's. */
const es_rule *es_rule_of(const edgeshot *es, int index);

/* The exported model, in flash. The labels end with one whose text is NULL. */
typedef struct {
    const char *text;
    uint16_t size; /* in bytes; the text may hold a zero */
    es_rule rule;
} es_exported_label;
typedef struct {
    const char *name;                  /* NULL for the model's own crop */
    uint32_t left, top, right, bottom; /* in millionths of the frame */
} es_region;
extern const es_learnt edgeshot_exported;
extern const es_exported_label edgeshot_exported_labels[EDGESHOT_EXPORTED_CLASSES + 1];
extern const es_region edgeshot_regions[EDGESHOT_CROPS];
/* The checksums of the model's last states, and of the blobs that it has imported. */
extern const uint32_t edgeshot_lineage[EDGESHOT_LINEAGE];

#ifdef EDGESHOT_RECOGNISE_ONLY
#define ES_LEARNT(es) ((void)(es), &edgeshot_exported)
#else
#define ES_LEARNT(es) (&(es)->learnt)
#endif

/* A mark that neither zeroed memory nor, in all likelihood, a stack's leftovers will hold. */
#define ES_READY 0xED6E5407u
static inline int es_is_ready(const edgeshot *es) { return es->ready == ES_READY; }

static inline int es_is_class(const edgeshot *es, int index) {
    return index >= 0 && index < edgeshot_class_count(es);
}

/* What the frames are for. */
enum { ES_WATCHING, ES_CLIP, ES_EXAMPLE, ES_BACKGROUND, ES_EMPTY_SCENE };
/* Drop any clip, frame or event that is under way, and go on with this purpose. */
void es_begin(edgeshot *es, uint32_t purpose);

/* ---- From lending.c. ES_HOT is the part of the arena that is read over and over. */

#if EDGESHOT_FAST_BYTES
es_hot *es_hot_of(const edgeshot *es);
#define ES_HOT(es) es_hot_of(es)
void es_erase_arena(edgeshot *es); /* and what it has been lent, but not the loan */
#else
#define ES_HOT(es) (&(es)->hot)
static inline void es_erase_arena(edgeshot *es) { es_fill(es, 0, sizeof *es); }
#endif

/* ---- From each kind */

/* The model has been replaced, by the exported one or a blob's. */
edgeshot_error es_take_up_model(edgeshot *es);
void es_start_afresh(edgeshot *es); /* for `es->purpose` */
void es_clear_events(edgeshot *es);
#if EDGESHOT_METER
void es_take_photo(edgeshot *es, const edgeshot_frame *photo, uint32_t time_ms);
#else
/* A frame is opened, then each row of its crop is taken, and then it is closed. `y` counts within
 * the crop, and `row` points at the frame's first column. */
void es_open_frame(edgeshot *es, int last_was_cut_short);
void es_take_row(edgeshot *es, int32_t y, const uint8_t *row);
edgeshot_error es_close_frame(edgeshot *es);
#endif

#ifndef EDGESHOT_RECOGNISE_ONLY
int es_has_room(const edgeshot *es, uint32_t purpose);
/* Keep what the frames showed. It may set `is_learning` and `is_unsaved`. */
edgeshot_error es_keep_example(edgeshot *es, const char *label);
edgeshot_error es_keep_background(edgeshot *es);
int es_learn_slice(edgeshot *es); /* returns whether there is more */
edgeshot_error es_erase_class(edgeshot *es, int index);
edgeshot_error es_erase_last(edgeshot *es);

/* A blob's trailer holds whatever a kind keeps besides `es_learnt`. */
typedef struct es_cursor es_cursor;
uint32_t es_trailer_bytes(const edgeshot *es);
void es_put_trailer(const edgeshot *es, es_cursor *at);
/* Whether a blob's tables keep the rest of the library, which checks nothing, in bounds. */
int es_is_sound(const es_learnt *learnt, uint32_t trailer_bytes);

/* A whole blob that an earlier export of this model saved. Its tables may have other lengths. */
typedef struct {
    edgeshot_read read;
    void *context;
    es_blob_head head;
    uint32_t learnt; /* the offset of its tables */
    int is_imported; /* this export has what it was taught already */
    int failed;      /* a read did, or lay past its end */
} es_old_blob;
/* Add what it was taught to the exported model. Returns 0 unless all of that could be. */
int es_carry_over(edgeshot *es, es_old_blob *old);

/* ---- For each kind */

/* carrying.c. After a failure, reading gives zeros. */
void es_get_old(es_old_blob *old, uint32_t offset, void *bytes, uint32_t size);
uint32_t es_old_label_at(es_old_blob *old, uint32_t labels, int index); /* past the last, too */
/* `es_class_for`, with the label of a class of the old blob. */
int es_class_for_old(edgeshot *es, es_old_blob *old, uint32_t labels, int index);
edgeshot_error es_restore_old(edgeshot *es, edgeshot_read read, void *context);

/* enrolling.c: the class with this label. A new one is given the next place, and its label is
 * noted there. Returns EDGESHOT_NONE for a label that is blank, or new and too long. */
int es_class_for(edgeshot *es, const char *label);
void es_drop_label(edgeshot *es, int index); /* of a class that has just been erased */

/* blob.c. Offsets are in the trailer of the blob that was last restored. */
void es_put(es_cursor *at, const void *bytes, uint32_t size);
void es_put_saved(const edgeshot *es, es_cursor *at, uint32_t offset, uint32_t size);
int es_get_saved(const edgeshot *es, uint32_t offset, void *bytes,
                 uint32_t size); /* 0 is success */
int es_reads_from(const edgeshot *es, const void *context);
void es_read_from(edgeshot *es, edgeshot_read read, void *context, uint32_t trailer_offset);
int es_read_fails(edgeshot_read read, void *context, uint32_t offset, void *bytes, uint32_t size);
uint32_t es_add_to_crc(uint32_t crc, const void *bytes, uint32_t size); /* not yet inverted */
int es_is_in_lineage(uint32_t checksum);
/* Write the blob's next `size` bytes. It gives EDGESHOT_BUSY if more follow them. */
edgeshot_error es_save_part(const edgeshot *es, edgeshot_write write, void *context,
                            edgeshot_saving *progress, uint32_t size);

/* slots.c: whether the slots hold an old blob that has not been carried over, and no newer. */
int es_is_barred(const edgeshot *es, const edgeshot_storage *storage);
#endif

#endif
