/* From a frame's rows to a picture, and from that to scores. */
#include "edgeshot_cells.h"

void es_open_frame(edgeshot *es, int last_was_cut_short) {
    const es_size size = es_picture_size(es);
    (void)last_was_cut_short;
    es->rows = size.rows, es->columns = size.columns;
    es->is_skipping = es_comes_too_soon(es) || !size.rows;
    es->has_frame = 0;
}

static uint8_t *chroma_of(edgeshot *es, int index) {
    return es->picture + es->rows * es->columns / 4 * (4 + index);
}

/* Red and blue are shrunk as they are, and become chroma when the frame closes. */
void es_take_row(edgeshot *es, int32_t y, const uint8_t *row) {
    if (es->is_skipping) return;
    const es_frame *frame = &es->frame;
    const es_resizing full = {frame->width, frame->height, es->columns, es->rows};
    const es_resizing half = {frame->width, frame->height, es->columns / 2, es->rows / 2};
    if (frame->format == EDGESHOT_GREY) {
        es_shrink_row(&full, y, row + frame->left, ES_HOT(es)->sums[0], es->picture);
        return;
    }
    uint8_t *red = ES_HOT(es)->colours[0], *green = ES_HOT(es)->colours[1],
            *blue = ES_HOT(es)->colours[2];
    uint8_t *const planes[] = {red, green, blue};
    es_read_rgb(frame->format, row, frame->left, frame->width, planes);
    for (int32_t x = 0; x < frame->width; x++) {
        const es_rgb pixel = {red[x], green[x], blue[x]};
        green[x] = es_luma_of(pixel);
    }
    es_shrink_row(&full, y, green, ES_HOT(es)->sums[0], es->picture);
    es_shrink_row(&half, y, red, ES_HOT(es)->sums[1], chroma_of(es, 0));
    es_shrink_row(&half, y, blue, ES_HOT(es)->sums[2], chroma_of(es, 1));
}

static void make_chroma(edgeshot *es) {
    uint8_t *red = chroma_of(es, 0), *blue = chroma_of(es, 1);
    if (es->frame.format == EDGESHOT_GREY) {
        es_fill(red, ES_NO_CHROMA, (size_t)(es->rows * es->columns / 2));
        return;
    }
    for (int32_t y = 0; y < es->rows; y += 2) {
        const uint8_t *upper = es->picture + y * es->columns, *lower = upper + es->columns;
        for (int32_t x = 0; x < es->columns; x += 2, red++, blue++) {
            const int32_t luma = (upper[x] + upper[x + 1] + lower[x] + lower[x + 1] + 2) >> 2;
            *red = es_red_chroma(*red, luma), *blue = es_blue_chroma(*blue, luma);
        }
    }
}

edgeshot_error es_close_frame(edgeshot *es) {
    if (es->is_skipping) return es->rows ? EDGESHOT_OK : EDGESHOT_BAD_ARGUMENT;
    make_chroma(es);
    es->has_frame = 1;
    return es->purpose == ES_WATCHING ? es_watch_frame(es) : EDGESHOT_OK;
}

edgeshot_error es_score_frame(edgeshot *es) {
    es_fill(es->scores, 0, sizeof es->scores);
    es_fill(&es->found, 0, sizeof es->found);
#ifndef EDGESHOT_RECOGNISE_ONLY
    if (es->is_learning) return EDGESHOT_BUSY;
#endif
    if (!es->has_frame) return EDGESHOT_NOTHING_SEEN;
    if (!edgeshot_class_count(es)) return EDGESHOT_OK;
    const int area = es_judge(es);
    if (area != EDGESHOT_NONE) es->found = ES_HOT(es)->work.areas[area];
    for (int index = 0; index < edgeshot_class_count(es); index++) {
        es->scores[index] = ES_HOT(es)->work.scores[index];
        es->needed[index] = es_needed_for(es, index, FULL_SCORE / 2 + 1);
    }
    return EDGESHOT_OK;
}

int32_t es_usual_margin(const edgeshot *es) { return (void)es, 0; }

edgeshot_error es_take_up_model(edgeshot *es) { return (void)es, EDGESHOT_OK; }

#ifndef EDGESHOT_STATES
static uint16_t as_edge(int32_t units) { return (uint16_t)(units * EDGESHOT_FULL_SIDE / UNIT); }

edgeshot_box edgeshot_found(const edgeshot *es) {
    const es_area *own = &es->found;
    const edgeshot_box box = {as_edge(own->left), as_edge(own->top),
                              as_edge(own->left + own->width), as_edge(own->top + own->height)};
    return box;
}
#endif
