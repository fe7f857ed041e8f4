/* The grid is sized to the card, not to the data, and strides over the whole array. */
#include "gpucampaign_kernel.h"

KERNEL void copy_gridstride(GLOBAL float *dst, GLOBAL const float *src, size_arg count) {
    const index_t stride = GROUPS_X * THREADS_X;
    for (index_t at = GROUP_X * THREADS_X + THREAD_X; at < (index_t)count; at += stride) {
        dst[at] = src[at];
    }
}
