/* Which of a meter's readings to trust. guard.py explains the method. */
#include "edgeshot_meter.h"

#define COUNTS ((int64_t)EDGESHOT_COUNTS)
#define MOST_AN_HOUR ((int64_t)EDGESHOT_MOST_AN_HOUR)

static int64_t magnitude(int64_t step) { return step < 0 ? -step : step; }
static int64_t size_of(int64_t step) { return EDGESHOT_MAY_FALL ? magnitude(step) : step; }

static uint32_t capped_sum(uint32_t one, uint32_t other, uint32_t most) {
    return (uint64_t)one + other < most ? one + other : most;
}

static int64_t step_of(int64_t before, int64_t count) {
    const int64_t step = count - before;
    const int has_rolled_over = -10 * step > ROLL_OVER_TENTHS * COUNTS;
    return !EDGESHOT_MAY_FALL && has_rolled_over ? step + COUNTS : step;
}

static int is_possible_for(const es_track *track, int64_t step) {
    const uint32_t time_ms = track->unseen_ms + capped_sum(track->steady_ms, 0, DISPLAY_LAG_MS);
    const int64_t seconds = (capped_sum(time_ms, 0, HOUR_MS) + time_ms / LONG_RUN_DIVISOR) / 1000;
    const int64_t reach = SMALL_STEP + MOST_AN_HOUR * seconds / (HOUR_MS / 1000);
    return MOST_AN_HOUR == 0 || (size_of(step) >= 0 && size_of(step) <= reach);
}

static int keeps_pace(const es_track *track, int64_t step) {
    const int64_t pace = track->steady_ms <= FLOWING_MS ? magnitude(track->step) : 0;
    const int64_t size = size_of(step);
    return size >= 0 && (size <= SMALL_STEP || size <= STEP_FACTOR * pace);
}

static int is_usual(const es_track *track, int64_t step) {
    const int is_sustained = track->large_steps >= SUSTAINED_STEPS;
    return keeps_pace(track, step) && (magnitude(step) <= SMALL_STEP || is_sustained);
}

static void begin_track(es_track *track, int64_t count, int64_t step, uint8_t photos) {
    es_fill(track, 0, sizeof *track);
    track->count = count;
    track->step = step;
    track->photos = photos;
}

static void follow(es_track *track, int64_t count, int64_t step) {
    track->count = count;
    if (step) track->step = step;
    track->photos = (uint8_t)es_min(track->photos + 1, LONGEST_RUN);
    track->large_steps =
        (uint8_t)es_min(track->large_steps + (magnitude(step) > SMALL_STEP), PROVING_STEPS);
    track->seen_ms = capped_sum(track->seen_ms, track->unseen_ms, DAY_MS);
    track->steady_ms = step ? 0 : capped_sum(track->steady_ms, track->unseen_ms, DAY_MS);
    if (track->steady_ms > FLOWING_MS) track->large_steps = 0;
    track->unseen_ms = 0;
}

static int gives_way(const es_history *history, int64_t step, int is_possible) {
    if (is_possible && (!history->is_rival_possible || step < 0 || EDGESHOT_MAY_FALL)) return 1;
    const int is_less_likely = history->is_rival_possible && !is_possible;
    return history->rival.unseen_ms >= (is_less_likely ? HOUR_MS : SCREEN_CYCLE_MS);
}

/* Offer a count to the rival, and return whether it is a usual step of that. */
static int is_rival_steady(es_history *history, int64_t count, int64_t leap, int is_possible) {
    es_track *rival = &history->rival;
    const int has_rival = history->has_rival;
    const int64_t step = has_rival ? step_of(rival->count, count) : leap;
    const int is_near = has_rival && magnitude(step) <= magnitude(leap);
    const int is_steady = is_near && is_usual(rival, step);
    if (is_near &&
        (keeps_pace(rival, step) || (MOST_AN_HOUR != 0 && is_possible_for(rival, step)))) {
        follow(rival, count, step);
        const int64_t explained = STEP_FACTOR * magnitude(rival->step) * (PROVING_STEPS + 1);
        const int is_proven =
            rival->large_steps == PROVING_STEPS && size_of(leap) >= 0 && size_of(leap) <= explained;
        history->is_rival_possible = is_proven || (history->is_rival_possible && is_possible);
    } else if (!has_rival || gives_way(history, step, is_possible)) {
        begin_track(rival, count, size_of(step) > 0 ? step : 0, 1);
        history->has_rival = 1;
        history->is_rival_possible = (uint8_t)is_possible;
    }
    return is_steady;
}

static int ended_near(const es_doubts *doubts, int64_t count, int64_t trusted) {
    const es_track *screen = &doubts->screens[count > trusted];
    if ((screen->count > trusted) != (count > trusted)) return 0;
    return magnitude(count - screen->count) < magnitude(count - trusted) ? screen->photos : 0;
}

static void end_rival(es_history *history, es_doubts *doubts) {
    const int64_t count = history->rival.count, trusted = history->trusted.count;
    if (history->has_rival && MOST_AN_HOUR != 0) {
        const int ended = es_min(ended_near(doubts, count, trusted) + 1, LONGEST_RUN);
        begin_track(&doubts->screens[count > trusted], count, 0, (uint8_t)ended);
    }
    history->has_rival = 0;
}

static int is_back(es_track *former, int64_t count) {
    const int64_t step = step_of(former->count, count);
    if (former->unseen_ms >= DAY_MS) return 0;
    if (step >= 0 && 2 * step < former->step) follow(former, former->count, 0);
    return former->photos >= SETTLING_PHOTOS;
}

static int has_won(const es_history *history, const es_doubts *doubts, int64_t leap) {
    const es_track *rival = &history->rival, *trusted = &history->trusted;
    const int photos = (MOST_AN_HOUR != 0 ? SETTLING_PHOTOS : UNLIMITED_SETTLING_PHOTOS) *
                       (1 + ended_near(doubts, rival->count, trusted->count));
    const int is_slow = MOST_AN_HOUR != 0 || rival->count == (int64_t)EDGESHOT_SELF_TEST;
    if (rival->photos < es_min(photos, LONGEST_RUN)) return 0;
    if (rival->seen_ms < (uint32_t)(is_slow ? SETTLING_MS : UNLIMITED_SETTLING_MS)) return 0;
    const int undoes_step = leap < 0 && -leap <= trusted->step;
    const uint64_t weight_ms = undoes_step ? trusted->steady_ms : trusted->seen_ms;
    return history->is_rival_possible ||
           (rival->photos >= es_min(SETTLING_PHOTOS - 1 + trusted->photos, MOST_PHOTOS) &&
            (uint64_t)rival->seen_ms * rival->seen_ms >= weight_ms * HOUR_MS);
}

static void start_from(es_history *history, es_doubts *doubts, int64_t count, uint8_t photos) {
    begin_track(&history->trusted, count, 0, photos);
    history->has_trusted = 1;
    history->has_rival = 0;
    es_fill(doubts, 0, sizeof *doubts);
}

static void hand_over(es_history *history, es_doubts *doubts, int64_t leap) {
    es_track *rival = &history->rival, *trusted = &history->trusted;
    if (history->is_rival_possible) {
        rival->photos = MOST_PHOTOS;
        if (trusted->seen_ms > rival->seen_ms) rival->seen_ms = trusted->seen_ms;
        begin_track(&doubts->former, trusted->count, EDGESHOT_MAY_FALL ? 0 : leap, 0);
    } else {
        es_fill(doubts, 0, sizeof *doubts);
    }
    *trusted = *rival;
    history->has_rival = 0;
}

void es_trust(es_history *history, es_doubts *doubts, int64_t count) {
    start_from(history, doubts, count, 0);
    history->trusted.unseen_ms = HOUR_MS;
}

void es_wait(es_history *history, es_doubts *doubts, uint32_t time_ms) {
    es_track *const tracks[] = {&history->trusted, &history->rival, &doubts->former};
    for (size_t index = 0; index < sizeof tracks / sizeof *tracks; index++)
        tracks[index]->unseen_ms = capped_sum(tracks[index]->unseen_ms, time_ms, LONGEST_UNSEEN_MS);
}

int es_judge_count(es_history *history, es_doubts *doubts, int64_t count, int is_clear) {
    es_track *trusted = &history->trusted;
    const int64_t step = step_of(trusted->count, count);
    if (history->has_trusted && is_usual(trusted, step)) {
        end_rival(history, doubts);
        if (is_clear || !step) follow(trusted, count, step);
        return is_clear;
    }
    const int is_possible = history->has_trusted && is_possible_for(trusted, step);
    if (count == (int64_t)EDGESHOT_SELF_TEST && !(EDGESHOT_MAY_FALL && is_possible)) return 0;
    if (!history->has_trusted) {
        if (is_clear) start_from(history, doubts, count, 1);
        return is_clear;
    }
    if (is_clear && is_back(&doubts->former, count)) {
        const es_track false_screen = *trusted;
        start_from(history, doubts, count, MOST_PHOTOS);
        trusted->seen_ms = false_screen.seen_ms;
        begin_track(&doubts->screens[1], false_screen.count, 0, SETTLING_PHOTOS);
        return 1;
    }
    if (!is_rival_steady(history, count, step, is_possible) || !is_clear ||
        !has_won(history, doubts, step))
        return 0;
    hand_over(history, doubts, step);
    return 1;
}
