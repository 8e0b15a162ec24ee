/* A stream of readings -> those that can be trusted. Steps are in counts of the last digit. */
#include "edgeshot_meter.h"

/* It is held to 30 bits, so that a history from a blob cannot overflow what it is used in. */
static int32_t step_of(int64_t before, int64_t count) {
    const int64_t limit = 1 << 29, rise = (int64_t)((uint64_t)count - (uint64_t)before);
    const int32_t step = (int32_t)(rise > limit ? limit : rise < -limit ? -limit : rise);
    return EDGESHOT_MAY_FALL ? es_abs(step) : step;
}

static int is_likely(const es_history *history, int64_t before, int64_t count) {
    int32_t pace = 0;
    for (int first = 0; first + SUSTAINED <= REMEMBERED_STEPS; first++) {
        int32_t kept_up = INT32_MAX;
        for (int each = first; each < first + SUSTAINED; each++)
            kept_up = es_min(kept_up, history->steps[each]);
        pace = es_max(pace, kept_up);
    }
    const int32_t step = step_of(before, count);
    return step >= 0 && (step <= SMALL_STEP || step <= (int64_t)STEP_FACTOR * pace);
}

static int turns_evenly(const es_history *history) {
    int32_t mid_turn = 0;
    for (uint32_t rest = history->mid_turn; rest; rest &= rest - 1) mid_turn++;
    const es_q16 share = history->turns_evenly ? SNAPPING_SHARE_Q16 : EVEN_SHARE_Q16;
    return mid_turn > 1 && mid_turn * ES_ONE > (share + 1) * history->counts;
}

int es_accepts(es_history *history, int64_t count, es_q16 score, es_q16 last_offset) {
    const int has_latest = history->counts > 0, is_repeat = has_latest && count == history->latest;
    const int follows = !has_latest || is_likely(history, history->latest, count);
    history->agreeing = (uint8_t)(follows ? es_min(history->agreeing + 1, AGREEING) : 1);
    const int is_mid_turn = last_offset > MID_TURN_Q16;
    int is_clear = is_mid_turn ? score >= CERTAIN_MID_TURN_Q16 : score >= CERTAIN_Q16 || is_repeat;
    if (!is_repeat) {
        history->mid_turn = history->mid_turn << 1 | (uint32_t)is_mid_turn;
        history->counts = (uint8_t)es_min(history->counts + 1, REMEMBERED_COUNTS);
    }
    history->turns_evenly = (uint8_t)turns_evenly(history);
    if (history->turns_evenly && last_offset < WELL_PAST_Q16) is_clear = 0;
    const int is_borne_out = history->agreeing >= AGREEING || !history->has_trusted ||
                             is_likely(history, history->trusted, count);
    for (int each = 0; has_latest && each < REMEMBERED_STEPS; each++) {
        history->steps[each] = each + 1 < REMEMBERED_STEPS ? history->steps[each + 1]
                                                           : step_of(history->latest, count);
        ES_KEEP_ORDER(each);
    }
    history->latest = count;
    if (!is_clear || !is_borne_out) return 0;
    history->trusted = count;
    history->has_trusted = 1;
    return 1;
}
