/* dst[i] = src[i + offset]. A block of 256 threads stages 1024 misaligned elements in shared memory
 * and writes them out aligned. With REALIGN it loads from the 128-byte boundary below, which takes
 * one more, partial pass, and drops the surplus. */
#include "gpucampaign_kernel.h"

enum { BLOCK = 256, SPAN = 4 * BLOCK };

KERNEL void copy_offset(GLOBAL float *dst, GLOBAL const float *src, size_arg count,
                        size_arg offset) {
    SHARED float span[SPAN + REALIGN * BLOCK];
    const index_t start = GROUP_X * SPAN;
    const u32 surplus = REALIGN ? (u32)offset % 32 : 0;
    const index_t from = start + (index_t)offset - surplus;
    UNROLL
    for (u32 pass = 0; pass < SPAN / BLOCK + REALIGN; pass++) {
        const u32 i = pass * BLOCK + THREAD_X;
        const bool wanted = i < SPAN + surplus && from + i < (index_t)(count + offset);
        span[i] = wanted ? src[from + i] : 0.0f;
    }
    BARRIER();
    UNROLL
    for (u32 pass = 0; pass < SPAN / BLOCK; pass++) {
        const u32 i = pass * BLOCK + THREAD_X;
        if (start + i < (index_t)count) {
            dst[start + i] = span[i + surplus];
        }
    }
}
