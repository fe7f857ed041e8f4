/* Expands the [[bench]] tables into cases. */
#ifndef CAMPAIGN_JOB_BENCH_H
#define CAMPAIGN_JOB_BENCH_H

#include "campaign/job/job_kernels.h"
#include "campaign/job/plan.h"

#define MAX_CASES 100000

/* Appends every case to the plan, each id once, all but its source_hash filled in. */
bool benches_expand(const struct job *job, const struct node *root,
                    const struct job_kernels *kernels, struct plan *plan);

#endif
