/* The records that flow from job to file. columns.h lists their fields; table.h handles them. */
#ifndef COMMON_RECORDS_H
#define COMMON_RECORDS_H

#include "common/columns.h"
#include "common/table.h"

#define GPUCAMPAIGN_VERSION "1.0.0"

#define STATUS_OK "ok"
#define STATUS_SKIPPED "skipped"
#define STATUS_WRONG "wrong"
#define STATUS_ERROR "error"
#define STATUS_TIMEOUT "timeout"
#define STATUS_PENDING "pending"
#define STATUS_LOST "lost" /* devices only */

struct run_record {
    RUN_COLUMNS(COLUMN_AS_FIELD)
};
struct device_record {
    DEVICE_COLUMNS(COLUMN_AS_FIELD)
};
struct source_record {
    SOURCE_COLUMNS(COLUMN_AS_FIELD)
};
struct case_record {
    CASE_COLUMNS(COLUMN_AS_FIELD)
};
struct result_record {
    RESULT_COLUMNS(COLUMN_AS_FIELD)
};

extern const struct table run_table, device_table, source_table, case_table, result_table;

/* Whether the case has this value for the parameter, such as ("dtype", "bf16"). */
bool case_has(const struct case_record *record, const char *parameter, const char *value);

/* The [measure] defaults. */
void case_set_default_measure(struct case_record *record);

#endif
