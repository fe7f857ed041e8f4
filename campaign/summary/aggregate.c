#include "campaign/summary/aggregate.h"

#include "campaign/store/fatal_faults.h"
#include "campaign/summary/stragglers.h"
#include "campaign/summary/troubles.h"
#include "common/memory.h"
#include "common/sampling/statistics.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

#define MAX_FAILURES 32
#define MAX_DEVICE_FAILURES 16
#define MAX_SKIPS 6
#define MIN_FAILURES_PER_DEVICE 3

const struct mark marks[MARK_COUNT] = {
    [MARK_IMPRECISE] = {'~', NULL, "imprecise: sampling ended before the interval met `precision`"},
    [MARK_FAILURES] = {'!', NULL, "the case failed on some devices of the model"},
    [MARK_GAPS] = {'?', NULL, "some devices of the model skipped the case or did not reach it"},
    [MARK_OTHER_SIZE] = {'*', NULL, "the model ran another size than the others in that row"},
    [MARK_FAILED_DEVICES] = {'#', NULL, "every device of the model failed in something"},
    [MARK_IMPOSSIBLE] = {'I', "impossible", "impossible: faster than the card can be"},
    [MARK_REUSES] = {'R', "reuses",
                     "reuses: the kernel gains from an earlier launch, and is timed without one"},
    [MARK_HOST_WORK] = {'H', "host_work",
                        "host_work: the host takes part in the call, so all of the call is timed"},
    [MARK_UNTRACED] = {'W', "untraced",
                       "untraced: the call's launches have no times that can be trusted, so all of "
                       "the call is timed"},
    [MARK_CALL_GAPS] = {'G', "gaps",
                        "gaps: the card idles between the call's launches, which the time leaves "
                        "out; see call_span"},
    [MARK_NEAR_L2] = {'N', "near_l2",
                      "near_l2: the L2 cache keeps enough of the data to raise the rate"},
    [MARK_FITS_L2] =
        {'L', "fits_l2",
         "fits_l2: the data fit in the L2 cache, so this may not be the memory's rate"},
    [MARK_ABOVE_PEAK] = {'P', "above_peak", "above_peak: faster than the device's derived limit"},
    [MARK_THROTTLED] = {'T', "throttled",
                        "throttled: the driver reported a power or temperature limit"},
    [MARK_SHARED] = {'S', "shared", "shared: another process was using the card"},
    [MARK_UNCHECKED] =
        {'U', "unchecked",
         "unchecked: this is the family's trusted kernel, which nothing else checks"},
    [MARK_ECC] = {'E', "ecc", "ecc: the card reported new memory errors"},
};

static void keep_values(struct aggregate *aggregate, size_t case_row, size_t seat,
                        const struct result_record *result) {
    const struct series *soak = &result->soak_time;
    const double values[QUANTITY_COUNT] = {result->median,
                                           result->percent_of_peak,
                                           soak->count ? soak->values[soak->count - 1] : NAN,
                                           result->phase_alloc,
                                           result->phase_upload,
                                           result->phase_launch,
                                           result->phase_kernel,
                                           result->phase_download};
    size_t device_count = aggregate->archive->counts[TABLE_DEVICES];
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        double **kept = &aggregate->values[case_row * QUANTITY_COUNT + quantity];
        if (!isfinite(values[quantity])) {
            continue;
        }
        if (!*kept) {
            *kept = allocate(device_count, sizeof **kept);
            for (size_t i = 0; i < device_count; i++) {
                (*kept)[i] = NAN;
            }
        }
        (*kept)[seat] = values[quantity];
    }
}

static void keep_flags(struct tile *tile, const struct result_record *result) {
    for (unsigned i = 0; result->flags[0] && i < MARK_COUNT; i++) {
        if (marks[i].flag && words_contain(result->flags, marks[i].flag)) {
            tile->flags |= 1u << i;
        }
    }
}

static void count(struct outcomes *outcomes, const struct result_record *result) {
    if (result->status == STATUS_OK) {
        outcomes->ok++;
    } else if (result->status == STATUS_SKIPPED) {
        outcomes->skipped++;
    } else if (!result_is_pending(result)) {
        outcomes->failed++;
    } else if (result_is_outstanding(result)) {
        outcomes->pending++;
    } else if (result->reason == REASON_OTHER_ROW) {
        outcomes->elsewhere++;
    }
}

static struct tile *tile_at(const struct aggregate *aggregate, size_t case_row, size_t model) {
    return &aggregate->tiles[case_row * aggregate->fleet.model_count + model];
}

static void add_result(struct aggregate *aggregate, size_t row, size_t case_row,
                       const struct result_record *result) {
    const struct case_record *the_case = archive_case(aggregate->archive, case_row);
    size_t seat = aggregate->fleet.seat_of_row[row];
    struct tile *tile = tile_at(aggregate, case_row, aggregate->fleet.seats[seat].model);
    count(&tile->outcomes, result);
    count(&aggregate->by_device[row], result);
    count(&aggregate->total, result);
    votes_add(&aggregate->votes, seat, case_row, the_case, result);
    troubles_of_result(&aggregate->problems, archive_device(aggregate->archive, row), the_case,
                       result);
    /* Variants that the card refused may differ in what the hash leaves out. */
    bool has_run = result->status == STATUS_OK || result->status == STATUS_WRONG;
    if (has_run && tile->code_hash == 0 && result->code_hash > 0) {
        tile->code_hash = result->code_hash;
    }
    if (result->status == STATUS_OK) {
        keep_values(aggregate, case_row, seat, result);
        keep_flags(tile, result);
        if (*text_or_empty(result->inputs_left_out)) {
            complaints_add(&aggregate->inputs_left_out, archive_device(aggregate->archive, row),
                           text_or_empty(the_case->id), STATUS_OK, result->inputs_left_out,
                           SIZE_MAX);
        }
    } else if (!result_is_pending(result)) {
        size_t share = MAX_FAILURES / aggregate->archive->counts[TABLE_DEVICES];
        complaints_add(result_is_failure(result) ? &aggregate->failures : &aggregate->skips,
                       archive_device(aggregate->archive, row), text_or_empty(the_case->id),
                       result->status, result->message, share + MIN_FAILURES_PER_DEVICE);
    }
}

/* Notes the faults that the card itself reported, and returns whether there are any. */
static bool note_fatal_faults(struct aggregate *aggregate, size_t row, const int64_t *evidence) {
    const struct device_record *device = archive_device(aggregate->archive, row);
    char *lines = NULL;
    for (size_t fault = 0; fault < fatal_fault_count(); fault++) {
        if (fatal_evidence_shows(evidence, fault)) {
            list_add(&lines, '\n', fatal_fault_text(fault));
            troubles_of_card(&aggregate->problems, device, SEVERITY_DEVICE, fatal_fault_text(fault),
                             NULL);
        }
    }
    bool has_any = lines != NULL;
    if (has_any) {
        complaints_add(&aggregate->device_failures, device, NULL, STATUS_ERROR, lines, 2);
        aggregate->votes.seat_failed[aggregate->fleet.seat_of_row[row]] = true;
    }
    free(lines);
    return has_any;
}

/* Notes a device that did not do its part, and returns whether this is one. */
static bool note_ending(struct aggregate *aggregate, size_t row) {
    const struct device_record *device = archive_device(aggregate->archive, row);
    const struct outcomes *outcomes = &aggregate->by_device[row];
    enum status status = device->status;
    const char *message = device->message;
    const char *kind = status == STATUS_LOST ? "lost" : "not opened, or given up";
    bool is_absent = device->ending == ENDING_NO_RANK && outcomes->pending > 0;
    aggregate->absent_devices += is_absent;
    aggregate->given_up_results += status == STATUS_ERROR ? outcomes->pending : 0;
    if (is_absent) {
        status = STATUS_PENDING;
        kind = "gone, with cases left";
        message = "the resumed run had no rank for the device, so its cases are not finished";
    } else if (device->ending == ENDING_STALLED) {
        status = STATUS_PENDING;
        kind = "stalled";
        message = "the device had stalled when the run was stopped, while its peers went on";
    } else if (status == STATUS_ABSENT || status == STATUS_OK) {
        size_t others = outcomes->ok + outcomes->failed + outcomes->pending + outcomes->elsewhere;
        if (outcomes->skipped == 0 || others > 0) {
            return false;
        }
        status = STATUS_SKIPPED;
    }
    if (status == STATUS_SKIPPED) {
        kind = "ran no case";
        message = "every case was skipped, so the device has not passed";
    }
    complaints_add(&aggregate->device_failures, device, NULL, status, message, 2);
    troubles_of_card(&aggregate->problems, device, SEVERITY_DEVICE, kind, message);
    return true;
}

static bool add_device(struct aggregate *aggregate, struct archive *archive, size_t row,
                       struct error *error) {
    int64_t *evidence = fatal_evidence_of(archive_device(archive, row));
    bool ok = true;
    for (size_t case_row = 0; ok && case_row < archive->counts[TABLE_CASES]; case_row++) {
        struct result_record result;
        ok = archive->read_result(archive, row, case_row, &result, error);
        if (ok) {
            add_result(aggregate, row, case_row, &result);
            fatal_evidence_add(evidence, &result);
        }
        record_free(&result_table, &result);
    }
    aggregate->has_fatal_fault[row] = note_fatal_faults(aggregate, row, evidence);
    bool ended_badly = note_ending(aggregate, row);
    aggregate->failed_devices += ended_badly || aggregate->has_fatal_fault[row];
    free(evidence);
    return ok;
}

static void count_votes(struct aggregate *aggregate, size_t case_row, size_t index) {
    const struct model *model = &aggregate->fleet.models[index];
    struct tile *tile = tile_at(aggregate, case_row, index);
    size_t end = model->first_seat + model->seat_count;
    for (size_t seat = model->first_seat; seat < end; seat++) {
        const struct vote *vote = votes_at(&aggregate->votes, seat, case_row);
        tile->standing = vote->standing > tile->standing ? vote->standing : tile->standing;
        tile->was_wrong |= vote->is_wrong && !aggregate->votes.seat_failed[seat];
    }
    for (size_t seat = model->first_seat; tile->standing != STANDING_NONE && seat < end; seat++) {
        const struct vote *vote = votes_at(&aggregate->votes, seat, case_row);
        if (vote->standing == tile->standing) {
            tile->votes++;
            tile->imprecise += vote->is_imprecise;
            tile->reach_below += vote->reach_below;
            tile->reach_above += vote->reach_above;
        }
    }
}

bool aggregate_read(struct aggregate *aggregate, struct archive *archive, struct error *error) {
    size_t devices = archive->counts[TABLE_DEVICES], cases = archive->counts[TABLE_CASES];
    *aggregate =
        (struct aggregate){.archive = archive,
                           .fleet = fleet_of(archive),
                           .values = allocate(cases * QUANTITY_COUNT, sizeof *aggregate->values),
                           .by_device = allocate(devices, sizeof *aggregate->by_device),
                           .has_fatal_fault = allocate(devices, sizeof(bool)),
                           .device_failures.limit = MAX_DEVICE_FAILURES,
                           .failures.limit = MAX_FAILURES,
                           .skips.limit = MAX_SKIPS,
                           .inputs_left_out.limit = MAX_SKIPS};
    size_t models = aggregate->fleet.model_count;
    aggregate->tiles = allocate(cases * models, sizeof *aggregate->tiles);
    votes_init(&aggregate->votes, &aggregate->fleet, cases);
    for (size_t row = 0; row < devices; row++) {
        if (!add_device(aggregate, archive, row, error)) {
            return false;
        }
    }

    troubles_of_runs(&aggregate->problems, archive);
    votes_settle(&aggregate->votes, &aggregate->fleet, archive);
    for (size_t case_row = 0; case_row < cases; case_row++) {
        for (size_t model = 0; model < models; model++) {
            count_votes(aggregate, case_row, model);
        }
    }
    stragglers_note(aggregate);
    return true;
}

void aggregate_free(struct aggregate *aggregate) {
    for (size_t i = 0; i < aggregate->archive->counts[TABLE_CASES] * QUANTITY_COUNT; i++) {
        free(aggregate->values[i]);
    }
    free((void *)aggregate->values);
    fleet_free(&aggregate->fleet);
    votes_free(&aggregate->votes);
    complaints_free(&aggregate->inputs_left_out);
    free(aggregate->tiles);
    free(aggregate->by_device);
    free(aggregate->has_fatal_fault);
    problems_free(&aggregate->problems);
    complaints_free(&aggregate->device_failures);
    complaints_free(&aggregate->failures);
    complaints_free(&aggregate->skips);
}

bool aggregate_is_merged(const struct aggregate *aggregate) {
    const struct archive *archive = aggregate->archive;
    return archive->counts[TABLE_RUNS] > 0 && *text_or_empty(archive_run(archive, 0)->merged_from);
}

const struct tile *aggregate_tile(const struct aggregate *aggregate, size_t case_row,
                                  size_t model) {
    return tile_at(aggregate, case_row, model);
}

bool tile_has_flag(const struct tile *tile, unsigned mark) {
    return (tile->flags & (1u << mark)) != 0;
}

unsigned tile_marks(const struct tile *tile) {
    unsigned set = tile->flags;
    /* A median over devices is imprecise only if half of them are. */
    if (2 * tile->imprecise >= tile->votes) {
        set |= 1u << MARK_IMPRECISE;
    }
    if (tile->outcomes.failed > 0) {
        set |= 1u << MARK_FAILURES;
    }
    if (tile->outcomes.skipped + tile->outcomes.pending > 0) {
        set |= 1u << MARK_GAPS;
    }
    return set;
}

size_t aggregate_failed_cards(const struct aggregate *aggregate, size_t model) {
    const struct model *cards = &aggregate->fleet.models[model];
    size_t end = cards->first_seat + cards->seat_count;
    size_t failed = 0;
    for (size_t seat = cards->first_seat; seat < end;
         seat += fleet_card_seats(&aggregate->fleet, seat)) {
        failed += aggregate->votes.seat_failed[seat];
    }
    return failed;
}

struct figure aggregate_figure(const struct aggregate *aggregate, size_t case_row, size_t model,
                               enum quantity quantity) {
    const double *values = aggregate->values[case_row * QUANTITY_COUNT + quantity];
    const struct tile *tile = tile_at(aggregate, case_row, model);
    if (!values || tile->votes == 0) {
        return (struct figure){NAN, NAN, NAN, NAN};
    }
    const struct model *cards = &aggregate->fleet.models[model];
    double *sorted = allocate(tile->votes, sizeof *sorted);
    size_t count = 0;
    for (size_t seat = cards->first_seat; seat < cards->first_seat + cards->seat_count; seat++) {
        bool counts = votes_at(&aggregate->votes, seat, case_row)->standing == tile->standing;
        if (counts && !isnan(values[seat])) {
            sorted[count++] = values[seat];
        }
    }

    struct figure figure = {median_of(sorted, count), NAN, NAN, NAN};
    if (count > 0) {
        figure.middle_low = sorted[(count - 1) / 2];
        figure.middle_high = sorted[count / 2];
    }
    /* The geometric mean of two middle times gives the same rate as that of their rates. */
    if (count > 0 && count % 2 == 0 && quantity != QUANTITY_PERCENT) {
        figure.median = sqrt(sorted[count / 2 - 1] * sorted[count / 2]);
    }
    if (count > 1) {
        double reach = fmax(figure.median - sorted[0], sorted[count - 1] - figure.median);
        figure.spread = reach / figure.median;
    }
    free(sorted);
    return figure;
}
