/* Register blocking on the ordinary cores, for f32 and f64. A thread keeps Rows x Columns sums and
 * adds an outer product to them for each k. A scheduler issues one instruction a cycle, so every
 * load displaces an FMA: 8 x 16 floats take 6 loads to 128 FMAs, and 8 x 8 take 4 to 64. */
#ifndef KERNELS_MATMUL_TUNED_MATH_FMA_CUH
#define KERNELS_MATMUL_TUNED_MATH_FMA_CUH

#include "kernels/matmul/tuned/tile.cuh"

namespace tuned {

template <typename T, int M, int N, int K, int Rows, int Columns> class FmaMath {
    static constexpr int kLanesDown = 8, kLanesAcross = 4;
    static constexpr int kWidth = kChunkBytes / sizeof(T);
    static constexpr int kRowChunks = Columns / kWidth;
    using Chunk = Vector<T, kWidth>;

  public:
    using Tile = TileLayout<sizeof(T) == 8 ? DTYPE_F64 : DTYPE_F32, M, N, K, BLayout::kRows>;
    using Place = WarpPlace<Tile, Rows * kLanesDown, Columns * kLanesAcross>;
    static constexpr int kThreads = Place::kThreads;
    static constexpr int kOldestCapability = 61;

    /* Each four lanes form a 2 x 2 square. Shared memory serves a warp's 16-byte loads in two
     * passes instead of four when neighbours pair up on an address, and so they do in A and B. */
    __device__ explicit FmaMath(unsigned thread) {
        const Place warp(thread);
        row = warp.row + warp.lane / 8 * 2 + warp.lane / 2 % 2;
        column = warp.column + (warp.lane / 4 % 2 * 2 + warp.lane % 2) * kWidth;
    }

    __device__ __forceinline__ void multiply(const char *stage) {
        /* Unrolled in full, the loop would outgrow the instruction cache. */
#pragma unroll 2
        for (int k = 0; k < K; k += kWidth) {
            /* A is read along k, which spares the feed a transposition. */
            Chunk a[Rows];
            load_a(a, stage, k);
#pragma unroll
            for (int step = 0; step < kWidth; step++) {
                Chunk b[kRowChunks];
                load_b(b, stage, k + step);
                add_outer_product(a, step, b);
            }
        }
    }

    __device__ __forceinline__ void store(const Matrices &matrices, Corner corner) const {
#pragma unroll
        for (int i = 0; i < Rows; i++) {
#pragma unroll
            for (int j = 0; j < kRowChunks; j++) {
                Chunk values;
#pragma unroll
                for (int e = 0; e < kWidth; e++) {
                    values.at[e] = sums[i][j * kWidth + e];
                }
                store_clipped(matrices, corner.row + row + i * kLanesDown,
                              corner.column + column + j * kLanesAcross * kWidth, values);
            }
        }
    }

  private:
    __device__ __forceinline__ void load_a(Chunk (&a)[Rows], const char *stage, int k) const {
        const char *first = stage + Tile::a_offset(row, k);
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            a[i] = load_shared<Chunk>(first + i * kLanesDown * Tile::kARowBytes);
        }
    }

    __device__ __forceinline__ void load_b(Chunk (&b)[kRowChunks], const char *stage, int k) const {
        const char *first = stage + Tile::b_offset(0, column) + k * Tile::kBRowBytes;
#pragma unroll
        for (int j = 0; j < kRowChunks; j++) {
            b[j] = load_shared<Chunk>(first + j * kLanesAcross * kChunkBytes);
        }
    }

    /* The register file delivers two operands a cycle, and an FMA takes three. Walking the rows to
     * and fro, each FMA shares one with the last, and finds it in the reuse cache. */
    __device__ __forceinline__ void add_outer_product(const Chunk (&a)[Rows], int step,
                                                      const Chunk (&b)[kRowChunks]) {
#pragma unroll
        for (int i = 0; i < Rows; i++) {
#pragma unroll
            for (int along = 0; along < Columns; along++) {
                const int j = i % 2 == 0 ? along : Columns - 1 - along;
                sums[i][j] = fma(a[i].at[step], b[j / kWidth].at[j % kWidth], sums[i][j]);
            }
        }
    }

    unsigned row, column;
    T sums[Rows][Columns] = {};
};

} // namespace tuned

#endif
