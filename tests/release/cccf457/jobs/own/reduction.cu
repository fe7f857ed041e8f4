/* The sum of n floats: in two launches, or in one that ends in an atomic addition. */
#include "gpucampaign_kernel.h"

#define BLOCK 256

/* Leaves in sums[0] the sum of the block's share, which is every GROUPS_X-th run of elements. */
#define SUM_BLOCK(sums, in, n)                                                            \
    float sum = 0.0f;                                                                     \
    for (index_t i = GROUP_X * BLOCK + THREAD_X; i < (index_t)n; i += GROUPS_X * BLOCK) { \
        sum += in[i];                                                                     \
    }                                                                                     \
    sums[THREAD_X] = sum;                                                                 \
    for (u32 reach = BLOCK / 2; reach > 0; reach /= 2) {                                  \
        BARRIER();                                                                        \
        if (THREAD_X < reach) {                                                           \
            sums[THREAD_X] += sums[THREAD_X + reach];                                     \
        }                                                                                 \
    }

/* One sum for each block. A second launch, of one block, adds those up. */
KERNEL void pass(GLOBAL float *out, GLOBAL const float *in, size_arg n) {
    SHARED float sums[BLOCK];
    SUM_BLOCK(sums, in, n)
    if (THREAD_X == 0) {
        out[GROUP_X] = sums[0];
    }
}

/* The total must start at zero, so its role is "inout". */
KERNEL void at_once(GLOBAL float *total, GLOBAL const float *in, size_arg n) {
    SHARED float sums[BLOCK];
    SUM_BLOCK(sums, in, n)
    if (THREAD_X == 0) {
        ATOMIC_ADD_FLOAT(total, sums[0]);
    }
}
