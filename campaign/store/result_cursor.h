/* Walks through all results of an archive, device by device. A journal's are fetched ahead on a
 * thread, since that takes as long as writing them out; HDF5 cannot be called from two threads. */
#ifndef CAMPAIGN_STORE_RESULT_CURSOR_H
#define CAMPAIGN_STORE_RESULT_CURSOR_H

#include "campaign/store/archive.h"

struct result_cursor;

/* Until the cursor is closed, nothing else may change the archive or read its results. */
struct result_cursor *result_cursor_open(struct archive *archive);

/* The next result, which lasts until the next call; NULL on failure. There are devices x cases. */
const struct result_record *result_cursor_next(struct result_cursor *cursor, struct error *error);

void result_cursor_close(struct result_cursor *cursor);

#endif
