/* edgeshot: learn an action from one clip, and recognise the next.
 *
 * C99 with no heap, floats, recursion or globals, for little-endian processors. All state is in
 * one `edgeshot`, which the caller owns. Define these for the library and its users alike:
 *
 *   EDGESHOT_RECOGNISE_ONLY  the model stays in flash, and cannot change
 *   EDGESHOT_CAMERA_CROPS    frames arrive with the model's crop already applied
 */
#ifndef EDGESHOT_H
#define EDGESHOT_H

#include "edgeshot_state.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EDGESHOT_ARENA_BYTES sizeof(edgeshot)
#define EDGESHOT_NONE (-1)        /* in place of a class */
#define EDGESHOT_FULL_SCORE 65535 /* stands for a score of 1 */

typedef enum {
    EDGESHOT_OK = 0,
    EDGESHOT_BAD_ARGUMENT, /* no such class, an empty or long label, or an unusable frame size */
    EDGESHOT_BAD_ORDER,    /* a call without the `begin` that it needs */
    EDGESHOT_NO_MOTION,
    EDGESHOT_FULL,      /* it holds EDGESHOT_CAPACITY examples */
    EDGESHOT_IO_FAILED, /* the caller's read or write did */
    EDGESHOT_BAD_BLOB   /* damaged, or from another export's recipe or capacity */
} edgeshot_error;

/* Start from the exported model, and begin watching. */
void edgeshot_init(edgeshot *es);

/* Frames are 8-bit grey, rows packed, of at most 2^23 pixels and at most four times as wide as
 * tall, or as tall as wide. The clock may wrap. A camera that patch_count over a row at a time
 * needs no frame buffer: begin the frame, then push each of its `height` rows. */
edgeshot_error edgeshot_push(edgeshot *es, const uint8_t *frame, int width, int height,
                             uint32_t time_ms);
edgeshot_error edgeshot_begin_frame(edgeshot *es, int width, int height, uint32_t time_ms);
edgeshot_error edgeshot_push_row(edgeshot *es, const uint8_t *row);

/* Watching: after each frame, the class whose event ended there and the one whose event started,
 * or EDGESHOT_NONE. Any `begin`, and any change to the model, drops an open event. */
void edgeshot_begin_watching(edgeshot *es);
int edgeshot_ended(const edgeshot *es);
int edgeshot_started(const edgeshot *es);

/* A whole clip: `label` becomes its class, or EDGESHOT_NONE if it is unknown. */
void edgeshot_begin_clip(edgeshot *es);
edgeshot_error edgeshot_end_clip(edgeshot *es, int *label);

int edgeshot_class_count(const edgeshot *es);
const char *edgeshot_label(const edgeshot *es, int index); /* UTF-8; NULL if there is none */
uint16_t edgeshot_score(const edgeshot *es, int index);    /* of the last clip or window */

#ifndef EDGESHOT_RECOGNISE_ONLY
/* An example of a class, old or new. A new one's label has at most EDGESHOT_NAME_BYTES - 1
 * bytes. Like the calls below, and like `edgeshot_end_clip`, ending goes back to watching. */
edgeshot_error edgeshot_begin_enrolling(edgeshot *es);
edgeshot_error edgeshot_end_enrolling(edgeshot *es, const char *label);
edgeshot_error edgeshot_forget(edgeshot *es, int index); /* later classes move down by one */

/* Each returns 0 on success. Writes come in order. A blob is read twice, first for its checksum,
 * so a damaged one changes nothing; a failure after that leaves the exported model. */
typedef int (*edgeshot_write)(void *context, uint32_t offset, const void *bytes, uint32_t size);
typedef int (*edgeshot_read)(void *context, uint32_t offset, void *bytes, uint32_t size);
edgeshot_error edgeshot_save(const edgeshot *es, edgeshot_write write, void *context);
edgeshot_error edgeshot_restore(edgeshot *es, edgeshot_read read, void *context);
#endif

#ifdef __cplusplus
}
#endif
#endif
