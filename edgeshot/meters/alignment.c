/* How the camera has moved since the first photo. It works at half of Python's size. */
#include "edgeshot_meter.h"

enum {
    COLUMNS_SEEN = EDGESHOT_DETAIL_COLUMNS,
    ROWS_SEEN = EDGESHOT_DETAIL_ROWS,
    PATCH_REACH = PATCH_SIDE / 2,
    SEARCH_REACH = ALIGN_REACH / 2
};

static void shrink_photo(const edgeshot_frame *photo, es_aligning *work) {
    const int is_grey = photo->format == EDGESHOT_GREY;
    /* Of a row in colour that is too long for the buffer, it takes evenly spaced pixels. */
    const int32_t step =
        is_grey ? 1 : (photo->width + EDGESHOT_ROW_PIXELS - 1) / EDGESHOT_ROW_PIXELS;
    const es_resizing sizes = {photo->width / step, photo->height, COLUMNS_SEEN, ROWS_SEEN};
    for (int32_t y = 0; y < photo->height; y++) {
        const uint8_t *row = (const uint8_t *)photo->pixels + (size_t)y * (size_t)photo->stride;
        for (int32_t x = 0; !is_grey && x < sizes.width; x++)
            es_read_grey((int32_t)photo->format, row,
                         (2 * x + 1) * photo->width / (2 * sizes.width), 1, &work->grey_row[x]);
        es_shrink_row(&sizes, y, is_grey ? row : work->grey_row, (uint32_t *)work->sums,
                      ES_FLAT(uint8_t, work->detail));
    }
}

/* Turn the shrunk photo into `chip.detail_of` it, in place. Returns whether it shows anything. */
static int find_detail(es_aligning *work) {
    enum { RING = BOX_REACH + 1, AREA = (2 * BOX_REACH + 1) * (2 * BOX_REACH + 1) };
    uint8_t (*grey)[COLUMNS_SEEN] = (uint8_t (*)[COLUMNS_SEEN])work->detail;
    int32_t *sums = work->sums; /* of each column's logarithms around the present row */
    int64_t energy = 0;
    es_fill(sums, 0, sizeof work->sums);
    for (int y = -BOX_REACH; y <= BOX_REACH; y++) {
        for (int x = 0; x < COLUMNS_SEEN; x++)
            sums[x] += edgeshot_logarithms[grey[es_clamp(y, 0, ROWS_SEEN - 1)][x]];
    }
    for (int y = 0; y < ROWS_SEEN; y++) {
        uint8_t *own = work->ring[y % RING];
        es_copy(own, grey[y], COLUMNS_SEEN);
        int32_t sum = 0;
        for (int x = -BOX_REACH; x <= BOX_REACH; x++) sum += sums[es_clamp(x, 0, COLUMNS_SEEN - 1)];
        for (int x = 0; x < COLUMNS_SEEN; x++) {
            const int32_t detail =
                es_clamp(es_round_shift(edgeshot_logarithms[own[x]] - sum / AREA, 12 - DETAIL_BITS),
                         -INT8_MAX, INT8_MAX);
            work->detail[y][x] = (int8_t)detail;
            energy += detail * detail;
            sum +=
                sums[es_min(x + BOX_REACH + 1, COLUMNS_SEEN - 1)] - sums[es_max(x - BOX_REACH, 0)];
        }
        if (y + 1 == ROWS_SEEN) break;
        const uint8_t *leaving = work->ring[es_max(y - BOX_REACH, 0) % RING],
                      *entering = grey[es_min(y + RING, ROWS_SEEN - 1)];
        for (int x = 0; x < COLUMNS_SEEN; x++)
            sums[x] += edgeshot_logarithms[entering[x]] - edgeshot_logarithms[leaving[x]];
    }
    return es_sqrt(es_ratio(energy, COLUMNS_SEEN * ROWS_SEEN)) >> DETAIL_BITS >=
           ALIGN_MIN_CONTRAST_Q16;
}

/* The product of a patch with the detail around a place, or of that detail with itself. */
ES_NOINLINE static int32_t product(const int8_t *one, int stride, const int8_t *detail) {
    int32_t sum = 0;
    for (int y = 0; y < PATCH_SIDE; y++, one += stride, detail += COLUMNS_SEEN) {
        ES_UNROLL(11)
        for (int x = 0; x < PATCH_SIDE; x++) sum += one[x] * detail[x];
    }
    return sum;
}

static const int8_t *corner_at(const es_aligning *work, int x, int y) {
    return ES_FLAT(const int8_t, work->detail) + (y - PATCH_REACH) * COLUMNS_SEEN + x - PATCH_REACH;
}

static int is_in_reach(int x, int y) {
    return x >= PATCH_REACH && y >= PATCH_REACH && x < COLUMNS_SEEN - PATCH_REACH &&
           y < ROWS_SEEN - PATCH_REACH;
}

/* The correlation there, times the patch's length, Q8; or 0 if it is not positive. */
static int32_t match_at(const es_aligning *work, const es_landmark *landmark, int x, int y) {
    if (!is_in_reach(x, y)) return 0;
    const int8_t *corner = corner_at(work, x, y);
    const int32_t shared = product(ES_FLAT(const int8_t, landmark->patch), PATCH_SIDE, corner);
    if (shared <= 0) return 0;
    return shared * 256 / (int32_t)es_isqrt((uint32_t)product(corner, COLUMNS_SEEN, corner));
}

static es_q16 peak_among(int32_t before, int32_t middle, int32_t after) {
    return before && after ? es_peak_among(before, middle, after) : 0;
}

/* A point in widths of the photo, from one in pixels of the detail. */
static es_point point_of(es_q16 x, es_q16 y) {
    const es_point point = {(x + ES_HALF) / COLUMNS_SEEN, (y + ES_HALF) / COLUMNS_SEEN};
    return point;
}

/* It tries the places on one colour of a chessboard, and then the best one's neighbours. */
static int find_landmark(const es_aligning *work, const es_landmark *landmark, es_point *found) {
    int32_t best = 0, best_x = landmark->x, best_y = landmark->y;
    for (int down = -SEARCH_REACH; down <= SEARCH_REACH; down++) {
        for (int right = -SEARCH_REACH + (down & 1); right <= SEARCH_REACH; right += 2) {
            const int32_t match = match_at(work, landmark, landmark->x + right, landmark->y + down);
            if (match > best)
                best = match, best_x = landmark->x + right, best_y = landmark->y + down;
        }
    }
    for (int side = 0, x = best_x, y = best_y; side < 4; side++) {
        const int right = (side == 0) - (side == 1), down = (side == 2) - (side == 3);
        const int32_t match = match_at(work, landmark, x + right, y + down);
        if (match > best) best = match, best_x = x + right, best_y = y + down;
    }
    int32_t energy = 0;
    for (int at = 0; at < PATCH_SIDE * PATCH_SIDE; at++)
        energy +=
            ES_FLAT(const int8_t, landmark->patch)[at] * ES_FLAT(const int8_t, landmark->patch)[at];
    *found =
        point_of(best_x * ES_ONE + peak_among(match_at(work, landmark, best_x - 1, best_y), best,
                                              match_at(work, landmark, best_x + 1, best_y)),
                 best_y * ES_ONE + peak_among(match_at(work, landmark, best_x, best_y - 1), best,
                                              match_at(work, landmark, best_x, best_y + 1)));
    return es_ratio(best, 256 * es_isqrt((uint32_t)energy)) >= ALIGN_MIN_CORRELATION_Q16;
}

typedef struct {
    es_point before[ALIGN_MAX_LANDMARKS], after[ALIGN_MAX_LANDMARKS];
    int count;
} matches;
typedef uint64_t match_set; /* a bit for each */

/* The move that fits these matches with the least squared error. There are at least two. */
static es_move fit(const matches *all, match_set chosen) {
    es_point before = {0, 0}, after = {0, 0};
    int64_t real = 0, imaginary = 0, spread = 0;
    int count = 0;
    for (int each = 0; each < all->count; each++) {
        if (!(chosen >> each & 1)) continue;
        before.x += all->before[each].x, before.y += all->before[each].y;
        after.x += all->after[each].x, after.y += all->after[each].y;
        count++;
    }
    before.x /= count, before.y /= count, after.x /= count, after.y /= count;
    for (int each = 0; each < all->count; each++) {
        if (!(chosen >> each & 1)) continue;
        const int64_t x = all->before[each].x - before.x, y = all->before[each].y - before.y;
        const int64_t new_x = all->after[each].x - after.x, new_y = all->after[each].y - after.y;
        real += new_x * x + new_y * y, imaginary += new_y * x - new_x * y, spread += x * x + y * y;
    }
    es_move move = {{es_ratio(real, spread), es_ratio(imaginary, spread)}, after};
    const es_point turned = es_times(move.turn, before);
    move.shift.x -= turned.x, move.shift.y -= turned.y;
    return move;
}

static int is_within(es_q16 x, es_q16 y, es_q16 limit) {
    return (int64_t)x * x + (int64_t)y * y <= (int64_t)limit * limit;
}

/* The matches that agree with a move. A move that turns too far has none. */
static int agreeing(const matches *all, es_move move, match_set *found) {
    int count = 0;
    *found = 0;
    if (!is_within(move.turn.x - ES_ONE, move.turn.y, ALIGN_MAX_TURN_Q16)) return 0;
    for (int each = 0; each < all->count; each++) {
        const es_point turned = es_times(move.turn, all->before[each]);
        if (is_within(turned.x + move.shift.x - all->after[each].x,
                      turned.y + move.shift.y - all->after[each].y,
                      ALIGN_MAX_ERROR_Q16 / (2 * COLUMNS_SEEN)))
            *found |= (match_set)1 << each, count++;
    }
    return count;
}

edgeshot_problem es_find_move(const edgeshot_frame *photo, es_aligning *work, es_move *move) {
    shrink_photo(photo, work);
    const edgeshot_problem problem = find_detail(work) ? EDGESHOT_MOVED : EDGESHOT_DARK;
    matches all;
    all.count = 0;
    for (const es_landmark *each = edgeshot_landmarks;
         each < edgeshot_landmarks + EDGESHOT_LANDMARKS; each++) {
        all.before[all.count] = point_of(each->x * ES_ONE, each->y * ES_ONE);
        all.count += find_landmark(work, each, &all.after[all.count]);
    }
    match_set best = 0, found;
    int most = 0;
    for (int one = 0; one < all.count && most < all.count; one++) { /* each pair proposes a move */
        for (int other = 0; other < one; other++) {
            const int count =
                agreeing(&all, fit(&all, (match_set)1 << one | (match_set)1 << other), &found);
            if (count > most) most = count, best = found;
        }
    }
    if (most < ALIGN_MIN_AGREEING ||
        most * ES_ONE < ALIGN_MIN_AGREEING_SHARE_Q16 * EDGESHOT_LANDMARKS)
        return problem;
    *move = fit(&all, best);
    return EDGESHOT_READ;
}
