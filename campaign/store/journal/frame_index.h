/* Where the frames of each result lie in the journal: 4 bytes a result and 16 a frame that still
 * counts. Start from {0}. */
#ifndef CAMPAIGN_STORE_JOURNAL_FRAME_INDEX_H
#define CAMPAIGN_STORE_JOURNAL_FRAME_INDEX_H

#include "campaign/store/journal/frame.h"

/* The places of one result form a ring, so that its last leads to its first. */
struct place {
    uint64_t offset : 63;
    uint64_t finished : 1;
    uint32_t payload_bytes;
    uint32_t next;
};

struct frame_index {
    struct device_places *devices;
    size_t device_count;
    struct place *places; /* number 0 stands for none */
    size_t place_count;
    uint32_t first_free;
};

/* Notes a part, a checkpoint or a result, and forgets the frames that it replaces. */
void frame_index_add(struct frame_index *index, const struct frame *frame, uint64_t offset);

/* The newest place of a result, or NULL if it has none. */
const struct place *frame_index_last(const struct frame_index *index, size_t device,
                                     size_t case_row);

void frame_index_free(struct frame_index *index);

#endif
