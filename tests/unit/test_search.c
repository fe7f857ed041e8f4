/* The search among a case's routines, on a simulated device with a simulated clock. */
#include "common/clock.h"
#include "common/text.h"
#include "src/worker/trial.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#undef fail
#include <cmocka.h>

#define PROMISED_SECONDS 0.2

struct simulated_routine {
    double seconds;
    bool is_unsupported, faults;
    int samples;
};

static struct {
    struct simulated_routine routines[ROUTINES_MAX];
    double now_seconds;
    double inputs_seconds;     /* the first arming takes this long */
    double slow_until_seconds; /* before this, a launch takes 30% longer */
} card;

static struct routines routines;
static struct trial trial;
static struct visit_record visit;
static struct result_record result;
static struct error error;

double clock_seconds(void) {
    return card.now_seconds;
}

bool trial_arm(const struct step *step, enum data data) {
    (void)step;
    assert_int_equal(data, DATA_TIMED);
    card.now_seconds += card.inputs_seconds;
    card.inputs_seconds = 0;
    return true;
}

bool trial_queue(const struct step *step) {
    const struct simulated_routine *routine = step->trial->routine.state;
    if (routine->is_unsupported || routine->faults) {
        return fail_as(routine->faults ? FAILURE_ERROR : FAILURE_UNSUPPORTED, step->error,
                       "no launch");
    }
    card.now_seconds += routine->seconds * (card.now_seconds < card.slow_until_seconds ? 1.3 : 1);
    return true;
}

bool trial_finish(const struct step *step) {
    (void)step;
    return true;
}

bool trial_time(const struct step *step, size_t count, struct timing *timing) {
    struct simulated_routine *routine = step->trial->routine.state;
    for (size_t i = 0; i < count; i++) {
        double start = card.now_seconds;
        assert_true(trial_queue(step));
        timing->seconds[i] = card.now_seconds - start;
        routine->samples++;
    }
    return true;
}

static int reset(void **state) {
    (void)state;
    memset(&card, 0, sizeof card);
    routines.count = 0;
    visit = (struct visit_record){0};
    result = (struct result_record){0};
    return 0;
}

/* Its variant is its index. The vendor's routines have an estimate of 0. */
static struct simulated_routine *add(double seconds, double estimate) {
    size_t index = routines.count++;
    struct routine *routine = &routines.items[index];
    *routine = (struct routine){.estimate = estimate, .state = &card.routines[index]};
    snprintf(routine->variant, sizeof routine->variant, "%zu", index);
    card.routines[index].seconds = seconds;
    return &card.routines[index];
}

static bool search(void) {
    struct step step = {.trial = &trial, .visit = &visit, .result = &result, .error = &error};
    return search_routines(&step, &routines);
}

static void assert_winner(const char *variant) {
    assert_true(search());
    assert_string_equal(trial.routine.variant, variant);
}

static void times_decide_and_the_winner_changes_its_owner(void **state) {
    (void)state;
    for (int i = 0; i < 40; i++) {
        add(i == 31 ? 0.99e-4 : 1e-4, 1 + i);
    }
    assert_winner("31");
    assert_null(routines.items[31].state);
    assert_int_equal(result.timed_candidates, 40);
}

static void a_full_table_is_cut_short_in_time_and_the_result_says_so(void **state) {
    (void)state;
    for (int i = ROUTINES_MAX; i > 0; i--) {
        add(1e-3 + i * 1e-7, i);
    }
    assert_true(search());
    assert_ptr_equal(trial.routine.state, &card.routines[ROUTINES_MAX - 1]);
    assert_true(card.now_seconds < PROMISED_SECONDS);
    assert_float_equal(result.search_time, card.now_seconds, 1e-6);
    assert_int_equal(result.candidates, ROUTINES_MAX);
    assert_in_range(result.timed_candidates, 2, ROUTINES_MAX - 1);
    for (int i = 0; i < ROUTINES_MAX; i++) {
        assert_int_equal(card.routines[i].samples > 0, ROUTINES_MAX - i <= result.timed_candidates);
    }
}

static void making_the_inputs_does_not_use_up_the_search(void **state) {
    (void)state;
    card.inputs_seconds = 1;
    for (int i = 0; i < 10; i++) {
        add(1e-3 - i * 1e-5, 1 + i);
    }
    assert_winner("9");
}

static void a_favourite_outlasts_a_clock_that_rises_after_its_first_sample(void **state) {
    (void)state;
    card.slow_until_seconds = 0.01;
    for (int i = 0; i < 20; i++) {
        add(i == 1 ? 1e-3 : 1.04e-3, 1 + i);
    }
    assert_winner("1");
}

static void two_that_run_are_timed_however_long_they_take(void **state) {
    (void)state;
    add(0.1, 1)->is_unsupported = true;
    add(2, 2);
    add(1, 3);
    add(3, 4);
    assert_winner("2");
    assert_int_equal(card.routines[3].samples, 0);
}

static void the_vendor_is_never_hurried(void **state) {
    (void)state;
    for (int i = 0; i < 16; i++) {
        add(i == 15 ? 0.50 : 0.51, 0);
    }
    assert_winner("15");
    for (int i = 0; i < 16; i++) {
        assert_true(card.routines[i].samples >= 3);
    }
}

static void a_fault_ends_the_search_and_names_its_routine(void **state) {
    (void)state;
    add(1e-4, 1);
    add(1e-4, 2)->faults = true;
    assert_false(search());
    assert_int_equal(error.failure, FAILURE_ERROR);
    assert_string_equal(error.text, "1: no launch");
    assert_null(trial.routine.state);
}

static void a_case_is_unsupported_if_all_its_routines_are(void **state) {
    (void)state;
    add(1e-4, 1)->is_unsupported = true;
    add(1e-4, 2)->is_unsupported = true;
    assert_false(search());
    assert_int_equal(error.failure, FAILURE_UNSUPPORTED);
}

static void later_rounds_keep_their_variant_or_fail(void **state) {
    (void)state;
    add(1e-4, 1);
    add(9e-4, 2);
    LABEL_SET(visit.variant, "1");
    assert_winner("1");
    assert_int_equal(card.routines[0].samples + card.routines[1].samples, 0);
    LABEL_SET(visit.variant, "gone");
    assert_false(search());
    assert_non_null(strstr(error.text, "earlier rounds used gone"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(times_decide_and_the_winner_changes_its_owner, reset),
        cmocka_unit_test_setup(a_full_table_is_cut_short_in_time_and_the_result_says_so, reset),
        cmocka_unit_test_setup(making_the_inputs_does_not_use_up_the_search, reset),
        cmocka_unit_test_setup(a_favourite_outlasts_a_clock_that_rises_after_its_first_sample,
                               reset),
        cmocka_unit_test_setup(two_that_run_are_timed_however_long_they_take, reset),
        cmocka_unit_test_setup(the_vendor_is_never_hurried, reset),
        cmocka_unit_test_setup(a_fault_ends_the_search_and_names_its_routine, reset),
        cmocka_unit_test_setup(a_case_is_unsupported_if_all_its_routines_are, reset),
        cmocka_unit_test_setup(later_rounds_keep_their_variant_or_fail, reset)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
