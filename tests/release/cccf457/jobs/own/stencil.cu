/* A five-point average. `in` has a border of one element on each side. */
#include "gpucampaign_kernel.h"

#define TILE_X 32
#define TILE_Y 8

KERNEL void plain(GLOBAL float *out, GLOBAL const float *in, int width, int height) {
    const index_t x = GROUP_X * TILE_X + THREAD_X, y = GROUP_Y * TILE_Y + THREAD_Y;
    const index_t row = width + 2, at = (y + 1) * row + x + 1;
    if (x < width && y < height) {
        out[y * width + x] =
            0.2f * (in[at] + in[at - 1] + in[at + 1] + in[at - row] + in[at + row]);
    }
}

/* The block first loads its tile, with the border, into shared memory. */
KERNEL void tiled(GLOBAL float *out, GLOBAL const float *in, int width, int height) {
    SHARED float tile[TILE_Y + 2][TILE_X + 2];
    const index_t left = GROUP_X * TILE_X, top = GROUP_Y * TILE_Y;
    for (int j = THREAD_Y; j < TILE_Y + 2; j += TILE_Y) {
        for (int i = THREAD_X; i < TILE_X + 2; i += TILE_X) {
            const bool inside = left + i < width + 2 && top + j < height + 2;
            tile[j][i] = inside ? in[(top + j) * (width + 2) + left + i] : 0.0f;
        }
    }
    BARRIER();
    const int i = THREAD_X + 1, j = THREAD_Y + 1;
    if (left + i <= width && top + j <= height) {
        out[(top + j - 1) * width + left + i - 1] =
            0.2f * (tile[j][i] + tile[j - 1][i] + tile[j + 1][i] + tile[j][i - 1] + tile[j][i + 1]);
    }
}
