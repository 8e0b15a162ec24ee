/* A model of pictures: from a frame's rows to its features. */
#include "edgeshot_entries.h"

int es_keeps_frames(const edgeshot *es) {
    const int may_begin_scene = es->purpose == ES_EMPTY_SCENE && edgeshot_class_count(es) == 0;
    return may_begin_scene || es_ground_entry(es) != EDGESHOT_NONE;
}

void es_open_frame(edgeshot *es, int last_was_cut_short) {
    (void)last_was_cut_short;
    es->is_skipping = (uint8_t)es_comes_too_soon(es);
    es->is_of_scene = (uint8_t)es_keeps_frames(es);
    es->has_frame = 0;
}

/* The frame's planes are the view's red, green and blue, or the scene's luma and chroma. */
static uint8_t *plane_of(edgeshot *es, int index, int32_t *side) {
    es_scene_frame *frame = &es->large.finding.frame;
    *side = !es->is_of_scene ? SIDE : index ? SCENE_SIDE / 2 : SCENE_SIDE;
    if (!es->is_of_scene) return ES_FLAT(uint8_t, es->small.view[index]);
    return index ? ES_FLAT(uint8_t, frame->chroma[index - 1]) : ES_FLAT(uint8_t, frame->luma);
}

/* A scene's luma takes green's row, and goes first. Red and blue become chroma once shrunk. */
static void to_luma(uint8_t *rows[3], int32_t count) {
    uint8_t *red = rows[0], *green = rows[1], *blue = rows[2];
    for (int32_t x = 0; x < count; x++) {
        const es_rgb pixel = {red[x], green[x], blue[x]};
        green[x] = es_luma_of(pixel);
    }
    rows[0] = green, rows[1] = red;
}

static void to_chroma(es_scene_frame *frame) {
    for (int y = 0; y < SCENE_SIDE / 2; y++) {
        const uint8_t *upper = frame->luma[2 * y], *lower = frame->luma[2 * y + 1];
        for (int x = 0; x < SCENE_SIDE / 2; x++, upper += 2, lower += 2) {
            const int32_t luma = (upper[0] + upper[1] + lower[0] + lower[1] + 2) >> 2;
            frame->chroma[0][y][x] = es_red_chroma(frame->chroma[0][y][x], luma);
            frame->chroma[1][y][x] = es_blue_chroma(frame->chroma[1][y][x], luma);
        }
    }
}

void es_take_row(edgeshot *es, int32_t y, const uint8_t *row) {
    if (es->is_skipping) return;
    const es_frame *frame = &es->frame;
    es_shrinking *work = &es->large.finding.other.shrinking;
    uint8_t *rows[] = {work->rows[0], work->rows[1], work->rows[2]};
    const int is_grey = frame->format == EDGESHOT_GREY;
    if (!is_grey) es_read_rgb(frame->format, row, frame->left, frame->width, rows);
    if (!is_grey && es->is_of_scene) to_luma(rows, frame->width);
    for (int index = 0; index < (is_grey ? 1 : 3); index++) {
        es_resizing sizes = {frame->width, frame->height, 0, 0};
        uint8_t *plane = plane_of(es, index, &sizes.columns);
        sizes.rows = sizes.columns;
        es_shrink_row(&sizes, y, is_grey ? row + frame->left : rows[index], work->sums[index],
                      plane);
    }
}

edgeshot_error es_close_frame(edgeshot *es) {
    if (es->is_skipping) return EDGESHOT_OK;
    for (int index = 1; es->frame.format == EDGESHOT_GREY && index < 3; index++) {
        int32_t side;
        uint8_t *plane = plane_of(es, index, &side);
        if (es->is_of_scene)
            es_fill(plane, ES_NO_CHROMA, (size_t)(side * side));
        else
            es_copy(plane, es->small.view[0], (size_t)(side * side));
    }
    if (es->is_of_scene && es->frame.format != EDGESHOT_GREY) to_chroma(&es->large.finding.frame);
    es->has_frame = 1;
    return es->purpose == ES_WATCHING ? es_watch_frame(es) : EDGESHOT_OK;
}

edgeshot_error es_make_view(edgeshot *es) {
    if (!es->has_frame) return EDGESHOT_NOTHING_SEEN;
    es->has_frame = es->is_empty = 0;
    if (!es->is_of_scene) return EDGESHOT_OK;
    es_finding *work = &es->large.finding;
    const int ground = es_ground_entry(es);
    if (es_fetch(es, ground, 0, &work->other.ground, sizeof work->other.ground))
        return EDGESHOT_IO_FAILED;
    const es_comparison seen = es_compare_with_ground(work, &es->small.grids);
    const es_q16 *window = ES_LEARNT(es)->header.window;
    if (seen.is_elsewhere) {
        es_view_whole(&work->frame, es->small.view);
    } else if (window[2]) {
        const es_q16 followed[] = {window[0] + seen.right, window[1] + seen.down, window[2],
                                   window[3]};
        es_view_window(&work->frame, followed, es->small.view);
    } else if (!es_cut_out(work, es->small.view)) {
        es->is_empty = 1;
        if (es_fetch(es, ground, 0, &work->frame, sizeof work->frame)) return EDGESHOT_IO_FAILED;
        es_view_whole(&work->frame, es->small.view);
    }
    return EDGESHOT_OK;
}

void es_make_features(edgeshot *es) {
    es_seen *seen = &es->large.seen;
    es_warp warp;
    es_find_subject(es->small.view, seen->taught.rest.planes, &seen->subject);
    es_no_warp(&warp);
    es_describe(&seen->subject, &warp, &es->small.describing);
}
