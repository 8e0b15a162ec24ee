/* The public calls that take frames and give answers: their checks, and the order of the stages. */
#include "edgeshot_internal.h"

enum { MILLION = 1000000 };

static int as_index(uint16_t class_id) { return class_id == NO_CLASS ? EDGESHOT_NONE : class_id; }

static int is_class(const edgeshot *es, int index) {
    return index >= 0 && index < edgeshot_class_count(es);
}

static void clear_events(edgeshot *es) {
    for (int place = 0; place < EDGESHOT_MOVERS_SEEN; place++)
        es->scratch.spotters[place].started = es->scratch.spotters[place].ended = NO_CLASS;
}

void EDGESHOT_LINK_CHECK(void) {}

void(edgeshot_init)(edgeshot *es) {
    es_fill(es, 0, sizeof *es);
#ifndef EDGESHOT_RECOGNISE_ONLY
    es_copy(&es->learnt, &edgeshot_exported, sizeof es->learnt);
    for (int index = 0; index < EDGESHOT_EXPORTED_CLASSES; index++)
        es->labels[index].exported = (uint16_t)index;
    es->sequence = EDGESHOT_EXPORTED_SEQUENCE;
    es->base_state = EDGESHOT_EXPORTED_STATE;
#endif
    es->ready = ES_READY;
    edgeshot_begin_watching(es);
}

void es_begin(edgeshot *es, int32_t mode) {
    es->frame.rows_left = 0;
    for (int index = 0; index < EDGESHOT_LIVE_SCALES; index++)
        es_begin_stream(&es->pools.states[index]);
    for (int place = 0; place < EDGESHOT_MOVERS_SEEN; place++)
        es_begin_spotter(&es->scratch.spotters[place], 0);
    es_begin_view(es, mode);
}

/* The pixel at this many millionths of a side of `pixels`. */
static int32_t pixel_at(uint32_t millionths, int32_t pixels) {
    return (int32_t)(((uint64_t)pixels * millionths + MILLION / 2) / MILLION);
}

/* The crop is at least one pixel, and the very pixels that Python takes. */
static void place_crop(es_frame *frame, int32_t width, int32_t height) {
    frame->left = es_min(pixel_at(EDGESHOT_CROP_LEFT, width), width - 1);
    frame->top = es_min(pixel_at(EDGESHOT_CROP_TOP, height), height - 1);
    frame->width = es_max(pixel_at(EDGESHOT_CROP_RIGHT, width) - frame->left, 1);
    frame->height = es_max(pixel_at(EDGESHOT_CROP_BOTTOM, height) - frame->top, 1);
    ES_ASSERT(frame->left + frame->width <= width && frame->top + frame->height <= height);
}

/* Each call that takes a frame begins so, and a refused one then leaves no event to act on twice.
 */
static edgeshot_error check_call(edgeshot *es, int arguments_are_usable) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    clear_events(es);
    return arguments_are_usable ? EDGESHOT_OK : EDGESHOT_BAD_ARGUMENT;
}

edgeshot_error edgeshot_begin_frame(edgeshot *es, int width, int height, uint32_t time_ms) {
    const edgeshot_error error =
        check_call(es, width >= 1 && width <= EDGESHOT_MAX_WIDTH && height >= 1 &&
                           height <= EDGESHOT_MAX_PIXELS / width);
    if (error) return error;
    es_frame *frame = &es->frame;
    const int last_was_cut_short = frame->rows_left > 0;
    frame->time_ms = time_ms;
    frame->next_row = 0;
    frame->rows_left = height;
    place_crop(frame, width, height);
    for (int index = 0; index < es_running_scales(es); index++) {
        const es_scale scale = es_scale_in(&es->pools, index);
        if (last_was_cut_short) es_begin_stream(scale.state);
        es_begin_frame(&scale, frame);
    }
    return EDGESHOT_OK;
}

/* Take the next `count` rows of the frame, which lie `stride` bytes apart. */
static void take_rows(edgeshot *es, const uint8_t *rows, int32_t count, int32_t stride) {
    es_frame *frame = &es->frame;
    ES_ASSERT(count <= frame->rows_left);
    const int32_t first = es_max(frame->top - frame->next_row, 0);
    const int32_t end = es_min(frame->top + frame->height - frame->next_row, count);
    for (int index = 0; index < es_running_scales(es); index++) {
        const es_scale scale = es_scale_in(&es->pools, index);
        for (int32_t y = first; y < end; y++)
            es_take_row(&scale, frame, rows + y * stride + frame->left);
    }
    frame->next_row += count;
    frame->rows_left -= count;
    if (frame->rows_left == 0) es_end_view_frame(es);
}

edgeshot_error edgeshot_push_row(edgeshot *es, const uint8_t *row) {
    const edgeshot_error error = check_call(es, row != NULL);
    if (error) return error;
    if (es->frame.rows_left == 0) return EDGESHOT_BAD_ORDER;
    take_rows(es, row, 1, 0);
    return EDGESHOT_OK;
}

edgeshot_error edgeshot_push(edgeshot *es, const uint8_t *frame, int width, int height,
                             uint32_t time_ms) {
    edgeshot_error error = check_call(es, frame != NULL);
    if (!error) error = edgeshot_begin_frame(es, width, height, time_ms);
    if (!error) take_rows(es, frame, height, width);
    return error;
}

void edgeshot_begin_watching(edgeshot *es) {
    es_begin(es, SLIDING);
    for (int place = 0; place < EDGESHOT_MOVERS_SEEN; place++)
        es_clear_similarities(&es->scratch, place);
}

typedef struct {
    int index; /* of its class */
    edgeshot_mover mover;
} event;

static event event_of_frame(const edgeshot *es, int is_start) {
    event found = {EDGESHOT_NONE, {0, 0, 0, 0, 0}};
    for (int place = 0; es_is_ready(es) && place < EDGESHOT_MOVERS_SEEN; place++) {
        const es_spotter *spotter = &es->scratch.spotters[place];
        const uint16_t class_id = is_start ? spotter->started : spotter->ended;
        if (class_id == NO_CLASS) continue;
        found.index = class_id;
        found.mover = es_mover_at(es, place);
    }
    return found;
}

int edgeshot_ended(const edgeshot *es) { return event_of_frame(es, 0).index; }
int edgeshot_started(const edgeshot *es) { return event_of_frame(es, 1).index; }
edgeshot_mover edgeshot_ended_mover(const edgeshot *es) { return event_of_frame(es, 0).mover; }
edgeshot_mover edgeshot_started_mover(const edgeshot *es) { return event_of_frame(es, 1).mover; }

void edgeshot_begin_clip(edgeshot *es) { es_begin(es, SAMPLING); }

edgeshot_error edgeshot_end_clip(edgeshot *es, int *label) {
    *label = EDGESHOT_NONE;
    if (!es_is_ready(es) || es_mode(es) != SAMPLING) return EDGESHOT_BAD_ORDER;
    es_summary movers[EDGESHOT_MOVERS_SEEN];
    const int count = es_end_view_clip(es, movers);
    edgeshot_begin_watching(es); /* which leaves the histograms where they are */
    if (count == 0) return EDGESHOT_NO_MOTION;
    const es_learnt *learnt = ES_LEARNT(es);
    for (int place = 0; place < count; place++) {
        const es_summary *mover = &movers[place];
        es_compare(learnt, &es->scratch, place, mover->histograms[0], mover->lengths[0],
                   mover->query);
    }
    *label = as_index(es_label_of(learnt, &es->scratch, es_best_place(learnt, &es->scratch)));
    return EDGESHOT_OK;
}

int edgeshot_class_count(const edgeshot *es) {
    return es_is_ready(es) ? ES_LEARNT(es)->header.classes : 0;
}

const char *edgeshot_label(const edgeshot *es, int index) {
    if (!is_class(es, index)) return NULL;
#ifndef EDGESHOT_RECOGNISE_ONLY
    if (es->labels[index].exported == NOT_EXPORTED) return es->labels[index].text;
    index = es->labels[index].exported;
#endif
    ES_ASSERT(index < EDGESHOT_EXPORTED_CLASSES);
    return edgeshot_exported_labels[index].text;
}

uint16_t edgeshot_score(const edgeshot *es, int index) {
    if (!is_class(es, index)) return 0;
    return es_score_of(es->scratch.similarity[es_best_place(ES_LEARNT(es), &es->scratch)][index]);
}
