/* One element a thread, and one row of the grid for each row of the array. */
#include "gpucampaign_kernel.h"

KERNEL void copy_planar(GLOBAL float *dst, GLOBAL const float *src, size_arg width,
                        size_arg height) {
    const index_t x = GROUP_X * THREADS_X + THREAD_X;
    const index_t y = GROUP_Y;
    if (x < (index_t)width && y < (index_t)height) {
        dst[y * (index_t)width + x] = src[y * (index_t)width + x];
    }
}
