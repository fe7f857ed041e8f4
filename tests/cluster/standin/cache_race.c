/* For LD_PRELOAD: each program's first build fails, as when it loses a race for PoCL's cache. */
#include "tests/cluster/standin/device_info.h"

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *),
                      void *user_data) {
    static bool has_lost;
    has_lost = !has_lost;
    return REAL(clBuildProgram)(program, num_devices, device_list,
                                has_lost ? "-D__kernel=lost" : options, pfn_notify, user_data);
}
