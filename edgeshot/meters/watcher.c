/* A stream of readings -> those that can be trusted. */
#include "edgeshot_meter.h"

static int turns_evenly(const es_history *history) {
    int32_t mid_turn = 0;
    for (uint32_t rest = history->mid_turn; rest; rest &= rest - 1) mid_turn++;
    const es_q16 share = history->turns_evenly ? SNAPPING_SHARE_Q16 : EVEN_SHARE_Q16;
    return mid_turn > 1 && mid_turn * ES_ONE > (share + 1) * history->counts;
}

int es_accepts(es_history *history, es_doubts *doubts, int64_t count, es_q16 score,
               es_q16 last_offset) {
    const int is_repeat = history->counts > 0 && count == history->latest;
    const int is_mid_turn = last_offset > MID_TURN_Q16;
    int is_clear = is_mid_turn ? score >= CERTAIN_MID_TURN_Q16 : score >= CERTAIN_Q16 || is_repeat;
    if (!is_repeat) {
        history->mid_turn = history->mid_turn << 1 | (uint32_t)is_mid_turn;
        history->counts = (uint8_t)es_min(history->counts + 1, REMEMBERED_COUNTS);
    }
    history->turns_evenly = (uint8_t)turns_evenly(history);
    if (history->turns_evenly && last_offset < WELL_PAST_Q16) is_clear = 0;
    history->latest = count;
    return es_judge_count(history, doubts, count, is_clear);
}
