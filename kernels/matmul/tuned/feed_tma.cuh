/* TMA with producer and consumer warps, on sm_90. One thread orders all loads, and the consumers
 * do nothing but arithmetic. Blocks are persistent: each takes tile after tile, so the producer
 * fills the ring for the next tile while the consumers finish this one.
 *
 * A consumer offers Tile, kThreads, kScratchBytes (shared memory of its own), and:
 *
 *   Consumer(thread, scratch)
 *   compute(ring, job, corner)   takes job.steps stages from the ring, and stores the tile
 *   finish(job)                  completes any stores that it has put off
 */
#ifndef KERNELS_MATMUL_TUNED_FEED_TMA_CUH
#define KERNELS_MATMUL_TUNED_FEED_TMA_CUH

#include "kernels/matmul/tuned/candidate.cuh"
#include "kernels/matmul/tuned/ring.cuh"

namespace tuned {

constexpr int kWarpgroupThreads = 4 * kWarpThreads;

struct TmaJob {
    CUtensorMap a, b, c;
    Matrices matrices;
    int steps;        /* stages along k */
    unsigned tiles;   /* those of a cluster count as one */
    bool c_is_mapped; /* TMA can store only rows of whole chunks */
};

/* Makes a consumer of a math that has read its stage by the time `multiply` returns. */
template <typename Math> struct Synchronous {
    using Tile = typename Math::Tile;
    static constexpr int kThreads = Math::kThreads;
    static constexpr int kScratchBytes = 0;
    const unsigned thread;

    __device__ Synchronous(unsigned thread, char *) : thread(thread) {}

    template <typename Ring>
    __device__ __forceinline__ void compute(Ring &ring, const TmaJob &job, Corner corner) {
        Math math(thread);
        for (int step = 0; step < job.steps; step++) {
            math.multiply(ring.acquire());
            ring.release();
        }
        math.store(job.matrices, corner);
    }

    __device__ void finish(const TmaJob &) {}
};

/* The two blocks of a cluster take neighbouring tiles, and so need the same part of one operand.
 * Each loads half of that part for both, which saves up to a third of the reads from L2. */
enum class Share { kNothing, kA, kB };

template <typename Feed>
__global__ void __launch_bounds__(Feed::kThreads, 1)
    matmul_tma(const __grid_constant__ TmaJob job) {
    extern __shared__ __align__(1024) char shared[]; /* the swizzle repeats every 1024 bytes */
    Feed::run(job, shared);
}

template <typename Consumer, int Stages, Share Shared = Share::kNothing> class TmaFeed {
  public:
    using Tile = typename Consumer::Tile;

  private:
    static constexpr int kBlocksAcross = Shared == Share::kA ? 2 : 1;
    static constexpr int kBlocksDown = Shared == Share::kB ? 2 : 1;
    static constexpr int kBlocks = kBlocksAcross * kBlocksDown;
    static constexpr int kABoxRows = Tile::kM / kBlocksAcross;
    static constexpr int kBBoxColumns = Tile::kPanelRowBytes / Tile::kElementBytes;
    static constexpr int kBBoxes = Tile::kN / kBBoxColumns / kBlocksDown;
    static constexpr int kRingBytes = Stages * Tile::kBytes;
    static_assert(Tile::kARowBytes == kLineBytes && kBBoxes >= 1);

    using Order = TileOrder<Tile::kM * kBlocksDown, Tile::kN * kBlocksAcross>;
    using StageRing = Ring<Tile::kBytes, Stages, kBlocks>;
    using Barriers = typename StageRing::Barriers;

  public:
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

    static cudaError_t launch(const tuned_problem *problem, const Matrices &matrices) {
        TmaJob job;
        const cudaError_t status = describe(matrices, &job);
        if (status != cudaSuccess) {
            return status;
        }
        cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
        cluster.val.clusterDim = {kBlocks, 1, 1};
        cudaLaunchConfig_t config = {};
        config.gridDim = min(job.tiles, unsigned(problem->sm_count / kBlocks)) * kBlocks;
        config.blockDim = kThreads;
        config.dynamicSmemBytes = kSharedBytes;
        config.stream = static_cast<cudaStream_t>(problem->stream);
        config.attrs = &cluster;
        config.numAttrs = kBlocks > 1 ? 1 : 0;
        void *arguments[] = {&job};
        return cudaLaunchKernelExC(&config, kernel(), arguments);
    }

    static __device__ __forceinline__ void run(const TmaJob &job, char *shared) {
        auto &barriers = *reinterpret_cast<Barriers *>(shared + kSharedBytes - sizeof(Barriers));
        if (threadIdx.x == 0) {
            barriers.init(Consumer::kThreads / kWarpThreads);
        }
        kBlocks > 1 ? sync_cluster() : __syncthreads();

        /* Three warpgroups start with 168 registers a thread. The producer's hands most of its own
         * to the consumers; only a whole warpgroup can, which is why it has 127 idle threads. */
        constexpr bool trade_registers = kThreads == 3 * kWarpgroupThreads;
        StageRing ring(shared, barriers);
        if (threadIdx.x < kWarpgroupThreads) {
            if constexpr (trade_registers) {
                asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
            }
            if (threadIdx.x == 0) {
                produce(ring, job);
            }
        } else {
            if constexpr (trade_registers) {
                asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
            }
            Consumer consumer(threadIdx.x - kWarpgroupThreads, shared + kRingBytes);
            for_each_tile(job, [&](Corner corner) { consumer.compute(ring, job, corner); });
            consumer.finish(job);
        }
        /* A block must not leave while its partner may still arrive at its barriers. */
        if constexpr (kBlocks > 1) {
            sync_cluster();
        }
    }

  private:
    static cudaError_t describe(const Matrices &of, TmaJob *job) {
        constexpr int bytes = Tile::kElementBytes;
        const int64_t c_pitch_bytes = of.n * sizeof(float);
        *job = {};
        job->matrices = of;
        job->steps = divide_up(of.k, Tile::kK);
        job->tiles = Order::count(of.m, of.n);
        job->c_is_mapped = Consumer::kScratchBytes > 0 && c_pitch_bytes % kChunkBytes == 0;
        cudaError_t status = encode_tensor_map(
            {of.a, bytes, of.m, of.k, of.a_pitch_bytes, kABoxRows, Tile::kK, true}, &job->a);
        if (status == cudaSuccess) {
            status = encode_tensor_map({of.b, bytes, of.k, of.n, of.b_pitch_bytes, Tile::kK,
                                        kBBoxColumns, Tile::kBSwizzled},
                                       &job->b);
        }
        if constexpr (Consumer::kScratchBytes > 0) {
            if (status == cudaSuccess && job->c_is_mapped) {
                status =
                    encode_tensor_map({of.c, sizeof(float), of.m, of.n, c_pitch_bytes,
                                       Consumer::kOutputBoxRows, Consumer::kOutputBoxColumns, true},
                                      &job->c);
            }
        }
        return status;
    }

    template <typename Visit>
    static __device__ __forceinline__ void for_each_tile(const TmaJob &job, Visit visit) {
        for (unsigned tile = blockIdx.x / kBlocks; tile < job.tiles; tile += gridDim.x / kBlocks) {
            Corner corner = Order::corner(job.matrices, tile);
            corner.row += blockIdx.x % kBlocksDown * Tile::kM;
            corner.column += blockIdx.x % kBlocksAcross * Tile::kN;
            visit(corner);
        }
    }

    static __device__ __forceinline__ void produce(StageRing &ring, const TmaJob &job) {
        const int a_row = blockIdx.x % kBlocksAcross * kABoxRows;
        const int first_b_box = blockIdx.x % kBlocksDown * kBBoxes;
        for_each_tile(job, [&](Corner corner) {
#pragma unroll 1
            for (int k = 0; k < job.steps * Tile::kK; k += Tile::kK) {
                ring.fill([&](char *stage, Barrier &full) {
                    load_box<kBlocksAcross>(stage + a_row * kLineBytes, job.a, corner.row + a_row,
                                            k, full);
#pragma unroll
                    for (int i = 0; i < kBBoxes; i++) {
                        const int box = first_b_box + i;
                        load_box<kBlocksDown>(stage + Tile::kABytes + box * Tile::kPanelBytes,
                                              job.b, k, corner.column + box * kBBoxColumns, full);
                    }
                });
            }
        });
    }
};

} // namespace tuned

#endif
