#include "campaign/job/plan.h"

#include "common/memory.h"

#include <stdlib.h>

#define RECORD struct settings_record
DEFINE_TABLE(settings, SETTINGS_COLUMNS);
#undef RECORD

void plan_init(struct plan *plan) {
    *plan = (struct plan){0};
    record_init(&settings_table, &plan->settings);
}

static void encode_all(const struct table *table, const void *records, size_t count,
                       struct buffer *out) {
    buffer_put_u32(out, (uint32_t)count);
    for (size_t i = 0; i < count; i++) {
        record_encode(table, (const char *)records + i * table->record_size, out);
    }
}

void plan_encode(const struct plan *plan, struct buffer *out) {
    record_encode(&settings_table, &plan->settings, out);
    encode_all(&source_table, plan->sources, plan->source_count, out);
    encode_all(&case_table, plan->cases, plan->case_count, out);
}

static void *decode_all(const struct table *table, size_t *count, struct reader *in) {
    char *records = NULL;
    for (size_t wanted = reader_u32(in); *count < wanted && !in->failed; ++*count) {
        records = array_grow(records, *count, table->record_size);
        record_init(table, records + *count * table->record_size);
        record_decode(table, records + *count * table->record_size, in);
    }
    return records;
}

bool plan_decode(struct plan *plan, struct reader *in) {
    plan_init(plan);
    record_decode(&settings_table, &plan->settings, in);
    plan->sources = decode_all(&source_table, &plan->source_count, in);
    plan->cases = decode_all(&case_table, &plan->case_count, in);
    if (in->failed) {
        plan_free(plan);
    }
    return !in->failed;
}

static void free_all(const struct table *table, void *records, size_t count) {
    for (size_t i = 0; i < count; i++) {
        record_free(table, (char *)records + i * table->record_size);
    }
    free(records);
}

void plan_free(struct plan *plan) {
    record_free(&settings_table, &plan->settings);
    free_all(&source_table, plan->sources, plan->source_count);
    free_all(&case_table, plan->cases, plan->case_count);
    plan_init(plan);
}

static const char *next_character(const char *text) {
    do {
        text++;
    } while (((unsigned char)*text & 0xc0) == 0x80);
    return text;
}

/* Going back to the latest star alone is enough, and keeps the time quadratic at worst. */
bool glob_matches(const char *glob, const char *text) {
    const char *after_star = NULL, *star_end = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            star_end = text;
        } else if (*glob == '?' || *glob == *text) {
            text = *glob++ == '?' ? next_character(text) : text + 1;
        } else if (after_star) {
            glob = after_star;
            text = star_end = next_character(star_end);
        } else {
            return false;
        }
    }
    while (*glob == '*') {
        glob++;
    }
    return *glob == '\0';
}
