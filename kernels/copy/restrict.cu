/* The statements of copy.direct, with the promise that the buffers do not overlap. The compiler is
 * now free to start every load before the first store; whether it does is the question. */
#include "gpucampaign_kernel.h"

KERNEL void copy_restrict(GLOBAL float *RESTRICT dst, GLOBAL const float *RESTRICT src,
                          size_arg width, size_arg height) {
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
