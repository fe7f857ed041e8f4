#include "campaign/summary/troubles.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

static const struct {
    const char *flag, *kind;
    enum severity severity;
} doubtful_flags[] = {
    {"impossible", "faster than the card can be", SEVERITY_WARNING},
    {"shared", "another process used the card", SEVERITY_WARNING},
    {"ecc", "new ECC errors", SEVERITY_WARNING},
    {"reuses", "the kernel gains from an earlier launch", SEVERITY_WARNING},
    {"host_work", "the host takes part in the call", SEVERITY_WARNING},
    {"untraced", "the call is timed by the host's clock", SEVERITY_WARNING},
    {"gaps", "the card idles between the call's launches", SEVERITY_WARNING},
    {"throttled", "the driver reported a power or temperature limit", SEVERITY_REMARK},
};

static const char *kind_of_failure(const struct result_record *result) {
    if (result->status == STATUS_WRONG) {
        return "wrong output";
    }
    if (result->status == STATUS_TIMEOUT) {
        return "hung";
    }
    return result->reason == REASON_OUT_OF_MEMORY ? "out of memory" : "error";
}

void troubles_of_result(struct problems *problems, const struct device_record *device,
                        const struct case_record *the_case, const struct result_record *result) {
    struct occurrence occurrence = {
        .unit = "result", .host = device->host, .subject = the_case->kernel};
    for (size_t i = 0; result->flags[0] && i < COUNT_OF(doubtful_flags); i++) {
        if (words_contain(result->flags, doubtful_flags[i].flag)) {
            occurrence.severity = doubtful_flags[i].severity;
            occurrence.kind = doubtful_flags[i].kind;
            problems_add(problems, occurrence);
        }
    }
    if (result->status == STATUS_OK && *text_or_empty(result->inputs_left_out)) {
        occurrence.severity = SEVERITY_WARNING;
        occurrence.kind = "inputs left out of the check";
        occurrence.message = result->inputs_left_out;
        problems_add(problems, occurrence);
    }
    bool is_failure = result_is_failure(result);
    if (is_failure || result->status == STATUS_SKIPPED) {
        occurrence.severity = is_failure ? SEVERITY_CASE : SEVERITY_REMARK;
        occurrence.kind = is_failure ? kind_of_failure(result) : "skipped";
        occurrence.message = result->message;
        if (!is_failure) {
            occurrence.grouping = GROUP_BY_WORDING;
        } else if (result->status == STATUS_ERROR && result->reason != REASON_OUT_OF_MEMORY) {
            occurrence.grouping = GROUP_BY_MESSAGE;
        }
        problems_add(problems, occurrence);
    }
}

void troubles_of_card(struct problems *problems, const struct device_record *device,
                      enum severity severity, const char *kind, const char *message) {
    const char *bus = device->pci_bus_id;
    char *card = text_format("%s%s%s", device->name, *bus ? " at " : "", bus);
    problems_add(problems, (struct occurrence){severity, kind, "card", device->host, card,
                                               .message = message});
    free(card);
}

static struct occurrence occurrence_of(const struct notice_record *notice) {
    static const struct {
        enum severity severity;
        const char *kind, *unit;
    } kinds[NOTICE_WARNING] = {
        [NOTICE_EXPECT_DEVICES] = {SEVERITY_DEVICE, "[expect] is not met", NULL},
        [NOTICE_EXPECT_PER_NODE] = {SEVERITY_DEVICE, "another number of cards than expected", NULL},
        [NOTICE_EXPECT_MODEL] = {SEVERITY_DEVICE, "another model than expected", "card"},
        [NOTICE_NO_DEVICE] = {SEVERITY_DEVICE, "no device", NULL},
        [NOTICE_SILENT_RANK] = {SEVERITY_DEVICE, "silent from the start", "rank"},
        [NOTICE_HOST_WITHOUT_RANK] = {SEVERITY_DEVICE, "no rank", NULL},
        [NOTICE_UNTAKEN_DEVICE] = {SEVERITY_WARNING, "not measured", "GPU"},
        [NOTICE_IDLE_RANK] = {SEVERITY_REMARK, "idle", "rank"},
    };
    return (struct occurrence){.severity = kinds[notice->kind].severity,
                               .kind = kinds[notice->kind].kind,
                               .unit = kinds[notice->kind].unit,
                               .host = notice->host,
                               .message = notice->text};
}

void troubles_of_runs(struct problems *problems, const struct archive *archive) {
    if (archive->damage) {
        problems_add(problems, (struct occurrence){SEVERITY_WARNING, "damaged file",
                                                   .message = archive->damage});
    }
    for (size_t row = 0; row < archive->counts[TABLE_NOTICES]; row++) {
        const struct notice_record *notice = archive_notice(archive, row);
        if (notice->superseded == 1) {
            continue;
        }
        if (notice->kind > NOTICE_ABSENT && notice->kind < NOTICE_WARNING) {
            problems_add(problems, occurrence_of(notice));
            continue;
        }
        /* Other warnings have nothing in common, so each text is a kind. */
        char *kind = text_format("%s%s%s", notice->host, notice->host[0] ? ": " : "",
                                 text_or_empty(notice->text));
        problems_add(problems, (struct occurrence){.severity = SEVERITY_NOTICE, .kind = kind});
        free(kind);
    }
}
