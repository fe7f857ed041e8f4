/* A block of TILE x ROWS threads copies a TILE x TILE square. With fewer rows, a thread moves more
 * elements for the same index arithmetic, and more blocks fit on a multiprocessor. */
#include "gpucampaign_kernel.h"

KERNEL void copy_tile(GLOBAL float *dst, GLOBAL const float *src, size_arg width, size_arg height) {
    const index_t x = GROUP_X * TILE + THREAD_X;
    const index_t top = GROUP_Y * TILE + THREAD_Y;
    UNROLL
    for (int row = 0; row < TILE; row += ROWS) {
        if (x < (index_t)width && top + row < (index_t)height) {
            const index_t at = (top + row) * (index_t)width + x;
            dst[at] = src[at];
        }
    }
}
