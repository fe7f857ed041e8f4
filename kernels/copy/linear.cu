/* One element a thread. With small blocks, the rate at which a card starts blocks is the limit. */
#include "gpucampaign_kernel.h"

KERNEL void copy_linear(GLOBAL float *dst, GLOBAL const float *src, size_arg count) {
    const index_t at = GROUP_X * THREADS_X + THREAD_X;
    if (at < (index_t)count) {
        dst[at] = src[at];
    }
}
