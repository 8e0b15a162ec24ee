#include "worker.h"

#include <algorithm>

namespace esphome::edgeshot_camera {

static constexpr int UNREPORTED = -2; /* in place of a class */

const char *Worker::allocate() {
    if (const char *shortfall = edgeshot_esp_shortfall()) return shortfall;
    if (!(es_ = edgeshot_esp_allocate())) return "there is too little RAM";
    if (open_flash()) return nullptr;
    return "the flash has no room for what it is taught; install it once over USB";
}

bool Worker::start() {
    return feed.start() && repeat_in_task<Worker, &Worker::work>(this, "edgeshot", FREE_CORE);
}

void Worker::work() {
    if (phase_ == STARTING) restore();
    follow_orders();
    edgeshot_frame frame;
    uint32_t time_ms;
    if (!feed.take(&frame, &time_ms)) return;
    if (phase_ == RECORDING)
        record(frame, time_ms);
    else if (phase_ == WATCHING || (phase_ == SAVING && EDGESHOT_ACTIONS))
        watch(frame, time_ms);
}

#if EDGESHOT_METER
static const char *trouble_of(edgeshot_problem problem) {
    if (problem == EDGESHOT_MOVED) return "The camera has moved, or the meter is hidden";
    if (problem == EDGESHOT_DARK) return "The photo is too dark or too blurred";
    if (problem == EDGESHOT_RESHAPED) return "Mark the meter on a photo from this camera";
    return problem ? "A digit cannot be read" : "Ready";
}

void Worker::watch(const edgeshot_frame &frame, uint32_t time_ms) {
    if (edgeshot_push_frame(es_, &frame, time_ms)) return;
    const edgeshot_problem problem = edgeshot_reading_problem(es_);
    if (problem != problem_) say(trouble_of(problem));
    problem_ = problem;
    if (!edgeshot_announced(es_)) return;
    std::string reading = edgeshot_announced(es_);
    if (const int decimals = edgeshot_decimals(es_)) reading.insert(reading.size() - decimals, ".");
    news.send({News::READING, reading});
    save_if_due();
}
#else
#if EDGESHOT_PICTURES && EDGESHOT_REGIONS
/* The library watches only one region, so here a label holds once two frames running give it. */
void Worker::watch(const edgeshot_frame &frame, uint32_t time_ms) {
    for (int region = 0; region < EDGESHOT_REGIONS; region++) {
        int index;
        edgeshot_look_at_region(es_, region);
        edgeshot_begin_clip(es_);
        edgeshot_push_frame(es_, &frame, time_ms);
        edgeshot_end_clip(es_, &index);
        if (std::exchange(candidates_[region], index) == index) report_seen(region, index);
    }
}
#else
void Worker::watch(const edgeshot_frame &frame, uint32_t time_ms) {
    if (edgeshot_push_frame(es_, &frame, time_ms)) return;
    const int started = edgeshot_started(es_);
    if (EDGESHOT_ACTIONS) {
        if (started != EDGESHOT_NONE) news.send({News::SEEN, edgeshot_label(es_, started)});
        return;
    }
    /* It begins with no state, and a label takes two frames to become one. */
    const bool is_settled = ++candidates_[0] > 0 && seen_[0] == UNREPORTED;
    if (started != EDGESHOT_NONE || edgeshot_ended(es_) != EDGESHOT_NONE || is_settled)
        report_seen(0, started);
}
#endif
#endif

void Worker::report_seen(int region, int index) {
    if (std::exchange(seen_[region], index) == index) return;
    const char *label = edgeshot_label(es_, index);
    news.send({News::SEEN, label ? label : "", region});
}

void Worker::report_labels() {
    std::string labels;
    for (int index = 0; index < edgeshot_class_count(es_); index++)
        labels += std::string(edgeshot_label(es_, index)) + '\0';
    news.send({News::LABELS, labels});
    std::fill_n(seen_, EDGESHOT_CROPS, UNREPORTED);
    std::fill_n(candidates_, EDGESHOT_CROPS, UNREPORTED);
}

} // namespace esphome::edgeshot_camera
