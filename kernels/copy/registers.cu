/* All loads, then all stores: the load order of copy.shared without its shared memory. */
#include "gpucampaign_kernel.h"

KERNEL void copy_registers(GLOBAL float *dst, GLOBAL const float *src, size_arg width,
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
    float held[ITEMS];
    UNROLL
    for (int i = 0; i < ITEMS; i++) {
        held[i] = src[first + i * BLOCK_X];
    }
    UNROLL
    for (int i = 0; i < ITEMS; i++) {
        dst[first + i * BLOCK_X] = held[i];
    }
}
