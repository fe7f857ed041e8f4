/* f16 and bf16 on wgmma. Each warpgroup takes 64 rows of the tile, and all of its columns. */
#ifndef KERNELS_MATMUL_TUNED_MATH_WGMMA_CUH
#define KERNELS_MATMUL_TUNED_MATH_WGMMA_CUH

#include "kernels/matmul/tuned/deferred_store.cuh"
#include "kernels/matmul/tuned/wgmma.cuh"

namespace tuned {

/* Four 16 x 8 fragments side by side. */
struct RowSlice {
    static constexpr int kRows = 16, kColumns = 32;
    static constexpr bool kDown = false;

    static __device__ __forceinline__ void lay_out(char *box, const float *sums) {
        const unsigned g = threadIdx.x % kWarpThreads / 4, t = threadIdx.x % 4;
        /* Odd rows start half a line along: otherwise they would meet the even rows' banks. */
        const bool odd = g % 2 == 1;
        const int first = swizzled<kLineBytes>(g, t * sizeof(float2) + odd * kLineBytes / 2);
#pragma unroll
        for (int i = 0; i < kSliceSums; i += 2) {
            const int offset = (first ^ (i / 4 * 32)) + i / 2 % 2 * 8 * kLineBytes;
            *reinterpret_cast<float2 *>(box + offset) = {odd ? sums[i ^ 8] : sums[i],
                                                         odd ? sums[(i ^ 8) + 1] : sums[i + 1]};
        }
    }
};

template <dtype Type, int M, int N, int Parked>
class WgmmaConsumer : public DeferringConsumer<RowSlice, M / 64, N / 2, Parked> {
    using Base = DeferringConsumer<RowSlice, M / 64, N / 2, Parked>;
    using Base::output;
    using Base::warp;

  public:
    using Tile = TileLayout<Type, M, N, 64, ALayout::kRows, BLayout::kPanels>;
    using Base::Base;

    template <typename Ring>
    __device__ __forceinline__ void compute(Ring &ring, const TmaJob &job, Piece piece) {
        float sums[N / 2];
        queue(sums, ring.acquire(), false);
#pragma unroll 1
        for (int step = 1; step < piece.steps; step++) {
            /* This stage is queued before the last is waited for, so the cores never run dry. */
            queue(sums, ring.acquire(), true);
            wgmma_wait<1>();
            ring.release();
            output.trickle(job, step);
        }
        output.flush(job);
        wgmma_collect(sums);
        ring.release();
        output.take(job, piece.corner.row + warp * RowSlice::kRows, piece.corner.column, sums);
    }

  private:
    __device__ __forceinline__ void queue(float (&sums)[N / 2], const char *stage, bool add) const {
        const uint64_t a = describe_operand(stage + warp / 4 * 64 * kLineBytes);
        const uint64_t b = describe_operand(stage + Tile::kABytes, Tile::kPanelBytes);
        wgmma_begin();
#pragma unroll
        for (int k = 0; k < Tile::kK; k += 16) {
            wgmma<Type>(sums, a + k * Tile::kElementBytes / kChunkBytes,
                        b + k * kLineBytes / kChunkBytes, add || k > 0);
        }
        wgmma_commit();
    }
};

} // namespace tuned

#endif
