/* Host memory for bookkeeping. These abort when it runs out, which the journal makes safe;
 * a buffer whose size the job chooses is allocated with malloc and checked. Free with free(). */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for element number `count` in an array that only this function has ever sized. */
void *array_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
