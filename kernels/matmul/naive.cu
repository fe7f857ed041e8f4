/* One output a thread. A warp shares each element of A and reads a row of B together, so the
 * caches, where there are any, do what tiling would. */
#include "gpucampaign_kernel.h"

KERNEL void matmul_naive(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b, size_arg m,
                         size_arg n, size_arg k) {
    const index_t column = GROUP_X * THREADS_X + THREAD_X;
    const index_t row = GROUP_Y * THREADS_Y + THREAD_Y;
    if (row < (index_t)m && column < (index_t)n) {
        float sum = 0.0f;
        for (index_t i = 0; i < (index_t)k; i++) {
            sum += a[row * (index_t)k + i] * b[i * (index_t)n + column];
        }
        c[row * (index_t)n + column] = sum;
    }
}
