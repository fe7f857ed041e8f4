/* All loads into a shared tile, a barrier, then all stores. No thread reads another's element, so
 * the tile can only help by letting the loads overlap. */
#include "gpucampaign_kernel.h"

KERNEL void copy_shared(GLOBAL float *dst, GLOBAL const float *src, size_arg width,
                        size_arg height) {
    SHARED float tile[BLOCK_Y][BLOCK_X * ITEMS];
    const index_t x = GROUP_X * (BLOCK_X * ITEMS) + THREAD_X;
    const index_t y = GROUP_Y * BLOCK_Y + THREAD_Y;
    const index_t first = y * (index_t)width + x;
    /* Only the load is conditional. Inside a branch, each would wait for the one before. */
    UNROLL
    for (int i = 0; i < ITEMS; i++) {
        const bool inside = y < (index_t)height && x + i * BLOCK_X < (index_t)width;
        tile[THREAD_Y][THREAD_X + i * BLOCK_X] = inside ? src[first + i * BLOCK_X] : 0.0f;
    }
    BARRIER();
    UNROLL
    for (int i = 0; i < ITEMS; i++) {
        if (y < (index_t)height && x + i * BLOCK_X < (index_t)width) {
            dst[first + i * BLOCK_X] = tile[THREAD_Y][THREAD_X + i * BLOCK_X];
        }
    }
}
