/* For LD_PRELOAD: PoCL's devices pose as the made-up cards, so that whole campaigns run on them.
 * The times are the CPU's. With the key `fatal_blocks`, a launch of so many blocks stalls for two
 * seconds and then loses the context, as under a display's watchdog. */
#include "tests/cluster/standin/device_info.h"

#include <unistd.h>

static struct standin_card cards[STANDIN_MAX_CARDS];
static cl_device_id ids[STANDIN_MAX_CARDS];
static cl_uint count;
static bool doomed, lost;

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices) {
    (void)device_type;
    cl_uint visible = standin_sees_lost_card() ? 0 : (cl_uint)standin_cards(cards);
    REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, STANDIN_MAX_CARDS, ids, &count);
    count = visible < count ? visible : count;
    for (cl_uint i = 0; devices && i < count && i < num_entries; i++) {
        devices[i] = ids[i];
    }
    if (num_devices) {
        *num_devices = count;
    }
    return count > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static const struct standin_card *card_of(cl_device_id device) {
    cl_uint i = 0;
    while (i + 1 < count && ids[i] != device) {
        i++;
    }
    return &cards[i];
}

static const struct standin_card *card_of_queue(cl_command_queue queue) {
    cl_device_id device = NULL;
    REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_DEVICE, sizeof(void *), &device, NULL);
    return card_of(device);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    return standin_device_info(card_of(device), param_name, param_value_size, param_value,
                               param_value_size_ret) == CL_SUCCESS
               ? CL_SUCCESS
               : REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                       param_value_size_ret);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    size_t threads = 1, named[3] = {0};
    for (cl_uint axis = 0; local_work_size && axis < work_dim; axis++) {
        threads *= local_work_size[axis];
    }
    long long fatal;
    doomed |= local_work_size && standin_value(card_of_queue(queue), "fatal_blocks", &fatal) &&
              (long long)(global_work_size[0] / local_work_size[0]) == fatal;
    if (!card_of_queue(queue)->capability && threads > AMD_PREFERRED_THREADS) {
        REAL(clGetKernelWorkGroupInfo)
        (kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof named, named, NULL);
        if (named[0] == 0 || threads > AMD_MAX_THREADS) {
            return CL_INVALID_WORK_GROUP_SIZE;
        }
    }
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

cl_int clFinish(cl_command_queue queue) {
    cl_int status = REAL(clFinish)(queue);
    if (doomed && !lost) {
        sleep(2);
        lost = true;
    }
    return lost ? CL_OUT_OF_RESOURCES : status;
}
