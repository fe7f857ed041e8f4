/* C = A B in bf16 on Hopper's matrix instruction, for m and n that are multiples of 128 and k a
 * multiple of 64. Each of a block's two warpgroups takes 64 rows of a tile of 128 x 128, while
 * asynchronous copies fill the next of STAGES stages of shared memory. */
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_pipeline.h>

#ifndef STAGES
#define STAGES 3
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 900
static_assert(false, "wgmma needs an H100 or H200");
#endif

constexpr int kTile = 128, kDepth = 64, kThreads = 256;

/* Shared memory holds lines of 64 elements, in panels of 64 lines: two of A and two of B a stage.
 */
constexpr int kLineBytes = 128, kPanelBytes = 64 * kLineBytes, kStageBytes = 4 * kPanelBytes;

/* The 16-byte chunks of a line are permuted by the line's number, which spreads them over the
 * banks. */
__device__ void load_panel(char *panel, const __nv_bfloat16 *corner, size_t row_length) {
    for (int i = threadIdx.x; i < 64 * 8; i += kThreads) {
        const int line = i / 8, chunk = i % 8;
        __pipeline_memcpy_async(panel + line * kLineBytes + (chunk ^ line % 8) * 16,
                                corner + line * row_length + chunk * 8, 16);
    }
}

/* Its address, the distances to the next panel and to the next eight lines, and that permutation.
 */
__device__ uint64_t describe(const char *operand) {
    const uint64_t address = __cvta_generic_to_shared(operand) / 16 & 0x3fff;
    return address | kPanelBytes / 16 << 16 | uint64_t{8 * kLineBytes / 16} << 32 | 1ull << 62;
}

#define FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)

/* Adds 64 x 16 of A times 16 x 128 of B. A's lines run along k, and B's across it. */
__device__ __forceinline__ void multiply(float (&sums)[64], uint64_t a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
                 "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
                 "}, %64, %65, 1, 1, 1, 0, 1;"
                 : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
                 : "l"(a), "l"(b));
}

__global__ void __launch_bounds__(kThreads)
    product(float *c, const __nv_bfloat16 *a, const __nv_bfloat16 *b, int m, int n, int k) {
    extern __shared__ __align__(1024) char stages[];
    const size_t top = blockIdx.y * kTile, left = blockIdx.x * kTile;
    const int steps = k / kDepth, group = threadIdx.x / 128;
    const auto load = [&](int step) {
        char *stage = stages + step % STAGES * kStageBytes;
        const size_t depth = step * kDepth;
        for (int half = 0; half < 2 && step < steps; half++) {
            load_panel(stage + half * kPanelBytes, a + (top + 64 * half) * k + depth, k);
            load_panel(stage + (2 + half) * kPanelBytes, b + depth * n + left + 64 * half, n);
        }
        __pipeline_commit();
    };

    float sums[64] = {};
    for (int step = 0; step < STAGES - 1; step++) {
        load(step);
    }
    for (int step = 0; step < steps; step++) {
        __pipeline_wait_prior(STAGES - 2);
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncthreads();
        const char *stage = stages + step % STAGES * kStageBytes;
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int i = 0; i < kDepth; i += 16) {
            multiply(sums, describe(stage + group * kPanelBytes + 2 * i),
                     describe(stage + 2 * kPanelBytes + i * kLineBytes));
        }
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        load(step + STAGES - 1);
        asm volatile("wgmma.wait_group.sync.aligned 0;"
                     : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)::"memory");
    }

    /* A warp holds 16 rows. Of every 8 columns, a thread has two in each of two rows. */
    const int lane = threadIdx.x % 32;
    float *corner = c + (top + threadIdx.x / 32 * 16 + lane / 4) * n + left + lane % 4 * 2;
#pragma unroll
    for (int i = 0; i < 64; i += 2) {
        *reinterpret_cast<float2 *>(corner + i / 2 % 2 * 8 * n + i / 4 * 8) = {sums[i],
                                                                               sums[i + 1]};
    }
}
