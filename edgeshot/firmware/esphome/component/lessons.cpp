/* The worker's part in teaching: the orders of the buttons, and saving what they change. */
#include "worker.h"

namespace esphome::edgeshot_camera {

#ifdef EDGESHOT_RECOGNISE_ONLY
bool Worker::open_flash() { return true; }
void Worker::follow_orders() {}
void Worker::record(const edgeshot_frame &, uint32_t) {}
void Worker::save_if_due() {}

void Worker::restore() {
    edgeshot_init(es_);
    say("Ready");
    report_labels();
    enter(WATCHING);
}
#else
/* Erasing a sector stops both cores for about 45 ms, so each is followed by a rest. */
static constexpr uint32_t SLICE_GAP_MS = 100;
static constexpr uint32_t CAMERA_TIMEOUT_MS = 10000;
static constexpr uint32_t METER_SAVE_MS = 3600 * 1000; /* so that a restart finds a recent count */
static const char *const BARRED =
    "The flash holds what another export was taught. Import it, or press Reset to discard it";

bool Worker::open_flash() { return edgeshot_esp_use_partition(&flash_, "edgeshot"); }

void Worker::follow_orders() {
    for (const Order &order : orders.take_all()) obey(order);
    if (phase_ == SAVING) save_slice();
    const uint32_t waited_ms = millis() - phase_ms_;
    if (phase_ == COUNTING_DOWN && waited_ms >= countdown_ms) {
        const bool is_example = lesson_.kind == Order::TEACH;
        edgeshot_error error = is_example ? edgeshot_begin_enrolling(es_) : EDGESHOT_OK;
#if EDGESHOT_METER
        if (error == EDGESHOT_FULL && !edgeshot_remove_last(es_)) /* the count matters most */
            error = edgeshot_begin_enrolling(es_);
#else
        if (!is_example) error = edgeshot_begin_empty_scene(es_);
#endif
        if (error) return after_change(error, "");
        enter(RECORDING), feed.hurry();
        say(EDGESHOT_ACTIONS ? "Recording" : "Looking");
    } else if (phase_ == RECORDING && waited_ms >= recording_ms + CAMERA_TIMEOUT_MS) {
        edgeshot_begin_watching(es_);
        enter(WATCHING);
        say("The camera gives no picture");
    }
}

void Worker::restore() {
    edgeshot_init(es_);
    const edgeshot_error error = edgeshot_restore_from_slots(es_, &flash_.storage);
    is_barred_ = error == EDGESHOT_OLD_BLOB;
    say(is_barred_ ? BARRED : error == EDGESHOT_IO_FAILED ? edgeshot_error_text(error) : "Ready");
    report_labels();
    enter(WATCHING);
}

void Worker::obey(const Order &order) {
    if (phase_ == SAVING && success_.empty() && !EDGESHOT_ACTIONS)
        enter(WATCHING); /* it can wait */
    if (phase_ != WATCHING) return say("Wait until it has finished");
    if (order.kind == Order::RESET) {
        const edgeshot_error error = edgeshot_discard_old_blobs(&flash_.storage);
        is_barred_ = is_barred_ && error;
        edgeshot_init(es_);
        return after_change(error, "It knows only what was exported");
    }
    if (is_barred_) return say(BARRED);
    if (order.kind == Order::UNDO) {
#if EDGESHOT_ACTIONS
        if (!edgeshot_taught_count(es_)) return after_change(EDGESHOT_BAD_ORDER, "");
#endif
        return after_change(edgeshot_remove_last(es_), "Undone");
    }
    if (order.kind == Order::TEACH && order.label.empty()) return say("First type what to teach");
    lesson_ = order;
    enter(COUNTING_DOWN);
    if (countdown_ms) say("Get ready");
}

void Worker::record(const edgeshot_frame &frame, uint32_t time_ms) {
    const int32_t recorded_ms = static_cast<int32_t>(time_ms - phase_ms_);
    if (recorded_ms < 0) return; /* it was taken before the lesson */
    edgeshot_push_frame(es_, &frame, time_ms);
    if (static_cast<uint32_t>(recorded_ms) < recording_ms) return;
    const bool is_example = lesson_.kind == Order::TEACH;
    after_change(end_lesson(), is_example ? "Learnt " + lesson_.label : "It will ignore that");
}

#if EDGESHOT_METER
/* The library takes every digit and no point. A reading with too few decimals would mislead it. */
edgeshot_error Worker::end_lesson() {
    std::string digits = lesson_.label;
    const size_t point = digits.find_first_of(".,"), sign = digits[0] == '-';
    const size_t decimals = point == std::string::npos ? 0 : digits.size() - point - 1;
    if (point != std::string::npos) digits.erase(point, 1);
    if (digits.size() < EDGESHOT_DIGITS) digits.insert(sign, EDGESHOT_DIGITS - digits.size(), '0');
    const bool is_whole = static_cast<int>(decimals) == edgeshot_decimals(es_);
    return edgeshot_stop_enrolling(es_, is_whole ? digits.c_str() : nullptr);
}
#else
edgeshot_error Worker::end_lesson() {
    return lesson_.kind == Order::TEACH ? edgeshot_stop_enrolling(es_, lesson_.label.c_str())
                                        : edgeshot_end_background(es_);
}
#endif

void Worker::save_if_due() {
    if (!is_barred_ && millis() - saved_ms_ >= METER_SAVE_MS) after_change(EDGESHOT_OK, "");
}

void Worker::after_change(edgeshot_error error, std::string success) {
    success_ = std::move(success), saving_ = {};
    enter(error ? WATCHING : SAVING);
    if (error == EDGESHOT_BAD_ARGUMENT) {
        say(EDGESHOT_METER ? "Type the reading with all its decimals"
                           : "A new label has at most 21 bytes, and is not blank");
    } else if (error || !success_.empty()) {
        say(error ? std::string("Not done: ") + edgeshot_error_text(error) : "Learning");
    }
}

void Worker::save_slice() {
    if (saving_.written && millis() - saved_ms_ < SLICE_GAP_MS) return;
    const edgeshot_error error = edgeshot_save_slice(es_, &flash_.storage, &saving_);
    saved_ms_ = millis();
    if (error == EDGESHOT_BUSY) return;
    enter(WATCHING);
    if (error) { /* or it would know what a restart loses */
        restore();
        say(std::string("Not saved: ") + edgeshot_error_text(error));
    } else if (!success_.empty()) {
        say(success_), report_labels(), feed.hurry();
    }
}
#endif

} // namespace esphome::edgeshot_camera
