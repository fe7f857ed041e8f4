#include "kernels/check/words.h"

#include "kernels/check/pattern.h"
#include "kernels/describe/catalog.h"

#include <inttypes.h>
#include <stdio.h>

/* A run of words in a slot's buffer. */
struct stretch {
    int slot;
    int64_t start, count;
    struct contents contents;
};

enum { PAYLOAD, GUARD_BEFORE, GUARD_AFTER, PARTS };

static int64_t groups_for(int64_t words) {
    return (words + CHECK_SPAN - 1) / CHECK_SPAN;
}

static bool is_input(const struct arena *arena, enum operand operand) {
    return arena->family->buffers[operand].role == ROLE_IN;
}

static void split(const struct arena *arena, enum operand operand, const struct contents *contents,
                  struct stretch parts[PARTS]) {
    struct region region = arena->operands.regions[operand];
    int64_t start = (int64_t)region.offset / 4, count = ((int64_t)region.bytes + 3) / 4;
    int64_t after = (int64_t)arena->guard_bytes / 4, before = start < after ? start : after;
    struct contents guard = {is_input(arena, operand) ? PATTERN_NAN : PATTERN_WORDS,
                             arena_key(arena, KEY_GUARD), 0};
    parts[PAYLOAD] =
        (struct stretch){(int)operand, start, contents ? count : 0, contents ? *contents : guard};
    parts[GUARD_BEFORE] = (struct stretch){(int)operand, start - before, before, guard};
    parts[GUARD_AFTER] = (struct stretch){(int)operand, start + count, after, guard};
}

struct region words_with_guards(const struct arena *arena, enum operand operand) {
    struct stretch parts[PARTS];
    split(arena, operand, NULL, parts);
    size_t start = (size_t)parts[GUARD_BEFORE].start;
    size_t end = (size_t)(parts[GUARD_AFTER].start + parts[GUARD_AFTER].count);
    return (struct region){arena->slots[operand].buffer, 4 * start, 4 * (end - start)};
}

static bool queue_fill(struct arena *arena, const struct stretch *stretch, struct error *error) {
    const struct contents *contents = &stretch->contents;
    struct helper_call call = {&helper_kernels[HELPER_FILL], groups_for(stretch->count),
                               HELPER_SLOTS(stretch->slot),
                               HELPER_VALUES(stretch->start, stretch->count, contents->pattern,
                                             contents->key, contents->position)};
    return arena_call(arena, &call, error);
}

bool words_fill(struct arena *arena, enum operand operand, struct contents contents,
                struct error *error) {
    struct stretch parts[PARTS];
    split(arena, operand, &contents, parts);
    int64_t holds[] = {parts[PAYLOAD].start, parts[PAYLOAD].count, contents.pattern, contents.key,
                       contents.position};
    /* Another family may use this slot for an input, so a written one must be marked as unknown. */
    bool stays = is_input(arena, operand);
    if (arena_holds(arena, (int)operand, stays ? holds : (int64_t[5]){0}) && stays) {
        return true;
    }
    bool ok = true;
    for (int part = 0; ok && part < PARTS; part++) {
        ok = queue_fill(arena, &parts[part], error);
    }
    return ok;
}

bool words_fill_guards(struct arena *arena, enum operand operand, struct error *error) {
    struct stretch parts[PARTS];
    split(arena, operand, NULL, parts);
    return queue_fill(arena, &parts[GUARD_BEFORE], error) &&
           queue_fill(arena, &parts[GUARD_AFTER], error);
}

static bool queue_compare(struct arena *arena, const void *context, int64_t first, int64_t count,
                          struct error *error) {
    const struct stretch *stretch = context;
    const struct contents *contents = &stretch->contents;
    struct helper_call call = {&helper_kernels[HELPER_COMPARE], groups_for(count),
                               HELPER_SLOTS(SLOT_REPORT, stretch->slot),
                               HELPER_VALUES(stretch->start + first, count, contents->pattern,
                                             contents->key, contents->position + first,
                                             arena->ticket)};
    return arena_call(arena, &call, error);
}

bool first_bad_item(struct arena *arena, range_check check, const void *context, int64_t count,
                    int64_t *bad, struct error *error) {
    bool alarm = false;
    if (!check(arena, context, 0, count, error) || !arena_read_report(arena, &alarm, error)) {
        return false;
    }
    *bad = alarm ? 0 : -1;
    while (*bad >= 0 && count > 1) {
        int64_t half = count / 2;
        if (!check(arena, context, *bad, half, error) || !arena_read_report(arena, &alarm, error)) {
            return false;
        }
        *bad += alarm ? 0 : half;
        count = alarm ? half : count - half;
    }
    return true;
}

/* True if the stretch is as it should be. */
static bool examine(struct arena *arena, const struct expectation *expectation,
                    const struct stretch parts[PARTS], int part, int64_t row_length,
                    struct error *error) {
    const struct stretch *stretch = &parts[part];
    int64_t bad = -1;
    if (!first_bad_item(arena, queue_compare, stretch, stretch->count, &bad, error)) {
        return false;
    }
    if (bad < 0) {
        return true;
    }
    uint32_t found = 0;
    struct region word = {arena->slots[stretch->slot].buffer, 4 * (size_t)(stretch->start + bad),
                          4};
    if (!device_download(&found, word, error) || !device_finish(error)) {
        return false;
    }
    const struct contents *contents = &stretch->contents;
    uint32_t expected =
        pattern_word((u32)contents->pattern, (u32)contents->key, (u64)(contents->position + bad));
    int64_t index = stretch->start + bad - parts[PAYLOAD].start;
    bool is_result = part == PAYLOAD && !is_input(arena, expectation->operand);
    char place[64] = "";
    if (is_result && row_length > 0) {
        snprintf(place, sizeof place, " (row %" PRId64 ", column %" PRId64 ")", index / row_length,
                 index % row_length);
    }
    const char *cause = part == GUARD_BEFORE  ? ": a write before the start"
                        : part == GUARD_AFTER ? ": a write past the end"
                        : !is_result          ? ": an input was changed"
                        : found == ~expected  ? ": " STILL_POISON
                                              : "";
    return wrong_output(error, "%s[%" PRId64 "]%s: expected 0x%08x, found 0x%08x%s",
                        expectation->name, index, place, expected, found, cause);
}

bool words_check(struct arena *arena, const struct expectation *expectations, size_t count,
                 int64_t row_length, struct error *error) {
    struct stretch parts[OPERAND_COUNT][PARTS];
    bool ok = true, alarm = false;
    for (size_t i = 0; i < count; i++) {
        split(arena, expectations[i].operand, expectations[i].contents, parts[i]);
        for (int part = 0; ok && part < PARTS; part++) {
            ok = queue_compare(arena, &parts[i][part], 0, parts[i][part].count, error);
        }
    }
    ok = ok && arena_read_report(arena, &alarm, error);
    for (size_t i = 0; alarm && i < count; i++) {
        for (int part = 0; ok && part < PARTS; part++) {
            ok = examine(arena, &expectations[i], parts[i], part, row_length, error);
        }
    }
    return ok && (!alarm || wrong_output(error, "a word was wrong, then right when read again"));
}

bool words_check_guards(struct arena *arena, struct error *error) {
    struct expectation expectations[OPERAND_COUNT];
    size_t count = family_buffer_count(arena->family);
    for (enum operand i = 0; i < count; i++) {
        expectations[i] = (struct expectation){i, arena->family->buffers[i].name, NULL};
    }
    return words_check(arena, expectations, count, 0, error);
}

bool words_prepare_eviction(struct arena *arena, struct error *error) {
    struct stretch all = {
        SLOT_EVICT, 0, arena->target->limits.evict_bytes / 4, {PATTERN_NAN, 0, 0}};
    return arena_reserve(arena, SLOT_EVICT, 4 * (size_t)all.count, error) &&
           (arena_holds(arena, SLOT_EVICT, (int64_t[5]){1}) || queue_fill(arena, &all, error));
}

bool words_evict(struct arena *arena, struct error *error) {
    int64_t count = arena->target->limits.evict_bytes / 4;
    struct helper_call call = {&helper_kernels[HELPER_EVICT], groups_for(count),
                               HELPER_SLOTS(SLOT_REPORT, SLOT_EVICT), HELPER_VALUES(count)};
    return words_prepare_eviction(arena, error) && arena_call(arena, &call, error);
}
