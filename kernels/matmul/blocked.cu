/* Each of 16 x 16 threads keeps OUTPUTS x OUTPUTS sums in registers, so that 2 * OUTPUTS shared
 * loads feed OUTPUTS * OUTPUTS multiplications. A thread's outputs lie 16 apart, which keeps a
 * warp's shared loads in different banks and its stores coalesced. */
#include "gpucampaign_kernel.h"

enum { SIDE = 16 };

KERNEL void matmul_blocked(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b,
                           size_arg m, size_arg n, size_arg k) {
    SHARED float a_tile[SIDE * OUTPUTS][SIDE];
    SHARED float b_tile[SIDE][SIDE * OUTPUTS];
    const u32 x = THREAD_X, y = THREAD_Y;
    const index_t column = GROUP_X * (SIDE * OUTPUTS) + x;
    const index_t row = GROUP_Y * (SIDE * OUTPUTS) + y;
    float sums[OUTPUTS * OUTPUTS];
    UNROLL
    for (u32 i = 0; i < OUTPUTS * OUTPUTS; i++) {
        sums[i] = 0.0f;
    }

    for (index_t start = 0; start < (index_t)k; start += SIDE) {
        UNROLL
        for (u32 i = 0; i < OUTPUTS * SIDE; i += SIDE) {
            const bool in_a = row + i < (index_t)m && start + x < (index_t)k;
            const bool in_b = column + i < (index_t)n && start + y < (index_t)k;
            a_tile[y + i][x] = in_a ? a[(row + i) * (index_t)k + start + x] : 0.0f;
            b_tile[y][x + i] = in_b ? b[(start + y) * (index_t)n + column + i] : 0.0f;
        }
        BARRIER();
        UNROLL
        for (u32 depth = 0; depth < SIDE; depth++) {
            UNROLL
            for (u32 i = 0; i < OUTPUTS * OUTPUTS; i++) {
                sums[i] +=
                    a_tile[y + i / OUTPUTS * SIDE][depth] * b_tile[depth][x + i % OUTPUTS * SIDE];
            }
        }
        BARRIER();
    }

    UNROLL
    for (u32 i = 0; i < OUTPUTS * OUTPUTS; i++) {
        const index_t to_row = row + i / OUTPUTS * SIDE, to_column = column + i % OUTPUTS * SIDE;
        if (to_row < (index_t)m && to_column < (index_t)n) {
            c[to_row * (index_t)n + to_column] = sums[i];
        }
    }
}
