#include "campaign/cluster/progress.h"

#include "campaign/utf8.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

#define TERMINAL_PERIOD_SECONDS 0.2
#define FIRST_LOG_PERIOD_SECONDS 10.0
#define LONGEST_LOG_PERIOD_SECONDS 300.0
#define WARNING_DELAY_SECONDS 10.0
#define ERASE_LINE "\r\033[K"

enum { EARLY_WARNINGS = 20 };

struct pace {
    bool active;
    size_t cases_left, cases_done; /* the latter in this run */
    double soak_left, soak_done;
    double started, last_done;
};

struct progress {
    const struct plan *plan;
    enum progress_style style;
    FILE *out;
    struct pace *paces;
    size_t ranks, devices, done, failed;
    double soak_seconds; /* of the whole plan */
    double next_show;
    bool warned;
};

struct progress *progress_new(const struct plan *plan, size_t ranks, enum progress_style style,
                              FILE *out) {
    struct progress *progress = allocate(1, sizeof *progress);
    *progress = (struct progress){.plan = plan, .style = style, .out = out, .ranks = ranks};
    progress->paces = allocate(ranks, sizeof *progress->paces);
    progress->next_show = style == PROGRESS_LOG ? FIRST_LOG_PERIOD_SECONDS : 0;
    for (size_t i = 0; i < plan->case_count; i++) {
        progress->soak_seconds += plan->cases[i].soak;
    }
    return progress;
}

void progress_join(struct progress *progress, int rank, double now) {
    progress->paces[rank] = (struct pace){.active = true,
                                          .cases_left = progress->plan->case_count,
                                          .soak_left = progress->soak_seconds,
                                          .started = now,
                                          .last_done = now};
}

void progress_count_earlier(struct progress *progress, int rank, size_t case_index) {
    struct pace *pace = &progress->paces[rank];
    if (pace->cases_left > 0) {
        pace->cases_left--;
        pace->soak_left -= progress->plan->cases[case_index].soak;
        progress->done++;
    }
}

void progress_count(struct progress *progress, int rank, size_t case_index, bool failed,
                    double now) {
    progress_count_earlier(progress, rank, case_index);
    struct pace *pace = &progress->paces[rank];
    pace->cases_done++;
    pace->soak_done += progress->plan->cases[case_index].soak;
    pace->last_done = now;
    progress->failed += failed;
}

void progress_leave(struct progress *progress, int rank) {
    progress->paces[rank].active = false;
}

void progress_announce(struct progress *progress, size_t devices, const char *output) {
    progress->devices = devices;
    size_t cases = progress->plan->case_count;
    if (progress->style != PROGRESS_NONE) {
        print_safely(progress->out, "Measuring %zu case%s on %zu device%s for %s\n", cases,
                     cases == 1 ? "" : "s", devices, devices == 1 ? "" : "s", output);
    }
}

/* That of the slowest device: its soaks take as long as they say, and its other work goes on at
 * the pace so far. NaN until a case has finished. */
static double seconds_left(const struct progress *progress, double now) {
    double longest = NAN;
    for (const struct pace *pace = progress->paces; pace < progress->paces + progress->ranks;
         pace++) {
        if (pace->active && pace->cases_done > 0) {
            double sampling = fmax(pace->last_done - pace->started - pace->soak_done, 0);
            double per_case = sampling / (double)pace->cases_done;
            double left = per_case * (double)pace->cases_left + pace->soak_left;
            /* A bench's cases finish in a burst at its end. Between bursts, count down, but not
             * to nothing. */
            longest = fmax(longest, fmax(left - (now - pace->last_done), left / 10));
        }
    }
    return longest;
}

static void append_duration(struct buffer *line, double seconds) {
    long whole = lround(seconds);
    if (whole >= 3600) {
        buffer_printf(line, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
    } else {
        buffer_printf(line, "%ld:%02ld", whole / 60, whole % 60);
    }
}

static void draw(const struct progress *progress, double now, bool last) {
    bool terminal = progress->style == PROGRESS_TERMINAL;
    size_t total = progress->devices * progress->plan->case_count;
    struct buffer line = {0};
    buffer_printf(&line, "%s%zu of %zu results (%zu%%)", terminal ? ERASE_LINE : "", progress->done,
                  total, 100 * progress->done / total);
    if (progress->failed > 0) {
        buffer_printf(&line, ", %zu failed", progress->failed);
    }
    buffer_printf(&line, ", in ");
    append_duration(&line, now);
    double left = last ? NAN : seconds_left(progress, now);
    if (!isnan(left)) {
        buffer_printf(&line, ", about ");
        append_duration(&line, ceil(left));
        buffer_printf(&line, " left");
    }
    buffer_printf(&line, "%s", last || !terminal ? "\n" : "");
    fputs(line.data, progress->out);
    fflush(progress->out);
    buffer_free(&line);
}

static void show_warnings(const struct progress *progress, const char *warnings) {
    fputs(progress->style == PROGRESS_TERMINAL ? ERASE_LINE : "", progress->out);
    char *line;
    for (int i = 0; i < EARLY_WARNINGS && (line = text_next_item(&warnings, '\n')); i++) {
        print_safely(progress->out, "warning: %s\n", line);
        free(line);
    }
}

void progress_show(struct progress *progress, const char *warnings, double now) {
    if (progress->style == PROGRESS_NONE || progress->devices == 0 || now < progress->next_show) {
        return;
    }
    if (!progress->warned && now >= WARNING_DELAY_SECONDS) {
        progress->warned = true;
        show_warnings(progress, warnings);
    }
    draw(progress, now, false);
    double log_period = fmin(fmax(now / 10, FIRST_LOG_PERIOD_SECONDS), LONGEST_LOG_PERIOD_SECONDS);
    progress->next_show =
        now + (progress->style == PROGRESS_TERMINAL ? TERMINAL_PERIOD_SECONDS : log_period);
}

void progress_end(struct progress *progress, double now) {
    if (progress->style != PROGRESS_NONE && progress->devices > 0) {
        draw(progress, now, true);
    }
    free(progress->paces);
    free(progress);
}
