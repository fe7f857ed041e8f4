/* The table at the end of a run, which `show` prints again. */
#ifndef CAMPAIGN_SUMMARY_SUMMARY_H
#define CAMPAIGN_SUMMARY_SUMMARY_H

#include "common/error.h"

#include <stdio.h>

/* Prints the summary of a result file or journal. *passed is false if a case or device failed, a
 * device ran no case, or the last run missed its [expect] or an allocated host. */
bool summary_print(const char *path, FILE *out, bool *passed, struct error *error);

#endif
