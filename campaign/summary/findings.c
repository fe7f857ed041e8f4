#include "campaign/summary/findings.h"

#include "campaign/utf8.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_PLACES 4

struct finding {
    char status[LABEL_SIZE];
    char *message;
    size_t place_count;
    const struct device_record *devices[MAX_PLACES];
    const char *case_ids[MAX_PLACES];
    const struct device_record *latest_device;
    size_t device_count;
};

static struct finding *find(const struct findings *findings, const char *status,
                            const char *message) {
    for (size_t i = 0; i < findings->count; i++) {
        if (text_equal(findings->kept[i].message, message) &&
            text_equal(findings->kept[i].status, status)) {
            return &findings->kept[i];
        }
    }
    return NULL;
}

/* Once the places are full, a new device takes the place of a repeated one. */
static void add_place(struct finding *finding, const struct device_record *device,
                      const char *case_id) {
    bool is_new_device = device != finding->latest_device;
    size_t slot = finding->place_count++;
    for (size_t i = MAX_PLACES - 1; is_new_device && slot >= MAX_PLACES && i > 0; i--) {
        slot = finding->devices[i] == finding->devices[i - 1] ? i : slot;
    }
    if (slot < MAX_PLACES) {
        finding->devices[slot] = device;
        finding->case_ids[slot] = case_id;
    }
    finding->device_count += is_new_device;
    finding->latest_device = device;
}

void findings_add(struct findings *findings, const struct device_record *device,
                  const char *case_id, const char *status, const char *message, size_t share) {
    struct finding *finding = find(findings, status, message);
    size_t brought = findings->latest_device == device ? findings->latest_count : 0;
    if (!finding && (findings->count == findings->limit || brought == share)) {
        findings->left_out++;
        return;
    }
    if (!finding) {
        findings->kept = array_grow(findings->kept, findings->count, sizeof *finding);
        finding = &findings->kept[findings->count++];
        *finding = (struct finding){.message = text_duplicate(message)};
        LABEL_SET(finding->status, status);
        findings->latest_device = device;
        findings->latest_count = brought + 1;
    }
    add_place(finding, device, case_id);
}

static void print_place(const struct finding *finding, size_t index, FILE *out) {
    const struct device_record *device = finding->devices[index];
    const char *case_id = finding->case_ids[index];
    struct buffer place = {0};
    buffer_printf(&place, "%s on %s", finding->status, device->host);
    if (device->rank != INTEGER_ABSENT) {
        buffer_printf(&place, ", rank %" PRId64, device->rank);
    }
    if (case_id) {
        buffer_printf(&place, ": %s", case_id);
    } else {
        buffer_printf(&place, ": %s, %s", device->name, device->uuid);
    }
    char *line = utf8_one_line(place.data);
    fprintf(out, "  %s\n", line);
    free(line);
    buffer_free(&place);
}

static void print_finding(const struct finding *finding, size_t max_places, FILE *out) {
    size_t shown = 0;
    for (; shown < finding->place_count && shown < max_places && shown < MAX_PLACES; shown++) {
        print_place(finding, shown, out);
    }
    if (finding->place_count > shown) {
        fprintf(out, "  and %zu more, on %zu device%s in all\n", finding->place_count - shown,
                finding->device_count, finding->device_count == 1 ? "" : "s");
    }
    const char *lines = finding->message;
    for (char *line; (line = text_next_item(&lines, '\n')); free(line)) {
        print_safely(out, "      %s\n", line);
    }
}

void findings_print(const struct findings *findings, const char *heading, size_t max_places,
                    FILE *out) {
    if (findings->count > 0) {
        fprintf(out, "\n%s\n", heading);
    }
    for (size_t i = 0; i < findings->count; i++) {
        print_finding(&findings->kept[i], max_places, out);
    }
    if (findings->left_out > 0) {
        fprintf(out, "  %zu more have other messages, which the file holds\n", findings->left_out);
    }
}

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->kept[i].message);
    }
    free(findings->kept);
}
