/* A thread walks down one column. The barrier protects no data; it keeps a block's warps on the
 * same row, and so on the same memory page. */
#include "gpucampaign_kernel.h"

KERNEL void copy_columns(GLOBAL float *dst, GLOBAL const float *src, size_arg width,
                         size_arg height) {
    const index_t x = GROUP_X * THREADS_X + THREAD_X;
    /* Threads past the edge stay in the loop, because all must reach the barrier. */
    for (index_t y = 0; y < (index_t)height; y++) {
#if SYNC
        BARRIER();
#endif
        if (x < (index_t)width) {
            dst[y * (index_t)width + x] = src[y * (index_t)width + x];
        }
    }
}
