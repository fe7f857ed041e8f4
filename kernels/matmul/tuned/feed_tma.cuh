/* TMA with producer and consumer warps, on sm_90. One thread orders all loads, and the consumers
 * do nothing but arithmetic. Blocks are persistent: each takes tile after tile, so the producer
 * fills the ring for the next tile while the consumers finish this one.
 *
 * A consumer offers Tile, kThreads, kScratchBytes (shared memory of its own), kTakesTails (see
 * schedule.cuh), and:
 *
 *   describe_output(job)        on the host, fills in what it needs to know of C
 *   Consumer(thread, scratch)
 *   compute(ring, job, piece)   takes the piece's stages from the ring, and stores its sums
 *   finish(job)                 completes any stores that it has put off
 */
#ifndef KERNELS_MATMUL_TUNED_FEED_TMA_CUH
#define KERNELS_MATMUL_TUNED_FEED_TMA_CUH

#include "kernels/matmul/tuned/candidate.cuh"
#include "kernels/matmul/tuned/ring.cuh"
#include "kernels/matmul/tuned/schedule.cuh"

#include <type_traits>

namespace tuned {

constexpr int kWarpgroupThreads = 4 * kWarpThreads;

struct TmaJob {
    CUtensorMap a, b, c;
    bool c_is_mapped;
    Matrices matrices;
    void *tails;
};

/* Makes a consumer of one of the maths that the older feeds use. */
template <typename Math> struct MathConsumer {
    using Tile = typename Math::Tile;
    static constexpr int kThreads = Math::kThreads;
    static constexpr int kScratchBytes = 0;
    static constexpr bool kTakesTails = true;
    const unsigned thread;

    static cudaError_t describe_output(TmaJob *) {
        return cudaSuccess;
    }

    __device__ MathConsumer(unsigned thread, char *) : thread(thread) {}

    template <typename Ring>
    __device__ __forceinline__ void compute(Ring &ring, const TmaJob &job, Piece piece) {
        Math math(thread);
        const char *stage = ring.acquire();
        math.start(stage);
        for (int left = piece.steps; left > 0; left--) {
            /* After the last stage, whatever the math loads ahead is never used. */
            stage = math.multiply(stage, [&] { return left > 1 ? ring.acquire() : stage; });
            ring.release();
        }
        Matrices target = job.matrices;
        if (piece.tail >= 0) {
            target.c = job.tails;
            target.m = (piece.tail + 1) * Tile::kM;
            target.n = Tile::kN;
            piece.corner = {piece.tail * Tile::kM, 0};
        }
        math.store(target, piece.corner);
    }

    __device__ void finish(const TmaJob &) {}
};

/* The two blocks of a cluster take neighbouring tiles, and so need the same part of one operand.
 * Each loads half of that part for both, which saves up to a third of the reads from L2. */
enum class Share { kNothing, kA, kB };

template <typename Feed>
__global__ void __launch_bounds__(Feed::kThreads, 1)
    matmul_tma(const __grid_constant__ TmaJob job, const typename Feed::Plan schedule) {
    extern __shared__ __align__(1024) char shared[]; /* the swizzle repeats every 1024 bytes */
    Feed::run(job, schedule, shared);
}

template <typename Consumer, int Stages, Share Shared = Share::kNothing> class TmaFeed {
  public:
    using Tile = typename Consumer::Tile;

  private:
    static constexpr int kBlocksAcross = Shared == Share::kA ? 2 : 1;
    static constexpr int kBlocksDown = Shared == Share::kB ? 2 : 1;
    static constexpr int kBlocks = kBlocksAcross * kBlocksDown;
    static constexpr int kABoxRows = Tile::kARows / kBlocksAcross;
    static constexpr int kBBoxColumns = Tile::kPanelRowBytes / Tile::kElementBytes;
    static constexpr int kBBoxes = Tile::kN / kBBoxColumns / kBlocksDown;
    static constexpr int kRingBytes = Stages * Tile::kBytes;
    static_assert(kBBoxes >= 1 && (kBlocks == 1 || !Consumer::kTakesTails));

    using StageRing = Ring<Tile::kBytes, Stages, kBlocks>;
    using Barriers = typename StageRing::Barriers;
    using Sum = std::conditional_t<Tile::kType == DTYPE_F64, double, float>;

  public:
    using Plan = Schedule<Tile::kM * kBlocksDown, Tile::kN * kBlocksAcross>;
    static constexpr int kThreads = kWarpgroupThreads + Consumer::kThreads;
    static constexpr size_t kSharedBytes = kRingBytes + Consumer::kScratchBytes + sizeof(Barriers);

    static const void *kernel() {
        return reinterpret_cast<const void *>(matmul_tma<TmaFeed>);
    }

    /* TMA's coordinates are 32-bit, and the last tile overhangs. Longer sides go to cp.async. */
    static bool supports(const tuned_problem *problem) {
        constexpr int64_t longest = INT32_MAX - 1024;
        return problem->compute_capability == 90 && problem->sm_count >= kBlocks &&
               problem->m <= longest && problem->n <= longest && problem->k <= longest;
    }

    static size_t workspace_bytes(const tuned_problem *problem) {
        return plan(problem).tails * sizeof(Sum) * Tile::kM * Tile::kN;
    }

    static cudaError_t launch(const tuned_problem *problem, const Matrices &matrices, void *tails) {
        TmaJob job = {};
        job.matrices = matrices;
        job.tails = tails;
        const Plan schedule = plan(problem);
        const auto stream = static_cast<cudaStream_t>(problem->stream);
        cudaError_t status = describe(&job);
        if (status == cudaSuccess) {
            status = launch_blocks(job, schedule, stream);
        }
        if constexpr (Consumer::kTakesTails) {
            if (status == cudaSuccess && schedule.tails > 0) {
                const dim3 grid(sizeof(Sum) * Tile::kM * Tile::kN / kChunkBytes / kAddTailsThreads,
                                schedule.tails);
                add_tails<Sum, Tile::kM, Tile::kN><<<grid, kAddTailsThreads, 0, stream>>>(
                    matrices, schedule.tiles - schedule.tails, static_cast<const Sum *>(tails));
                status = cudaGetLastError();
            }
        }
        return status;
    }

    static __device__ __forceinline__ void run(const TmaJob &job, const Plan &schedule,
                                               char *shared) {
        auto &barriers = *reinterpret_cast<Barriers *>(shared + kSharedBytes - sizeof(Barriers));
        if (threadIdx.x == 0) {
            prefetch_tensor_map(job.a);
            prefetch_tensor_map(job.b);
            barriers.init(Consumer::kThreads / kWarpThreads);
        }
        __syncthreads();
        if constexpr (kBlocks > 1) {
            sync_cluster();
        }

        /* Three warpgroups start with 168 registers a thread. The producer's hands most of its own
         * to the consumers; only a whole warpgroup can, which is why it has 127 idle threads. */
        constexpr bool trade_registers = kThreads == 3 * kWarpgroupThreads;
        StageRing ring(shared, barriers);
        if (threadIdx.x < kWarpgroupThreads) {
            if constexpr (trade_registers) {
                asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
            }
            if (threadIdx.x == 0) {
                for_each_piece(job, schedule, [&](Piece piece) { produce(ring, job, piece); });
            }
        } else {
            if constexpr (trade_registers) {
                asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
            }
            Consumer consumer(threadIdx.x - kWarpgroupThreads, shared + kRingBytes);
            for_each_piece(job, schedule, [&](Piece piece) { consumer.compute(ring, job, piece); });
            consumer.finish(job);
        }
        /* A block must not leave while its partner may still arrive at its barriers. */
        if constexpr (kBlocks > 1) {
            sync_cluster();
        }
    }

  private:
    static Plan plan(const tuned_problem *problem) {
        /* A piece costs some 8192 cycles beyond its steps, at 128 multiplications a cycle. */
        constexpr int overhead_steps = divide_up(8192 * 128, Tile::kM * Tile::kN * Tile::kK);
        const int steps = divide_up(problem->k, Tile::kK);
        const unsigned blocks = problem->sm_count / kBlocks;
        return Consumer::kTakesTails
                   ? Plan::balanced(problem->m, problem->n, steps, blocks, overhead_steps)
                   : Plan::plain(problem->m, problem->n, steps, blocks);
    }

    static cudaError_t describe(TmaJob *job) {
        constexpr int bytes = Tile::kElementBytes;
        constexpr bool transposed = Tile::kATransposed;
        const Matrices &of = job->matrices;
        cudaError_t status =
            encode_tensor_map({of.a, bytes, transposed ? of.k : of.m, transposed ? of.m : of.k,
                               of.a_pitch_bytes, kABoxRows, Tile::kAColumns, !transposed},
                              &job->a);
        if (status == cudaSuccess) {
            status = encode_tensor_map({of.b, bytes, of.k, of.n, of.b_pitch_bytes, Tile::kK,
                                        kBBoxColumns, Tile::kBSwizzled},
                                       &job->b);
        }
        return status == cudaSuccess ? Consumer::describe_output(job) : status;
    }

    static cudaError_t launch_blocks(const TmaJob &job, const Plan &schedule, cudaStream_t stream) {
        cudaLaunchAttribute cluster = {};
        cluster.id = cudaLaunchAttributeClusterDimension;
        cluster.val.clusterDim = {kBlocks, 1, 1};
        const cudaLaunchConfig_t config = {
            schedule.blocks * kBlocks, kThreads, kSharedBytes, stream, &cluster,
            kBlocks > 1 ? 1U : 0U};
        return cudaLaunchKernelEx(&config, matmul_tma<TmaFeed>, job, schedule);
    }

    /* The schedule deals in the tiles of whole clusters. */
    template <typename Visit>
    static __device__ __forceinline__ void for_each_piece(const TmaJob &job, Plan schedule,
                                                          Visit visit) {
        schedule.for_each_piece(job.matrices, blockIdx.x / kBlocks, [&](Piece piece) {
            piece.corner.row += blockIdx.x % kBlocksDown * Tile::kM;
            piece.corner.column += blockIdx.x % kBlocksAcross * Tile::kN;
            visit(piece);
        });
    }

    static __device__ __forceinline__ void produce(StageRing &ring, const TmaJob &job,
                                                   Piece piece) {
        const int a_row = blockIdx.x % kBlocksAcross * kABoxRows;
        const int first_b_box = blockIdx.x % kBlocksDown * kBBoxes;
        const int row = piece.corner.row, column = piece.corner.column;
#pragma unroll 1
        for (int step = piece.first_step; step < piece.first_step + piece.steps; step++) {
            const int k = step * Tile::kK;
            ring.fill([&](char *stage, Barrier &full) {
                load_box<kBlocksAcross>(stage + a_row * Tile::kARowBytes, job.a,
                                        (Tile::kATransposed ? k : row) + a_row,
                                        Tile::kATransposed ? row : k, full);
#pragma unroll
                for (int i = 0; i < kBBoxes; i++) {
                    const int box = first_b_box + i;
                    load_box<kBlocksDown>(stage + Tile::kABytes + box * Tile::kPanelBytes, job.b, k,
                                          column + box * kBBoxColumns, full);
                }
            });
        }
    }
};

} // namespace tuned

#endif
