/* Which tiles a persistent block takes: every `blocks`-th one.
 *
 * Unless the tiles come out even, the last round leaves some blocks idle: 512 tiles on 132 blocks
 * waste 3% of the card. A balanced schedule cuts a tail of k off each tile of that round, and gives
 * the tails to the idle blocks. Their sums go to the workspace, and a small kernel adds them to C
 * afterwards, so no block waits for another and the order of the additions is fixed.
 */
#ifndef KERNELS_MATMUL_TUNED_SCHEDULE_CUH
#define KERNELS_MATMUL_TUNED_SCHEDULE_CUH

#include "kernels/matmul/tuned/tile.cuh"

namespace tuned {

/* A tile, or a part of one along k. A step is a stage of the ring. */
struct Piece {
    Corner corner;
    int first_step, steps;
    int tail; /* its number among the tails, or -1 if its sums go to C */
};

/* For tiles of M x N. Where blocks work in clusters, a cluster counts as one block. */
template <int M, int N> struct Schedule {
    using Order = TileOrder<M, N>;

    unsigned blocks, tiles;
    unsigned tails; /* of the last `tails` tiles */
    int steps, tail_steps;

    /* Takes the fewest blocks that need no further round. Those then run in step, on a squarer
     * patch of C, and the others' share of the power limit goes to their clock. */
    static Schedule plain(int64_t m, int64_t n, int steps, unsigned most_blocks) {
        const unsigned tiles = Order::count(m, n);
        const unsigned blocks = divide_up(tiles, divide_up(tiles, most_blocks));
        return {blocks, tiles, 0, steps, 0};
    }

    /* `overhead_steps` is about what it costs to start a piece and store its sums. */
    static Schedule balanced(int64_t m, int64_t n, int steps, unsigned blocks, int overhead_steps) {
        const unsigned tiles = Order::count(m, n);
        const unsigned busy = tiles % blocks;
        const int tails_each = divide_up(busy, blocks - busy);
        const int tail_steps = (steps - (tails_each - 1) * overhead_steps) / (tails_each + 1);
        if (busy == 0 || tail_steps <= 3 * overhead_steps) {
            return plain(m, n, steps, blocks);
        }
        return {blocks, tiles, busy, steps, tail_steps};
    }

/* The pieces are numbered: whole tiles, then the heads of the cut ones, then their tails. The
 * tests call this on the host. */
#pragma nv_exec_check_disable
    template <typename Visit>
    __host__ __device__ __forceinline__ void for_each_piece(const Matrices &matrices,
                                                            unsigned block, Visit visit) const {
        for (unsigned piece = block; piece < tiles + tails;) {
            const bool whole = piece < tiles - tails, tail = piece >= tiles;
            visit(Piece{Order::corner(matrices, tail ? piece - tails : piece),
                        tail ? steps - tail_steps : 0,
                        whole  ? steps
                        : tail ? tail_steps
                               : steps - tail_steps,
                        tail ? int(piece - tiles) : -1});
            piece = whole ? piece + blocks : tail ? piece + blocks - tails : tiles + tails;
        }
    }
};

constexpr int kAddTailsThreads = 256;

/* The tails lie one below the other, as a matrix N wide. blockIdx.y is the tail. */
template <typename T, int M, int N>
__global__ void add_tails(const Matrices matrices, unsigned first_tile, const T *tails) {
    using Chunk = Vector<T, kChunkBytes / sizeof(T)>;
    constexpr int width = kChunkBytes / sizeof(T);
    const Corner corner = TileOrder<M, N>::corner(matrices, first_tile + blockIdx.y);
    const unsigned element = (blockIdx.x * kAddTailsThreads + threadIdx.x) * width;
    const int64_t row = corner.row + element / N, column = corner.column + element % N;
    Chunk sums = *reinterpret_cast<const Chunk *>(tails + blockIdx.y * M * N + element);
#pragma unroll
    for (int i = 0; i < width; i++) {
        if (row < matrices.m && column + i < matrices.n) {
            sums.at[i] += static_cast<const T *>(matrices.c)[row * matrices.n + column + i];
        }
    }
    store_clipped(matrices, row, column, sums);
}

} // namespace tuned

#endif
