/* All loads, then all stores: the load order of copy.shared without its shared memory. */
#include "gpucampaign_kernel.h"

KERNEL void copy_registers(GLOBAL float *dst, GLOBAL const float *src, size_arg width,
                           size_arg height) {
    const index_t x = GROUP_X * (BLOCK_X * ITEMS) + THREAD_X;
    const index_t y = GROUP_Y * BLOCK_Y + THREAD_Y;
    const index_t first = y * (index_t)width + x;
    float held[ITEMS];
    UNROLL
    for (int i = 0; i < ITEMS; i++) {
        if (y < (index_t)height && x + i * BLOCK_X < (index_t)width) {
            held[i] = src[first + i * BLOCK_X];
        }
    }
    UNROLL
    for (int i = 0; i < ITEMS; i++) {
        if (y < (index_t)height && x + i * BLOCK_X < (index_t)width) {
            dst[first + i * BLOCK_X] = held[i];
        }
    }
}
