/* How often each of the 256 values occurs among n bytes. */
#include "gpucampaign_kernel.h"

#define BINS 256

KERNEL void plain(GLOBAL u32 *bins, GLOBAL const unsigned char *in, size_arg n) {
    const index_t i = GROUP_X * THREADS_X + THREAD_X;
    if (i < (index_t)n) {
        ATOMIC_ADD(&bins[in[i]], 1u);
    }
}

/* Each block, of BINS threads, counts in shared memory and adds its counts at the end. */
KERNEL void privatized(GLOBAL u32 *bins, GLOBAL const unsigned char *in, size_arg n) {
    SHARED u32 counts[BINS];
    counts[THREAD_X] = 0;
    BARRIER();
    for (index_t i = GROUP_X * BINS + THREAD_X; i < (index_t)n; i += GROUPS_X * BINS) {
        ATOMIC_ADD(&counts[in[i]], 1u);
    }
    BARRIER();
    ATOMIC_ADD(&bins[THREAD_X], counts[THREAD_X]);
}
