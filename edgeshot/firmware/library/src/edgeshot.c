/* The public calls: their checks, and the order of the stages. */
#include "edgeshot_internal.h"

enum { MIN_PATCHES = 8 };

static int as_class(uint16_t class_id) { return class_id == NO_CLASS ? EDGESHOT_NONE : class_id; }
static int is_class(const edgeshot *es, int index) {
    return index >= 0 && index < edgeshot_class_count(es);
}

static edgeshot_scale *end_of_scales(edgeshot *es) {
    return es->scales + (es->mode == ES_TEACH ? EDGESHOT_LIVE_SCALES : 1);
}

void edgeshot_init(edgeshot *es) {
    static const int32_t cells[EDGESHOT_SCALES] = EDGESHOT_SCALE_CELLS;
    int32_t first_cell = 0;
    es_fill(es, 0, sizeof *es);
    for (int index = 0; index < EDGESHOT_LIVE_SCALES; index++) {
        es->scales[index].first_cell = first_cell;
        first_cell += es->scales[index].cells = cells[index];
    }
#ifndef EDGESHOT_RECOGNISE_ONLY
    es_copy(&es->learnt, &edgeshot_exported, sizeof es->learnt);
    for (int index = 0; index < EDGESHOT_EXPORTED_CLASSES; index++)
        es->names[index].exported = (uint16_t)index;
#endif
    edgeshot_begin_watching(es);
}

/* Where a crop's side starts, and its length, from its ends in millionths. */
static void crop(int32_t pixels, uint32_t from, uint32_t to, int32_t *start, int32_t *length) {
#ifdef EDGESHOT_CAMERA_CROPS
    from = 0;
    to = 1000000;
#endif
    *start = es_min((int32_t)(((uint64_t)pixels * from + 500000) / 1000000), pixels - 1);
    *length = es_max((int32_t)(((uint64_t)pixels * to + 500000) / 1000000) - *start, 1);
}

edgeshot_error edgeshot_begin_frame(edgeshot *es, int width, int height, uint32_t time_ms) {
    edgeshot_frame frame = {time_ms, 0, height, 0, 0, 0, 0};
    if (width < 1 || height < 1 || width > (1 << 14) || height > (1 << 23) / width)
        return EDGESHOT_BAD_ARGUMENT;
    crop(width, EDGESHOT_CROP_LEFT, EDGESHOT_CROP_RIGHT, &frame.left, &frame.width);
    crop(height, EDGESHOT_CROP_TOP, EDGESHOT_CROP_BOTTOM, &frame.top, &frame.height);
    for (edgeshot_scale *scale = es->scales; scale < end_of_scales(es); scale++) {
        int32_t rows, columns;
        es_grid(scale->cells, frame.width, frame.height, &rows, &columns);
        if (es_max(rows, columns) > EDGESHOT_MAX_SIDE) return EDGESHOT_BAD_ARGUMENT;
    }
    for (edgeshot_scale *scale = es->scales; scale < end_of_scales(es); scale++) {
        if (es->frame.rows_left) scale->rows = 0; /* the last frame was cut short: start afresh */
    }
    es->frame = frame;
    es->watch.ended = es->watch.started = NO_CLASS;
    for (edgeshot_scale *scale = es->scales; scale < end_of_scales(es); scale++)
        es_begin_frame(es, scale);
    return EDGESHOT_OK;
}

edgeshot_error edgeshot_push_row(edgeshot *es, const uint8_t *row) {
    edgeshot_frame *frame = &es->frame;
    if (!frame->rows_left) return EDGESHOT_BAD_ORDER;
    const int32_t y = frame->next_row++ - frame->top;
    if (y >= 0 && y < frame->height) {
        for (edgeshot_scale *scale = es->scales; scale < end_of_scales(es); scale++)
            es_take_row(es, scale, row + frame->left);
    }
    if (--frame->rows_left == 0) {
        for (edgeshot_scale *scale = es->scales; scale < end_of_scales(es); scale++)
            es_end_frame(es, scale);
        if (es->mode == ES_WATCH) es_spot(es);
    }
    return EDGESHOT_OK;
}

edgeshot_error edgeshot_push(edgeshot *es, const uint8_t *frame, int width, int height,
                             uint32_t time_ms) {
    edgeshot_error error = edgeshot_begin_frame(es, width, height, time_ms);
    for (int y = 0; !error && y < height; y++) error = edgeshot_push_row(es, frame + y * width);
    return error;
}

void edgeshot_begin_watching(edgeshot *es) {
    es_begin(es, ES_WATCH);
    es_fill(es->similarity, 0, sizeof es->similarity);
}

int edgeshot_ended(const edgeshot *es) { return as_class(es->watch.ended); }
int edgeshot_started(const edgeshot *es) { return as_class(es->watch.started); }

void edgeshot_begin_clip(edgeshot *es) { es_begin(es, ES_CLIP); }

edgeshot_error edgeshot_end_clip(edgeshot *es, int *label) {
    const int32_t count = es->scales[0].kept;
    *label = EDGESHOT_NONE;
    if (es->mode != ES_CLIP) return EDGESHOT_BAD_ORDER;
    edgeshot_begin_watching(es);
    if (count < MIN_PATCHES) return EDGESHOT_NO_MOTION;
    es_rate(es, es->scales[0].sample, count);
    *label = as_class(es_best_label(es));
    return EDGESHOT_OK;
}

int edgeshot_class_count(const edgeshot *es) { return ES_LEARNT(es)->class_count; }

const char *edgeshot_label(const edgeshot *es, int index) {
    if (!is_class(es, index)) return NULL;
#ifndef EDGESHOT_RECOGNISE_ONLY
    if (es->names[index].exported == NO_CLASS) return es->names[index].text;
    index = es->names[index].exported;
#endif
    return edgeshot_exported_labels[index].text;
}

uint16_t edgeshot_score(const edgeshot *es, int index) {
    const uint64_t square =
        is_class(es, index) ? (uint32_t)es->similarity[index] * es->similarity[index] : 0;
    return (uint16_t)(WHOLE * square / (square + ALIKE * ALIKE));
}

#ifndef EDGESHOT_RECOGNISE_ONLY
edgeshot_error edgeshot_begin_enrolling(edgeshot *es) {
    if (es->learnt.examples == EDGESHOT_CAPACITY) return EDGESHOT_FULL;
    es_begin(es, ES_TEACH);
    return EDGESHOT_OK;
}

/* The class with this label, naming a new one if need be; or EDGESHOT_NONE. */
static int class_for(edgeshot *es, const char *label) {
    const int count = edgeshot_class_count(es);
    for (int index = 0; index < count; index++) {
        const char *known = edgeshot_label(es, index), *given = label;
        while (*known && *known == *given) known++, given++;
        if (*known == *given) return index;
    }
    edgeshot_name name = {NO_CLASS, {0}};
    for (int size = 0; size < EDGESHOT_NAME_BYTES; size++) {
        if (!(name.text[size] = label[size])) {
            es->names[count] = name;
            return count;
        }
    }
    return EDGESHOT_NONE;
}

edgeshot_error edgeshot_end_enrolling(edgeshot *es, const char *label) {
    if (es->mode != ES_TEACH) return EDGESHOT_BAD_ORDER;
    const int32_t count = es->scales[0].kept;
    const int class_id = label && *label ? class_for(es, label) : EDGESHOT_NONE;
    if (class_id == EDGESHOT_NONE)
        return EDGESHOT_BAD_ARGUMENT; /* the clip waits for a better one */
    if (count >= MIN_PATCHES) {
        es_add_example(es, (uint16_t)class_id);
        es_learn(&es->learnt, es->training_patches, es_min(count, EDGESHOT_TRAINING_PATCHES));
    }
    edgeshot_begin_watching(es);
    return count >= MIN_PATCHES ? EDGESHOT_OK : EDGESHOT_NO_MOTION;
}

edgeshot_error edgeshot_forget(edgeshot *es, int index) {
    if (!is_class(es, index)) return EDGESHOT_BAD_ARGUMENT;
    es_forget(&es->learnt, (uint16_t)index);
    for (; index < edgeshot_class_count(es); index++) {
        es->names[index] = es->names[index + 1];
        ES_KEEP_ORDER(index);
    }
    edgeshot_begin_watching(es);
    return EDGESHOT_OK;
}
#endif
