/* Turns a feed and its math into a row of the table of candidates. */
#ifndef KERNELS_MATMUL_TUNED_CANDIDATE_CUH
#define KERNELS_MATMUL_TUNED_CANDIDATE_CUH

#include "kernels/matmul/tuned/tile.cuh"

namespace tuned {

/* Each path_*.cu supplies one table, which ends with a row that has no name. */
const tuned_candidate *simt_candidates();
const tuned_candidate *mma_sm75_candidates();
const tuned_candidate *mma_sm80_candidates();
const tuned_candidate *async_candidates();
const tuned_candidate *tma_candidates();

template <typename Feed> struct Candidate {
    using Tile = typename Feed::Tile;

    static bool supports(const tuned_problem *problem) {
        return problem->dtype == Tile::kType && problem->max_shared_bytes >= Feed::kSharedBytes &&
               TileOrder<Tile::kM, Tile::kN>::count(problem->m, problem->n) <= INT32_MAX &&
               Feed::supports(problem);
    }

    /* A kernel gets more than 48 KiB of shared memory only by asking. */
    static cudaError_t allow_shared_memory() {
        return cudaFuncSetAttribute(Feed::kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    Feed::kSharedBytes);
    }

    /* The repacked operands come first, and then whatever the feed needs. */
    static size_t workspace_bytes(const tuned_problem *problem) {
        return repack_bytes(problem, Tile::kATransposed) + Feed::workspace_bytes(problem);
    }

    static int launch(const tuned_problem *problem) {
        Matrices matrices;
        cudaError_t status = allow_shared_memory();
        if (status == cudaSuccess) {
            status = repack(problem, Tile::kATransposed, &matrices);
        }
        char *rest =
            static_cast<char *>(problem->workspace) + repack_bytes(problem, Tile::kATransposed);
        return status == cudaSuccess ? Feed::launch(problem, matrices, rest) : status;
    }

    static tuned_main_kernel main_kernel(const tuned_problem *) {
        return {Feed::kernel(), Feed::kThreads, Feed::kSharedBytes};
    }
};

template <typename Feed> constexpr tuned_candidate candidate(const char *name, tuned_path path) {
    using Row = Candidate<Feed>;
    return {name, path, Row::supports, Row::workspace_bytes, Row::launch, Row::main_kernel};
}

/* The host side of a feed that gives each tile of C a block of its own. */
template <typename Math, void (*Kernel)(Matrices), int Stages, int OldestCapability>
struct BlockPerTile {
    using Tile = typename Math::Tile;
    static constexpr int kThreads = Math::kThreads;
    static constexpr size_t kSharedBytes = Stages * Tile::kBytes;

    static const void *kernel() {
        return reinterpret_cast<const void *>(Kernel);
    }

    static bool supports(const tuned_problem *problem) {
        return problem->compute_capability >= OldestCapability &&
               problem->compute_capability >= Math::kOldestCapability;
    }

    static size_t workspace_bytes(const tuned_problem *) {
        return 0;
    }

    static cudaError_t launch(const tuned_problem *problem, Matrices matrices, void *) {
        const unsigned blocks = TileOrder<Tile::kM, Tile::kN>::count(matrices.m, matrices.n);
        void *arguments[] = {&matrices};
        return cudaLaunchKernel(kernel(), blocks, kThreads, arguments, kSharedBytes,
                                static_cast<cudaStream_t>(problem->stream));
    }
};

} // namespace tuned

#endif
