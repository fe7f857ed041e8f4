/* Whether and how a plan continues an earlier campaign. */
#ifndef CAMPAIGN_STORE_RESUME_H
#define CAMPAIGN_STORE_RESUME_H

#include "campaign/job/plan.h"
#include "campaign/store/journal/journal.h"

/* Fills case_rows with the row of each of the plan's cases: its earlier one, or a new one after
 * those. Refuses a plan whose numbers would not be comparable with the earlier ones. */
bool resume_match(const struct archive *earlier, const struct plan *plan, size_t *case_rows,
                  struct error *error);

/* Whether some device has one of these cases ahead of it. */
bool resume_has_work(struct archive *earlier, const size_t *case_rows, size_t case_count,
                     bool retry_failed, bool *has_work, struct error *error);

/* Copies the whole campaign into an empty journal, row for row. */
bool resume_copy(struct archive *earlier, struct journal *journal, struct error *error);

#endif
