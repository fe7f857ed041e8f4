/* One load and one store of VECTOR floats a thread. */
#include "gpucampaign_kernel.h"

#if VECTOR == 4
typedef float4 vector_t;
#elif VECTOR == 2
typedef float2 vector_t;
#else
typedef float vector_t;
#endif

KERNEL void copy_vector(GLOBAL float *dst, GLOBAL const float *src, size_arg count) {
    const index_t thread = GROUP_X * THREADS_X + THREAD_X;
    const index_t first = thread * VECTOR;
    if (first + VECTOR <= (index_t)count) {
        ((GLOBAL vector_t *)dst)[thread] = ((GLOBAL const vector_t *)src)[thread];
    } else {
        UNROLL
        for (int i = 0; i < VECTOR - 1; i++) {
            if (first + i < (index_t)count) {
                dst[first + i] = src[first + i];
            }
        }
    }
}
