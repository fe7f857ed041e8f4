/* A temporary working folder for a group of tests, and seeded damage to what they write in it. */
#ifndef TESTS_UNIT_SCRATCH_H
#define TESTS_UNIT_SCRATCH_H

#include "common/buffer.h"

/* cmocka's group set-up and tear-down. */
int scratch_enter(void **state);
int scratch_leave(void **state);

void scratch_write(const char *name, const void *bytes, size_t size);
struct buffer scratch_read(const char *name);

/* Changes, drops or repeats a few bytes of a buffer that is not empty. */
void scratch_mutate(struct buffer *bytes, uint64_t *random);

#endif
