/* Deals the chunks of a stage out to a block's threads, for the feeds that copy them one by one.
 * Neighbouring threads take neighbouring chunks of a row, so that a warp reads whole sectors. */
#ifndef KERNELS_MATMUL_TUNED_CHUNKS_CUH
#define KERNELS_MATMUL_TUNED_CHUNKS_CUH

#include "kernels/matmul/tuned/tile.cuh"

namespace tuned {

template <typename Tile, int Threads> class ChunkWalk {
    static constexpr int kChunkElements = kChunkBytes / Tile::kElementBytes;
    static constexpr int kARowChunks = Tile::kARowBytes / kChunkBytes;
    static constexpr int kBRowChunks = Tile::kBRowBytes / kChunkBytes;
    static constexpr int kARowsAtOnce = Threads / kARowChunks;
    static constexpr int kBRowsAtOnce = Threads / kBRowChunks;
    static constexpr int kAChunks = Tile::kM / kARowsAtOnce;
    static constexpr int kBChunks = Tile::kK / kBRowsAtOnce;

  public:
    static constexpr int kChunks = kAChunks + kBChunks; /* of one thread, in one stage */
    static_assert(kChunks * Threads * kChunkBytes == Tile::kBytes);

    __device__ ChunkWalk(const Matrices &matrices, Corner corner)
        : a_row(threadIdx.x / kARowChunks), a_k(threadIdx.x % kARowChunks * kChunkElements),
          b_k(threadIdx.x / kBRowChunks), b_column(threadIdx.x % kBRowChunks * kChunkElements),
          rows_inside(min(matrices.m - corner.row, int64_t{Tile::kM})),
          column_inside(corner.column + b_column < matrices.n), k_left(matrices.k),
          a(matrices.a + (corner.row + a_row) * matrices.a_pitch_bytes + a_k * Tile::kElementBytes),
          b(matrices.b + b_k * matrices.b_pitch_bytes +
            (corner.column + b_column) * Tile::kElementBytes) {}

    /* Calls visit(index, source, inside) for this thread's chunks of the next stage. A chunk that
     * is not inside its matrix must not be read, and counts as zeros. */
    template <typename Visit> __device__ void next_stage(const Matrices &matrices, Visit visit) {
        const int k_inside = max(min(k_left, int64_t{Tile::kK}), int64_t{0});
#pragma unroll
        for (int i = 0; i < kAChunks; i++) {
            visit(i, a + i * kARowsAtOnce * matrices.a_pitch_bytes,
                  a_row + i * kARowsAtOnce < rows_inside && a_k < k_inside);
        }
#pragma unroll
        for (int i = 0; i < kBChunks; i++) {
            visit(kAChunks + i, b + i * kBRowsAtOnce * matrices.b_pitch_bytes,
                  b_k + i * kBRowsAtOnce < k_inside && column_inside);
        }
        a += Tile::kARowBytes;
        b += Tile::kK * matrices.b_pitch_bytes;
        k_left -= Tile::kK;
    }

    /* Where this thread's chunk number `index` belongs in a stage. */
    __device__ int offset(int index) const {
        /* The swizzle repeats every eight rows, so A's chunks lie a constant apart. */
        static_assert(kARowsAtOnce % 8 == 0);
        return index < kAChunks
                   ? Tile::a_offset(a_row, a_k) + index * kARowsAtOnce * Tile::kARowBytes
                   : Tile::b_offset(b_k + (index - kAChunks) * kBRowsAtOnce, b_column);
    }

  private:
    const int a_row, a_k, b_k, b_column, rows_inside;
    const bool column_inside;
    int64_t k_left;
    const char *a;
    const char *b;
};

} // namespace tuned

#endif
