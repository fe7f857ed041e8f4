#include "campaign/store/journal/frame_index.h"

#include "common/memory.h"

#include <stdlib.h>

struct device_places {
    uint32_t *last; /* by case */
    size_t count;
};

static uint32_t *slot_of(struct frame_index *index, size_t device, size_t case_row) {
    while (index->device_count <= device) {
        index->devices = array_grow(index->devices, index->device_count, sizeof *index->devices);
        index->devices[index->device_count++] = (struct device_places){0};
    }
    struct device_places *places = &index->devices[device];
    while (places->count <= case_row) {
        places->last = array_grow(places->last, places->count, sizeof *places->last);
        places->last[places->count++] = 0;
    }
    return &places->last[case_row];
}

static uint32_t new_place(struct frame_index *index) {
    uint32_t number = index->first_free;
    if (number) {
        index->first_free = index->places[number].next;
        return number;
    }
    do {
        index->places = array_grow(index->places, index->place_count, sizeof *index->places);
    } while (index->place_count++ == 0);
    return (uint32_t)index->place_count - 1;
}

void frame_index_add(struct frame_index *index, const struct frame *frame, uint64_t offset) {
    uint32_t *last = slot_of(index, frame->row, frame->column);
    if (*last && (frame->kind != FRAME_PART || index->places[*last].finished)) {
        uint32_t first = index->places[*last].next;
        index->places[*last].next = index->first_free;
        index->first_free = first;
        *last = 0;
    }
    uint32_t number = new_place(index);
    index->places[number] =
        (struct place){offset, frame->kind == FRAME_RESULT, frame->payload_bytes, number};
    if (*last) {
        index->places[number].next = index->places[*last].next;
        index->places[*last].next = number;
    }
    *last = number;
}

const struct place *frame_index_last(const struct frame_index *index, size_t device,
                                     size_t case_row) {
    if (device >= index->device_count || case_row >= index->devices[device].count) {
        return NULL;
    }
    uint32_t last = index->devices[device].last[case_row];
    return last ? &index->places[last] : NULL;
}

void frame_index_free(struct frame_index *index) {
    for (size_t i = 0; i < index->device_count; i++) {
        free(index->devices[i].last);
    }
    free(index->devices);
    free(index->places);
}
