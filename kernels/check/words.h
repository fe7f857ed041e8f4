/* Operands as 32-bit words: filling them, and checking them and their guard zones bit for bit. */
#ifndef KERNELS_CHECK_WORDS_H
#define KERNELS_CHECK_WORDS_H

#include "kernels/check/arena.h"

/* Purposes for arena_key. */
enum { KEY_A = 1, KEY_B, KEY_GUARD, KEY_WEIGHTS, KEY_SPOTS };

/* What to say of an output element that holds its poison. That is so large that adding to it may
 * change nothing. */
#define STILL_POISON "it still holds its initial value, so it was never written, or only added to"

/* Word i is pattern_word(pattern, key, position + i). */
struct contents {
    int64_t pattern, key, position;
};

/* The operand with both of its guard zones. */
struct region words_with_guards(const struct arena *arena, enum operand operand);

/* Queues the filling of an operand and its guards. An input that is already so is left alone. */
bool words_fill(struct arena *arena, enum operand operand, struct contents contents,
                struct error *error);

/* The guard zones alone: queues the filling of one operand's, and checks all that are placed. */
bool words_fill_guards(struct arena *arena, enum operand operand, struct error *error);
bool words_check_guards(struct arena *arena, struct error *error);

/* What an operand must hold. With a NULL `contents`, only its guard zones are checked. */
struct expectation {
    enum operand operand;
    const char *name;
    const struct contents *contents;
};

/* FAILURE_WRONG names the first bad word. `row_length` lets it name row and column; it may be 0. */
bool words_check(struct arena *arena, const struct expectation *expectations, size_t count,
                 int64_t row_length, struct error *error);

/* Queues a check of `count` items from `first`, which raises the arena's alarm if one is bad. */
typedef bool (*range_check)(struct arena *arena, const void *context, int64_t first, int64_t count,
                            struct error *error);

/* Sets *bad to the first bad item below `count`, or to -1, by halving the range. */
bool first_bad_item(struct arena *arena, range_check check, const void *context, int64_t count,
                    int64_t *bad, struct error *error);

/* Queues the reading of a buffer that displaces everything else from the cache. */
bool words_evict(struct arena *arena, struct error *error);

/* Queues the filling that words_evict may have to do first, and that a timer would take for a part
 * of the sample. */
bool words_prepare_eviction(struct arena *arena, struct error *error);

#endif
