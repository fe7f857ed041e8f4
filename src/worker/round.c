/* One round of samples: poison, warm up, time, check. */
#include "src/worker/trial.h"

#include "common/clock.h"
#include "common/text.h"
#include "src/measure/statistics.h"
#include "src/nvidia/telemetry.h"

#include <math.h>

/* Beyond this, what a warm-up would load into caches and TLBs is lost in the kernel's own time. */
#define LONG_LAUNCH_SECONDS 5e-3
/* The rank hears of progress about this often, or after every launch that takes longer. */
#define BATCH_SECONDS 0.05

static size_t round_samples(const struct visit_record *visit, double launch_seconds) {
    /* An odd count makes the round's median a sample, as likely above the truth as below. */
    int64_t count = (int64_t)fmin(visit->seconds / launch_seconds, 1e6) | 1;
    count = count > visit->max_samples ? visit->max_samples : count;
    return (size_t)(count > visit->min_samples ? count : visit->min_samples);
}

static bool take_samples(const struct step *step, size_t count) {
    struct result_record *result = step->result;
    double launch_seconds = step->trial->launch_seconds;
    size_t warm_ups = launch_seconds < LONG_LAUNCH_SECONDS;
    size_t most = (size_t)fmin(BATCH_SECONDS / launch_seconds + 1, TIMING_MAX_SAMPLES - 1);
    while (result->sample_time.count < count) {
        size_t left = count - result->sample_time.count, batch = left < most ? left : most;
        struct timing timing;
        if (!trial_time(step, warm_ups + batch, &timing)) {
            return false;
        }
        series_append(&result->sample_time, timing.seconds + warm_ups, batch);
        words_add(result->timer, sizeof result->timer, timing.timer);
        result->timer_tick = fmax(result->timer_tick, timing.tick_seconds);
        step->trial->launch_seconds = fmax(median_of(timing.seconds + warm_ups, batch), 1e-7);
    }
    return true;
}

bool step_round(const struct step *step) {
    if (!trial_arm(step, DATA_TIMED)) {
        return false;
    }
    double start = clock_seconds();
    if (!take_samples(step, round_samples(step->visit, step->trial->launch_seconds))) {
        return false;
    }
    telemetry_read(step->result);
    step->result->sampling_time += clock_seconds() - start;
    return trial_verify(step, DATA_TIMED);
}
