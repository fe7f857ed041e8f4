/* Rough times of the TMA kernels, in cycles. They order the search, and size the pieces of a
 * schedule. The constants were fitted to races on an H200. */
#ifndef KERNELS_MATMUL_TUNED_HOPPER_TMA_COST_CUH
#define KERNELS_MATMUL_TUNED_HOPPER_TMA_COST_CUH

#include "kernels/matmul/tuned/core/candidate.cuh"
#include "kernels/matmul/tuned/hopper/tma_host.cuh"

#include <algorithm>
#include <cmath>

namespace tuned {

inline bool uses_wgmma(dtype type) {
    return type != DTYPE_F32 && type != DTYPE_F64;
}

inline double sums_bytes(const TileFacts &tile) {
    return tile.m * tile.n * DTYPE_OUTPUT_BYTES(tile.type);
}

/* Unless rows start on lines of L2, as long padded rows do, most rows of a box touch two. */
inline double lines_per_row(int64_t row_bytes) {
    return row_bytes % kChunkBytes == 0 && row_bytes % kLineBytes != 0 ? 1.85 : 1;
}

/* Three things overlap, but never fully: the arithmetic, a stage's arrival in shared memory, and
 * L2's serving of the block's own share of it. */
inline double step_cycles(const TileFacts &tile, Cluster cluster, const tuned_problem *problem) {
    const int bytes = DTYPE_INPUT_BYTES(tile.type), depth_bytes = tile.k * bytes;
    const double arithmetic = tile.m * tile.n * tile.k /
                              (products_per_cycle(tile.type) * (uses_wgmma(tile.type) ? 2 : 1));
    const double stage_bytes = (tile.m + tile.n) * depth_bytes;
    if (tile.type == DTYPE_F32) {
        /* Every load from shared memory displaces an FMA, and more so with A in rows. */
        return std::max(arithmetic * (tile.a_transposed ? 1 : 1.04) + stage_bytes / 67,
                        stage_bytes / 20);
    }
    const int64_t b_row = tile.of_b == B_LAYOUT_NK ? problem->k : problem->n;
    const double b_lines =
        std::max(lines_per_row(b_row * bytes),
                 tile.of_b == B_LAYOUT_KN && tile.n * bytes % kLineBytes != 0 ? 1.85 : 1);
    const double served_bytes =
        depth_bytes * (tile.m / cluster.across() * lines_per_row(problem->k * bytes) +
                       tile.n / cluster.down() * b_lines);
    const double cycles = std::cbrt(std::pow(arithmetic, 3) + std::pow(stage_bytes / 76, 3) +
                                    std::pow(served_bytes / 95, 3));
    /* Large tiles of three warpgroups are slower than that, above all at the power limit. */
    return tile.m >= 160 && tile.n == 192 ? 1.07 * cycles : cycles;
}

/* Of starting a piece and storing its sums. wgmma hides most of the stores. */
inline double piece_cycles(const TileFacts &tile) {
    return 400 + sums_bytes(tile) / (uses_wgmma(tile.type) ? 96 : 32);
}

/* Block 0 has as much work as any. */
struct Work {
    double pieces, steps;

    explicit Work(const Schedule &schedule)
        : pieces(schedule.whole_rounds), steps(pieces * schedule.steps) {
        for (unsigned round = schedule.whole_rounds; round < schedule.rounds; round++) {
            const int own = schedule.piece(0, round).steps;
            pieces += own > 0;
            steps += own;
        }
    }
};

/* Of all but the steps. Nothing hides the stores of the last piece. */
inline double other_cycles(const TileFacts &tile, Cluster cluster, const Schedule &schedule,
                           double pieces) {
    const double store = sums_bytes(tile) / 32;
    const double end = schedule.cut == Cut::kLayers    ? 8000 + (1 + schedule.rounds / 2.0) * store
                       : schedule.cut == Cut::kNone    ? store
                       : schedule.cut == Cut::kCluster ? 2000 + store
                                                       : 2500 + 2.4 * store;
    return pieces * piece_cycles(tile) + end + (cluster.blocks > 1 ? 1500 : 0);
}

/* The same for wgmma, where the width of C often decides between two tiles. */
inline double other_wgmma_cycles(const TmaFacts &facts, Cluster cluster, const Schedule &schedule,
                                 double pieces, const tuned_problem *problem) {
    const double sums = sums_bytes(facts.tile) / 32;
    const double c_bytes = facts.tile.m * facts.tile.n * C_DTYPE_BYTES(problem->c_dtype);
    const double between = facts.takes_turns ? 800 + c_bytes / 77 : 1400 + c_bytes / 55;
    const double adding = schedule.cut == Cut::kLayers    ? 6000 + 1.4 * sums * pieces
                          : schedule.cut == Cut::kNone    ? 0
                          : schedule.cut == Cut::kCluster ? 2100 + 1.8 * sums
                                                          : 4500 + 1.8 * sums;
    return 400 + (pieces - 1) * between + c_bytes / 17 + adding + (cluster.blocks > 1 ? 200 : 0);
}

inline double launch_cycles(const TmaFacts &facts, Cluster cluster, const Schedule &schedule,
                            const tuned_problem *problem) {
    const Work work(schedule);
    return work.steps * step_cycles(facts.tile, cluster, problem) +
           (uses_wgmma(facts.tile.type)
                ? other_wgmma_cycles(facts, cluster, schedule, work.pieces, problem)
                : other_cycles(facts.tile, cluster, schedule, work.pieces));
}

} // namespace tuned

#endif
