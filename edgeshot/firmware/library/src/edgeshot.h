/* edgeshot: learn an action from one clip, and recognise the next.
 *
 * C99 with no heap, floats, recursion or globals, for little-endian processors. All state is in
 * one `edgeshot`, which the caller owns. The options of `edgeshot export` set these two switches
 * in edgeshot_config.h, and defining one yourself is an error:
 *
 *   EDGESHOT_RECOGNISE_ONLY  --recognise-only: the model stays in flash, and cannot change
 *   EDGESHOT_CAMERA_CROPS    --camera-crops: frames arrive with the model's crop already applied
 *
 * Define EDGESHOT_ASSERTS while debugging, and the library checks its invariants with assert().
 */
#ifndef EDGESHOT_H
#define EDGESHOT_H

#include "edgeshot_state.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef es_arena edgeshot;

#define EDGESHOT_ARENA_BYTES sizeof(edgeshot)
#define EDGESHOT_NONE (-1)            /* in place of a class's index */
#define EDGESHOT_FULL_SCORE 65535     /* stands for a score of 1 */
#define EDGESHOT_MAX_WIDTH 16384      /* of a frame */
#define EDGESHOT_MAX_PIXELS (1 << 23) /* of a frame, so that the sum of its pixels fits 32 bits */
/* The room for a new class's label, with its final zero. */
#define EDGESHOT_NAME_BYTES ((int)sizeof(((es_label *)0)->text))

typedef enum {
    EDGESHOT_OK = 0,
    EDGESHOT_BAD_ARGUMENT, /* no such class, a blank or long label, or an unusable frame */
    EDGESHOT_BAD_ORDER,    /* a call before edgeshot_init, or without the `begin` that it needs */
    EDGESHOT_NO_MOTION,    /* nothing moved in the clip */
    EDGESHOT_FULL,         /* the model holds EDGESHOT_CAPACITY examples */
    EDGESHOT_IO_FAILED,    /* the caller's read or write function failed */
    EDGESHOT_BAD_BLOB,     /* damaged, another model's, or with a new label that is too long */
    EDGESHOT_OLD_BLOB      /* from another export, so it may lack this one's examples: import it */
} edgeshot_error;

/* Start from the exported model, and begin watching. Call this first. The macro makes the link
 * fail if the caller and the library were compiled with the headers of different exports. */
void edgeshot_init(edgeshot *es);
void EDGESHOT_LINK_CHECK(void);
#define edgeshot_init(es) (EDGESHOT_LINK_CHECK(), edgeshot_init(es))

/* Take a frame: 8-bit grey, with its rows packed, and of any aspect. The clock may wrap. A camera
 * that hands over a row at a time needs no frame buffer: begin the frame, then push each of its
 * `height` rows. */
edgeshot_error edgeshot_push(edgeshot *es, const uint8_t *frame, int width, int height,
                             uint32_t time_ms);
edgeshot_error edgeshot_begin_frame(edgeshot *es, int width, int height, uint32_t time_ms);
edgeshot_error edgeshot_push_row(edgeshot *es, const uint8_t *row);

/* Watch an endless stream. After each frame, `ended` and `started` give the class whose event
 * ended or started with that frame, or EDGESHOT_NONE; a refused frame has no events. Beginning to
 * watch, to enroll or a clip drops an open event, and so does any change to the model. */
void edgeshot_begin_watching(edgeshot *es);
int edgeshot_ended(const edgeshot *es);
int edgeshot_started(const edgeshot *es);

/* Whose those events are. Several movers may have one open, but a frame starts and ends at most
 * one. A model that sees the whole frame has a single mover, which fills it. */
#define EDGESHOT_FULL_SIDE 65535
typedef struct {
    uint32_t id; /* from 1; 0 if there is no such event */
    /* Its box, where EDGESHOT_FULL_SIDE is the width or the height of the crop. */
    uint16_t left, top, right, bottom;
} edgeshot_mover;
edgeshot_mover edgeshot_ended_mover(const edgeshot *es);
edgeshot_mover edgeshot_started_mover(const edgeshot *es);

/* Recognise the frames pushed between these two calls as one clip. `label` becomes its class, or
 * EDGESHOT_NONE if it is unknown. Ending goes back to watching. */
void edgeshot_begin_clip(edgeshot *es);
edgeshot_error edgeshot_end_clip(edgeshot *es, int *label);

int edgeshot_class_count(const edgeshot *es);
const char *edgeshot_label(const edgeshot *es, int index); /* UTF-8; NULL if there is none */
uint16_t edgeshot_score(const edgeshot *es, int index);    /* of the best mover */

#ifndef EDGESHOT_RECOGNISE_ONLY
/* Learn the frames pushed between these two calls as an example of a class, old or new. A new
 * one's label has at most EDGESHOT_NAME_BYTES - 1 bytes, and is not blank. Ending goes back to
 * watching whether or not the example was learnt, and so do forgetting and restoring. */
edgeshot_error edgeshot_begin_enrolling(edgeshot *es);
edgeshot_error edgeshot_end_enrolling(edgeshot *es, const char *label);
edgeshot_error edgeshot_forget(edgeshot *es, int index); /* later classes move down by one */

/* The caller's storage. Each returns 0 on success. Writes come in order from offset 0, which is
 * the moment to erase flash. */
typedef int (*edgeshot_write)(void *context, uint32_t offset, const void *bytes, uint32_t size);
typedef int (*edgeshot_read)(void *context, uint32_t offset, void *bytes, uint32_t size);

/* Keep the model through a power cut, in two slots, each named by its `context`. Saving replaces
 * the older one, and restoring takes the newer one that is whole. */
edgeshot_error edgeshot_save_to_slots(edgeshot *es, edgeshot_read read, edgeshot_write write,
                                      void *first, void *second);
edgeshot_error edgeshot_restore_from_slots(edgeshot *es, edgeshot_read read, void *first,
                                           void *second);

/* One blob. Restoring checks it first, so a damaged or unsuitable one changes nothing; a failure
 * after that check leaves the exported model. */
edgeshot_error edgeshot_save(const edgeshot *es, edgeshot_write write, void *context);
edgeshot_error edgeshot_restore(edgeshot *es, edgeshot_read read, void *context);
/* That check alone. `sequence` rises with each change to the model; it is 0 if it is unknown. */
edgeshot_error edgeshot_check_blob(edgeshot_read read, void *context, uint32_t *sequence);
#endif

#ifdef __cplusplus
}
#endif
#endif
