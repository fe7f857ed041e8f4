/* Spreads the cases' "name=value,..." over one dataset for each name. */
#ifndef CAMPAIGN_STORE_HDF5_PARAMETER_COLUMNS_H
#define CAMPAIGN_STORE_HDF5_PARAMETER_COLUMNS_H

#include "campaign/store/hdf5/h5.h"

/* Creates the group `parameters` in `cases`. */
void parameter_columns_write(hid_t cases, const struct archive *archive, hid_t case_dimension);

#endif
