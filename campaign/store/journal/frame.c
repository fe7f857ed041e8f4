#include "campaign/store/journal/frame.h"

#include "common/memory.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define HEADER_WORDS (FRAME_HEADER_BYTES / 4)

static uint32_t checksum(const void *bytes, size_t size) {
    return (uint32_t)crc32(0, bytes, (uInt)size);
}

size_t frame_begin(struct buffer *out) {
    buffer_extend(out, FRAME_HEADER_BYTES);
    return out->size - FRAME_HEADER_BYTES;
}

/* The header has a checksum of its own, so that a damaged length is never followed. */
void frame_end(struct buffer *out, size_t start, struct frame *frame) {
    char *header = out->data + start;
    frame->payload_bytes = (uint32_t)(out->size - start - FRAME_HEADER_BYTES);
    frame->payload_checksum = checksum(header + FRAME_HEADER_BYTES, frame->payload_bytes);
    uint32_t words[HEADER_WORDS] = {
        [1] = htole32(frame->kind),          [2] = htole32(frame->layout),
        [3] = htole32(frame->row),           [4] = htole32(frame->column),
        [5] = htole32(frame->payload_bytes), [6] = htole32(frame->payload_checksum),
    };
    memcpy(words, FRAME_MARKER, FRAME_MARKER_BYTES);
    words[HEADER_WORDS - 1] = htole32(checksum(words, FRAME_HEADER_BYTES - 4));
    memcpy(header, words, sizeof words);
}

bool frame_read_header(const char header[FRAME_HEADER_BYTES], struct frame *frame) {
    uint32_t words[HEADER_WORDS];
    memcpy(words, header, sizeof words);
    *frame = (struct frame){le32toh(words[1]), le32toh(words[2]), le32toh(words[3]),
                            le32toh(words[4]), le32toh(words[5]), le32toh(words[6])};
    return memcmp(header, FRAME_MARKER, FRAME_MARKER_BYTES) == 0 &&
           le32toh(words[HEADER_WORDS - 1]) == checksum(header, FRAME_HEADER_BYTES - 4);
}

bool frame_payload_is_whole(const struct frame *frame, const char *payload) {
    return frame->payload_checksum == checksum(payload, frame->payload_bytes);
}

static void put_name(struct buffer *out, const char *name) {
    buffer_put_u32(out, (uint32_t)strlen(name));
    buffer_append(out, name, strlen(name));
}

struct layout layout_of(const struct table *table, struct buffer *payload) {
    size_t start = payload->size;
    put_name(payload, table->name);
    buffer_put_u32(payload, (uint32_t)table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        buffer_put_u32(payload, table->columns[i].type);
        put_name(payload, table->columns[i].name);
    }
    return (struct layout){checksum(payload->data + start, payload->size - start), table, *table};
}

static struct reader take_name(struct reader *in) {
    size_t length = reader_u32(in);
    const char *bytes = reader_take(in, length);
    return reader_of(bytes, bytes ? length : 0);
}

static bool is_name(struct reader stored, const char *name) {
    return stored.left == strlen(name) && memcmp(stored.next, name, stored.left) == 0;
}

static struct column take_column(struct reader *in, const struct table *table) {
    uint32_t type = reader_u32(in);
    struct reader name = take_name(in);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].type == type && is_name(name, table->columns[i].name)) {
            return table->columns[i];
        }
    }
    in->failed |= type < COLUMN_INTEGER || type > COLUMN_COUNTS;
    return (struct column){.type = type, .offset = COLUMN_IGNORED};
}

bool layout_decode(struct layout *layout, struct reader payload, const struct table *const *tables,
                   size_t table_count) {
    *layout = (struct layout){.checksum = checksum(payload.next, payload.left)};
    struct reader name = take_name(&payload);
    for (size_t i = 0; i < table_count; i++) {
        if (is_name(name, tables[i]->name)) {
            layout->table = tables[i];
        }
    }
    size_t count = reader_u32(&payload);
    if (!layout->table || count > payload.left / 8) {
        return false;
    }
    struct column *columns = allocate(count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        columns[i] = take_column(&payload, layout->table);
    }
    layout->stored =
        (struct table){layout->table->name, columns, count, layout->table->record_size};
    if (payload.failed) {
        layout_free(layout);
    }
    return !payload.failed;
}

void layout_free(struct layout *layout) {
    if (layout->stored.columns != layout->table->columns) {
        free((void *)layout->stored.columns);
    }
}
