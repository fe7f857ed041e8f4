/* A trial is a case made ready on this device: compiled, tuned and checked once. */
#ifndef SRC_WORKER_TRIAL_H
#define SRC_WORKER_TRIAL_H

#include "src/worker/session.h"

struct trial {
    char *id;
    struct subject subject;
    const struct family_check *check;
    int64_t bytes[OPERAND_COUNT];
    struct routine routine;
    double launch_seconds; /* a rough figure, for sizing batches */
};

/* What the steps of one visit share. */
struct step {
    struct session *session;
    struct trial *trial;
    const struct visit_record *visit;
    struct result_record *result;
    struct error *error;
};

/* Places the buffers, fills the inputs and poisons the output. */
bool trial_arm(const struct step *step, enum data data);
bool trial_queue(const struct step *step);
bool trial_verify(const struct step *step, enum data data);

/* Waits for the device, and tells the rank that the case is not hung. */
bool trial_finish(const struct step *step);

/* Arms, launches and verifies once for each kind of data. */
bool trial_prove(const struct step *step);

/* Takes samples in the case's cache state. The trial must be armed. */
bool trial_time(const struct step *step, size_t count, struct timing *timing);

/* Moves the fastest routine, or the one that the visit names, into the trial. */
bool search_routines(const struct step *step, struct routines *routines);

bool step_round(const struct step *step);
bool step_phases(const struct step *step);
bool step_soak(const struct step *step);

#endif
