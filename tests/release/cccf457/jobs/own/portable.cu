/* A copy that runs on every card. A thread moves ITEMS elements, a block's width apart. */
#include "gpucampaign_kernel.h"

KERNEL void copy(GLOBAL float *dst, GLOBAL const float *src, size_arg count) {
    for (int i = 0; i < ITEMS; i++) {
        const index_t at = (GROUP_X * ITEMS + i) * THREADS_X + THREAD_X;
        if (at < (index_t)count) {
            dst[at] = src[at];
        }
    }
}
