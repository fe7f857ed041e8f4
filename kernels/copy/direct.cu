/* Load, store, load, store. dst may overlap src for all the compiler knows, so the second load
 * cannot start before the first store, and a thread has one load in flight at a time. */
#include "gpucampaign_kernel.h"

KERNEL void copy_direct(GLOBAL float *dst, GLOBAL const float *src, size_arg width,
                        size_arg height) {
    const index_t x = GROUP_X * (BLOCK_X * ITEMS) + THREAD_X;
    const index_t y = GROUP_Y * BLOCK_Y + THREAD_Y;
    const index_t first = y * (index_t)width + x;
    if (y >= (index_t)height) {
        return;
    }
    /* Only the ragged edge checks each element: a branch between them would fix their order. */
    if (x + (ITEMS - 1) * BLOCK_X >= (index_t)width) {
        for (int i = 0; i < ITEMS - 1 && x + i * BLOCK_X < (index_t)width; i++) {
            dst[first + i * BLOCK_X] = src[first + i * BLOCK_X];
        }
        return;
    }
    UNROLL
    for (int i = 0; i < ITEMS; i++) {
        dst[first + i * BLOCK_X] = src[first + i * BLOCK_X];
    }
}
