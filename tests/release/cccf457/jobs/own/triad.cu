/* a = b + scale * c, one element a thread and then ITEMS a thread. */
#include "gpucampaign_kernel.h"

#ifndef ITEMS
#define ITEMS 1
#endif

KERNEL void plain(GLOBAL float *a, GLOBAL const float *b, GLOBAL const float *c, size_arg n,
                  float scale) {
    const index_t i = GROUP_X * THREADS_X + THREAD_X;
    if (i < (index_t)n) {
        a[i] = b[i] + scale * c[i];
    }
}

/* All loads come before the first store, so that they are in flight together. */
KERNEL void batched(GLOBAL float *a, GLOBAL const float *b, GLOBAL const float *c, size_arg n,
                    float scale) {
    const index_t first = GROUP_X * ITEMS * THREADS_X + THREAD_X;
    float values[ITEMS];
    UNROLL
    for (int item = 0; item < ITEMS; item++) {
        const index_t i = first + item * THREADS_X;
        values[item] = i < (index_t)n ? b[i] + scale * c[i] : 0.0f;
    }
    UNROLL
    for (int item = 0; item < ITEMS; item++) {
        const index_t i = first + item * THREADS_X;
        if (i < (index_t)n) {
            a[i] = values[item];
        }
    }
}
