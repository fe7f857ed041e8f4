/* Reads what results_writer wrote, a block of devices at a time. Failures go to h5_check. */
#ifndef CAMPAIGN_STORE_HDF5_RESULTS_READER_H
#define CAMPAIGN_STORE_HDF5_RESULTS_READER_H

#include "campaign/store/hdf5/h5.h"

struct results_reader;

/* `parent` is the path of the groups, ending in "/". `wanted` is as for archive_open. */
struct results_reader *results_reader_open(hid_t file, const char *parent,
                                           const struct archive *archive, const char *wanted);

/* Fills an uninitialised record. */
void results_reader_get(struct results_reader *reader, size_t device, size_t case_row,
                        struct result_record *result);

/* NULL is fine. */
void results_reader_close(struct results_reader *reader);

#endif
