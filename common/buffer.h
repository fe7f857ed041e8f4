/* A growing run of bytes, and a bounds-checked reader of one. Numbers are little-endian. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

/* Start from {0}. `data` is NULL or ends in a NUL that `size` does not count, so a buffer also
 * builds strings. Its owner calls buffer_free, or takes `data` and frees that. */
struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Appends `size` unset bytes and returns the first. */
char *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_put_u32(struct buffer *buffer, uint32_t value);
void buffer_put_u64(struct buffer *buffer, uint64_t value);
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Reading past the end yields NULL or zero and sets `failed` for good. */
struct reader {
    const char *next;
    size_t left;
    bool failed;
};

struct reader reader_of(const void *bytes, size_t size);
const char *reader_take(struct reader *reader, size_t size);
uint32_t reader_u32(struct reader *reader);
uint64_t reader_u64(struct reader *reader);

#endif
