/* `in` has `height` rows of `width` elements, and `out` has `width` rows of `height`. */
#include "gpucampaign_kernel.h"

#define TILE 32
#ifndef PAD
#define PAD 1
#endif

KERNEL void plain(GLOBAL float *out, GLOBAL const float *in, int width, int height) {
    const index_t x = GROUP_X * THREADS_X + THREAD_X, y = GROUP_Y * THREADS_Y + THREAD_Y;
    if (x < width && y < height) {
        out[x * height + y] = in[y * width + x];
    }
}

/* Reads and writes rows, and turns the tile in shared memory. With PAD = 1, the elements of a
 * column lie in different banks. */
KERNEL void tiled(GLOBAL float *out, GLOBAL const float *in, int width, int height) {
    SHARED float tile[TILE][TILE + PAD];
    const index_t left = GROUP_X * TILE, top = GROUP_Y * TILE;
    const int i = THREAD_X;
    for (int j = THREAD_Y; j < TILE; j += THREADS_Y) {
        if (left + i < width && top + j < height) {
            tile[j][i] = in[(top + j) * width + left + i];
        }
    }
    BARRIER();
    for (int j = THREAD_Y; j < TILE; j += THREADS_Y) {
        if (left + j < width && top + i < height) {
            out[(left + j) * height + top + i] = tile[i][j];
        }
    }
}
