/* Double precision on the tensor cores, from sm_80. wgmma has no f64, so sm_90 uses this too. */
#ifndef KERNELS_MATMUL_TUNED_MATH_MMA_F64_CUH
#define KERNELS_MATMUL_TUNED_MATH_MMA_F64_CUH

#include "kernels/matmul/tuned/tile.cuh"

namespace tuned {

/* 16 x 8 x 8. Lane 4 g + t gives rows g and g + 8 of A and column g of B, at k = t and then at
 * k = t + 4. It gets columns 2 t and 2 t + 1 of row g, and then of row g + 8. */
__device__ __forceinline__ void mma_f64(double (&sums)[4], const double (&a)[4],
                                        const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    /* Hopper runs Ampere's small shape at half its rate. */
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
    for (int part = 0; part < 4; part++) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[part % 2 * 2]), "+d"(sums[part % 2 * 2 + 1])
            : "d"(a[part]), "d"(b[part / 2]));
    }
#endif
}

template <int M, int N, int WarpM, int WarpN> class MmaF64Math {
  public:
    using Tile = TileLayout<DTYPE_F64, M, N, 16, BLayout::kPanels>;
    using Place = WarpPlace<Tile, WarpM, WarpN>;
    static constexpr int kThreads = Place::kThreads;
    static constexpr int kOldestCapability = 80;

    __device__ explicit MmaF64Math(unsigned thread) : warp(thread) {}

    __device__ __forceinline__ void multiply(const char *stage) {
        const unsigned g = warp.lane / 4, t = warp.lane % 4;
#pragma unroll
        for (int k = 0; k < Tile::kK; k += 8) {
            double b[kAcross][2];
#pragma unroll
            for (int e = 0; e < 2 * kAcross; e++) {
                const int j = e / 2;
                const int offset = Tile::b_offset(t + e % 2 * 4, warp.column + column_of(j % 2, g));
                b[j][e % 2] = load_shared<double>(stage + offset + k * kLineBytes +
                                                  j / 2 * Tile::kPanelBytes);
            }
#pragma unroll
            for (int i = 0; i < kDown; i++) {
                double a[4];
#pragma unroll
                for (int e = 0; e < 4; e++) {
                    const int offset = Tile::a_offset(warp.row + row_of(g), k + t + e / 2 * 4);
                    a[e] = load_shared<double>(stage + offset + (i * 16 + e % 2 * 8) * kLineBytes);
                }
#pragma unroll
                for (int j = 0; j < kAcross; j++) {
                    mma_f64(sums[i][j], a, b[j]);
                }
            }
        }
    }

    __device__ __forceinline__ void store(const Matrices &matrices, Corner corner) const {
        const unsigned g = warp.lane / 4, t = warp.lane % 4;
#pragma unroll
        for (int i = 0; i < 2 * kDown; i++) {
#pragma unroll
            for (int j = 0; j < kAcross; j++) {
                const double *pair = sums[i / 2][j] + i % 2 * 2;
                store_clipped<double, 2>(matrices, corner.row + warp.row + i * 8 + row_of(g),
                                         corner.column + warp.column + column_of(j, 2 * t),
                                         {pair[0], pair[1]});
            }
        }
    }

  private:
    static constexpr int kDown = WarpM / 16, kAcross = WarpN / 8;

    /* Half a warp loads at a time, 32 bytes from each of four rows, and under the swizzle two
     * neighbouring rows would meet in the same banks. Which row or column of the tile plays which
     * of the instruction is free to choose, and these choices keep them apart. */
    static __device__ unsigned row_of(unsigned g) {
        return g % 4 * 2 + g / 4;
    }

    static __device__ unsigned column_of(int j, unsigned g) {
        return j / 2 * 16 + g / 2 % 2 * 8 + j % 2 * 4 + g / 4 * 2 + g % 2;
    }

    Place warp;
    double sums[kDown][kAcross][4] = {};
};

} // namespace tuned

#endif
