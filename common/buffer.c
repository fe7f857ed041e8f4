#include "common/buffer.h"

#include "common/memory.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_extend(struct buffer *buffer, size_t size) {
    size_t needed = buffer->size + size + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = needed + needed / 2 + 64;
        buffer->data = reallocate(buffer->data, buffer->capacity, 1);
    }
    char *start = buffer->data + buffer->size;
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return start;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    char *start = buffer_extend(buffer, size);
    if (size > 0) {
        memcpy(start, bytes, size);
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_extend(buffer, length), length + 1, format, arguments);
    va_end(arguments);
}

void buffer_put_u32(struct buffer *buffer, uint32_t value) {
    value = htole32(value);
    buffer_append(buffer, &value, sizeof value);
}

void buffer_put_u64(struct buffer *buffer, uint64_t value) {
    value = htole64(value);
    buffer_append(buffer, &value, sizeof value);
}

void buffer_clear(struct buffer *buffer) {
    buffer->size = 0;
    buffer_extend(buffer, 0);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

struct reader reader_of(const void *bytes, size_t size) {
    return (struct reader){.next = bytes ? bytes : "", .left = size};
}

const char *reader_take(struct reader *reader, size_t size) {
    if (reader->failed || size > reader->left) {
        reader->failed = true;
        return NULL;
    }
    const char *start = reader->next;
    reader->next += size;
    reader->left -= size;
    return start;
}

static void read_number(struct reader *reader, void *number, size_t size) {
    const char *bytes = reader_take(reader, size);
    if (bytes) {
        memcpy(number, bytes, size);
    }
}

uint32_t reader_u32(struct reader *reader) {
    uint32_t value = 0;
    read_number(reader, &value, sizeof value);
    return le32toh(value);
}

uint64_t reader_u64(struct reader *reader) {
    uint64_t value = 0;
    read_number(reader, &value, sizeof value);
    return le64toh(value);
}
