/* The task that owns the library: it recognises, learns and saves. */
#pragma once

#include <string>

#include "camera_feed.h"
#include "edgeshot_esp.h"
#include "tasks.h"

namespace esphome::edgeshot_camera {

struct Order {
    enum Kind { TEACH, CALIBRATE, UNDO, RESET } kind;
    std::string label;
};

struct News {
    enum Kind {
        STATUS,  /* a sentence for the user */
        LABELS,  /* all that it knows, each followed by a zero */
        SEEN,    /* a gesture; or the label that now holds in a region, and "" for none */
        READING, /* with its point */
    } kind;
    std::string text;
    int region = 0;
};

class Worker {
   public:
    /* Returns what the board lacks, or nullptr. It is called before the radio takes any RAM. */
    const char *allocate();
    bool start();

    CameraFeed feed;
    Mailbox<Order> orders;
    Mailbox<News> news;
    uint32_t countdown_ms = 0, recording_ms = 0;

   private:
    enum Phase { STARTING, WATCHING, COUNTING_DOWN, RECORDING, SAVING };

    void work();
    void watch(const edgeshot_frame &frame, uint32_t time_ms);
    void report_seen(int region, int index);
    void report_labels();
    void enter(Phase phase) { phase_ = phase, phase_ms_ = millis(); }
    void say(std::string text) { news.send({News::STATUS, std::move(text)}); }

    /* In lessons.cpp. */
    bool open_flash();
    void restore();
    void follow_orders();
    void obey(const Order &order);
    void record(const edgeshot_frame &frame, uint32_t time_ms);
    edgeshot_error end_lesson();
    void after_change(edgeshot_error error, std::string success);
    void save_if_due();
    void save_slice();

    edgeshot *es_ = nullptr;
#ifndef EDGESHOT_RECOGNISE_ONLY
    edgeshot_esp_flash flash_{};
    edgeshot_saving saving_{};
#endif
    Phase phase_ = STARTING;
    uint32_t phase_ms_ = 0, saved_ms_ = 0;
    Order lesson_{};
    std::string success_; /* to say once it is saved */
    bool is_barred_ = false;
    int seen_[EDGESHOT_CROPS]{}, candidates_[EDGESHOT_CROPS]{}; /* a class for each region */
    int problem_ = 0;                                           /* of a meter's last photo */
};

} // namespace esphome::edgeshot_camera
