#include "kernels/device/telemetry.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "src/nvidia/card_record.h"
#include "src/nvidia/nvml.h"
#include "src/nvidia/processes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The slow queries are repeated no more often than this, because the GPU idles meanwhile. */
#define SLOW_QUERY_SECONDS 0.2
#define LINK_QUERY_SECONDS 2.0

enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2, NVML_POWER_INSTANT = 186 };
enum { POWER_CAP = 0x4, HW_SLOWDOWN = 0x8, THERMAL = 0x60, POWER_BRAKE = 0x80 };

static struct {
    const struct device_record *device;
    void *instance, *board; /* they differ under MIG */
    double slow_read_at, links_read_at;
    bool counts_ecc_errors;
    int64_t other_processes, pcie_generation, pcie_width;
} card;

static int64_t ask_number(int (*function)(void *, unsigned *)) {
    unsigned value;
    return function && function(card.board, &value) == 0 ? (int64_t)value : INTEGER_ABSENT;
}

static void ask_mode(int (*function)(void *, unsigned *, unsigned *), char mode[LABEL_SIZE]) {
    unsigned current, pending;
    if (function && function(card.board, &current, &pending) == 0) {
        text_copy(mode, LABEL_SIZE, current ? "enabled" : "disabled");
    }
}

static int64_t pci_number(const char *pci_bus_id, const char *name) {
    char *path = text_format("/sys/bus/pci/devices/%s/%s", pci_bus_id, name);
    FILE *file = fopen(path, "r");
    char line[32] = "-1";
    if (file) {
        (void)!fgets(line, sizeof line, file);
        fclose(file);
    }
    free(path);
    int64_t number = strtoll(line, NULL, 10);
    return number >= 0 ? number : INTEGER_ABSENT;
}

static bool find_card(const struct device_record *device) {
    if (strncmp(device->arch, "sm_", 3) != 0 || !nvml_start()) {
        return false;
    }
    if (!NVML_ASK(nvmlDeviceGetHandleByUUID, device->uuid, &card.instance) &&
        !NVML_ASK(nvmlDeviceGetHandleByPciBusId_v2, device->pci_bus_id, &card.instance)) {
        return false;
    }
    if (!NVML_ASK(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, card.instance, &card.board)) {
        card.board = card.instance;
    }
    return true;
}

void telemetry_open(struct device_record *device) {
    device->numa_node = pci_number(device->pci_bus_id, "numa_node");
    if (!find_card(device)) {
        return;
    }
    card.device = device;
    unsigned megahertz;
    if (NVML_ASK(nvmlDeviceGetMaxClockInfo, card.board, NVML_CLOCK_SM, &megahertz)) {
        device->highest_sm_clock = 1e6 * megahertz;
    }
    if (processes_use_mps(card.instance)) {
        device->mps = 1;
    }
    char text[LABEL_SIZE];
    if (NVML_ASK(nvmlSystemGetDriverVersion, text, sizeof text)) {
        LABEL_SET(device->driver, text);
    }
    if (NVML_ASK(nvmlDeviceGetSerial, card.board, text, sizeof text)) {
        LABEL_SET(device->serial, text);
    }
    if (NVML_ASK(nvmlDeviceGetVbiosVersion, card.board, text, sizeof text)) {
        LABEL_SET(device->vbios, text);
    }
    int64_t milliwatts = ask_number(nvml.nvmlDeviceGetEnforcedPowerLimit);
    if (milliwatts > 0) {
        device->power_limit = (double)milliwatts / 1e3;
    }
    device->pcie_generation = ask_number(nvml.nvmlDeviceGetCurrPcieLinkGeneration);
    device->pcie_width = ask_number(nvml.nvmlDeviceGetCurrPcieLinkWidth);
    device->max_pcie_generation = ask_number(nvml.nvmlDeviceGetMaxPcieLinkGeneration);
    device->max_pcie_width = ask_number(nvml.nvmlDeviceGetMaxPcieLinkWidth);
    ask_mode(nvml.nvmlDeviceGetEccMode, device->ecc_mode);
    ask_mode(nvml.nvmlDeviceGetMigMode, device->mig_mode);
    /* NVML's most lanes are the card's even in a narrower slot, so ask the port above it. */
    int64_t lanes = pci_number(device->pci_bus_id, "../max_link_width");
    device->slot_pcie_width = lanes > 0 && lanes <= 32 ? lanes : INTEGER_ABSENT;
    unsigned host_cards = 0;
    if (NVML_ASK(nvmlDeviceGetCount_v2, &host_cards)) {
        device->host_cards = host_cards;
    }
    card_record_open(card.board, device);
    card.counts_ecc_errors = device->corrected_ecc_since_reset >= 0;
    card.links_read_at = clock_seconds();
}

static void read_throttling(struct result_record *result) {
    /* Idling, and clocks that an administrator chose, are not throttling. */
    static const struct {
        unsigned long long bits;
        const char *name;
    } reasons[] = {{POWER_CAP, "power_cap"},
                   {HW_SLOWDOWN, "hw_slowdown"},
                   {THERMAL, "thermal"},
                   {POWER_BRAKE, "power_brake"}};
    unsigned long long bits;
    if (!NVML_ASK(nvmlDeviceGetCurrentClocksThrottleReasons, card.board, &bits)) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (bits & reasons[i].bits) {
            words_add(result->throttle_reasons, LABEL_SIZE, reasons[i].name);
        }
    }
    /* Any change of clock may show as a slowdown for a moment. The counts tell what lasted. */
    if (result->throttle_readings < 0) {
        result->throttle_readings = result->distressed_readings = 0;
    }
    result->throttle_readings++;
    result->distressed_readings += (bits & (HW_SLOWDOWN | THERMAL | POWER_BRAKE)) != 0;
}

static void read_slow(struct result_record *result) {
    if (card.counts_ecc_errors && result->ecc_errors < 0) {
        result->ecc_errors = result->corrected_ecc_errors = result->uncorrected_ecc_errors = 0;
    }
    if (clock_seconds() - card.links_read_at >= LINK_QUERY_SECONDS) {
        card_record_read_links(result);
        card.links_read_at = clock_seconds();
    }
    if (clock_seconds() - card.slow_read_at >= SLOW_QUERY_SECONDS) {
        card_record_read_errors(result);
        card.other_processes = processes_count_others(card.instance, card.device->mps == 1);
        card.pcie_generation = ask_number(nvml.nvmlDeviceGetCurrPcieLinkGeneration);
        card.pcie_width = ask_number(nvml.nvmlDeviceGetCurrPcieLinkWidth);
        card.slow_read_at = clock_seconds();
    }
    result->other_processes = card.other_processes;
    if (card.device->coherent_link != 1) {
        result->pcie_generation = card.pcie_generation;
        result->pcie_width = card.pcie_width;
    }
}

static void read_power(struct result_record *result) {
    /* From Ampere on, the plain query gives the mean of the last second. */
    unsigned value;
    struct field_value power = {.field = NVML_POWER_INSTANT};
    if (NVML_ASK(nvmlDeviceGetFieldValues, card.board, 1, &power) && power.result == 0) {
        result->power = power.value.as_unsigned / 1e3;
    } else if (NVML_ASK(nvmlDeviceGetPowerUsage, card.board, &value)) {
        result->power = value / 1e3;
    }
}

void telemetry_read(struct result_record *result) {
    if (!card.board) {
        return;
    }
    unsigned value;
    if (NVML_ASK(nvmlDeviceGetClockInfo, card.board, NVML_CLOCK_SM, &value)) {
        result->sm_clock = 1e6 * value;
    }
    if (NVML_ASK(nvmlDeviceGetClockInfo, card.board, NVML_CLOCK_MEMORY, &value)) {
        result->memory_clock = 1e6 * value;
    }
    /* Only the whole board has a meter, and a MIG instance shares the board with others. */
    if (!text_equal(card.device->mig_mode, "enabled")) {
        read_power(result);
    }
    if (NVML_ASK(nvmlDeviceGetTemperature, card.board, 0, &value)) {
        result->temperature = value + 273.15;
    }
    read_throttling(result);
    read_slow(result);
}

void telemetry_read_now(struct result_record *result) {
    card.slow_read_at = card.links_read_at = -INFINITY;
    telemetry_read(result);
}

int64_t telemetry_free_bytes(void) {
    struct memory_info memory;
    return card.instance && NVML_ASK(nvmlDeviceGetMemoryInfo, card.instance, &memory)
               ? (int64_t)memory.free_bytes
               : INTEGER_ABSENT;
}
