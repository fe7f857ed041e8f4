/* TMA with producer and consumer warps, on sm_90. One thread orders all loads, and the consumers
 * do nothing but arithmetic. Blocks are persistent: each takes tile after tile, so the producer
 * fills the ring for the next tile while the consumers finish this one.
 *
 * A consumer offers Tile, kThreads, kScratchBytes (shared memory of its own), kBox, kNarrowBox and
 * kHandsOver (see tma_host.cuh), and:
 *
 *   Consumer(warp, scratch)
 *   compute(ring, job, piece)   takes the piece's stages from the ring, and stores its sums
 *   finish(job)                 completes any stores that it has put off
 */
#ifndef KERNELS_MATMUL_TUNED_HOPPER_FEED_TMA_CUH
#define KERNELS_MATMUL_TUNED_HOPPER_FEED_TMA_CUH

#include "kernels/matmul/tuned/core/candidate.cuh"
#include "kernels/matmul/tuned/hopper/add_in_cluster.cuh"
#include "kernels/matmul/tuned/hopper/add_layers.cuh"
#include "kernels/matmul/tuned/hopper/load_piece.cuh"
#include "kernels/matmul/tuned/hopper/mailbox.cuh"
#include "kernels/matmul/tuned/hopper/ring.cuh"

namespace tuned {

template <typename Feed>
__global__ void __launch_bounds__(Feed::kThreads, 1)
    matmul_tma(const __grid_constant__ TmaJob job) {
    extern __shared__ __align__(1024) char shared[]; /* the swizzle repeats every 1024 bytes */
    /* The first load waits for these, so their trip to memory starts before all else. */
    if (threadIdx.x == 0) {
        prefetch_tensor_map(job.a);
        prefetch_tensor_map(job.b[0]);
        if (ends_in_own_panel<typename Feed::Tile>()) {
            prefetch_tensor_map(job.b[1]);
        }
    }
    /* Without the shuffle, the compiler works this address out again at every step, from a special
     * register that is slow to read. */
    Feed::run(job,
              static_cast<char *>(__cvta_shared_to_generic(in_all_lanes(shared_address(shared)))));
}

/* Whether each piece is for only half of a consumer's warps. It then takes whole tiles only. */
template <typename Consumer> constexpr bool kTakesTurns = false;

template <typename Consumer, int Stages> class TmaFeed {
  public:
    using Tile = typename Consumer::Tile;
    using Host = TmaHost;
    static constexpr tuned_path kPath = TUNED_PATH_TMA;
    static constexpr int kThreads = kWarpgroupThreads + Consumer::kThreads;

  private:
    using StageRing = Ring<Tile::kBytes, Stages, may_share(Tile::kType)>;

    struct Control {
        typename StageRing::Barriers barriers;
        Mailbox mailbox;
    };

    static constexpr int kConsumerWarps = Consumer::kThreads / kWarpThreads;
    static constexpr int kWarpsOfPiece = kConsumerWarps / (kTakesTurns<Consumer> ? 2 : 1);
    static constexpr int kRingBytes = Stages * Tile::kBytes;
    static constexpr size_t kSharedBytes = kRingBytes + Consumer::kScratchBytes + sizeof(Control);
    static constexpr int kSumsBytes = sizeof(SumOf<Tile::kType>) * Tile::kM * Tile::kN;
    /* Three warpgroups start with 168 registers a thread, and four with 128. The producer's hands
     * most of its own to the consumers; only a whole warpgroup can, which is why it has warps to
     * spare. */
    static constexpr bool kTradesRegisters = kThreads >= 3 * kWarpgroupThreads;
    static constexpr int kProducerRegisters = kThreads > 3 * kWarpgroupThreads ? 32
                                              : kSumsBytes > 64 * 1024         ? 24
                                                                               : 40;
    static constexpr int kConsumerRegisters =
        (512 - kProducerRegisters) / (kConsumerWarps / kWarpgroupWarps) / 8 * 8;

    static_assert(kConsumerWarps <= kMostConsumerWarps);
    /* add_layers needs a tile, and a sector more for each part. ClusterSum needs no more. */
    static_assert(kRingBytes >= kSumsBytes + kMostBlocks * 2 * kChunkBytes);
    static_assert(kSharedBytes <= 227 * 1024 && Tile::kABytes % 1024 == 0);

  public:
    static TmaFacts facts() {
        return {{reinterpret_cast<const void *>(matmul_tma<TmaFeed>), kThreads, kSharedBytes},
                Tile::facts(),
                Tile::facts(),
                {Tile::kARows, Tile::kAColumns, !Tile::kATransposed},
                {Tile::kBRows, Tile::kPanelColumns, Tile::kBSwizzled},
                Consumer::kBox,
                Consumer::kNarrowBox,
                Consumer::kHandsOver,
                kTakesTurns<Consumer>};
    }

    static __device__ __forceinline__ void run(const TmaJob &job, char *shared) {
        auto &control = *reinterpret_cast<Control *>(shared + kSharedBytes - sizeof(Control));
        const unsigned warp = in_all_lanes(threadIdx.x / kWarpThreads);

        if (warp >= kWarpgroupWarps) {
            prepare(control, job, warp - kWarpgroupWarps);
        }
        /* The producer's code must come before the consumers'. Over 64 KiB into a kernel, it
         * delayed short products by up to 2 microseconds. The early ring, the shuffle and the exit
         * make ptxas choose that order, and tests/bench/code_order.py checks it. */
        StageRing loads(shared, control.barriers, job.cluster);
        if (in_all_lanes(warp) < kWarpgroupWarps) {
            serve(loads, control.mailbox, job, warp);
            asm volatile("exit;");
        }
        if constexpr (kTradesRegisters) {
            asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kConsumerRegisters));
        }
        StageRing ring(shared, control.barriers, job.cluster);
        consume(ring, control.mailbox, job, warp - kWarpgroupWarps, shared);
    }

  private:
    /* What the consumers do before the first load. */
    static __device__ __forceinline__ void prepare(Control &control, const TmaJob &job,
                                                   unsigned warp) {
        if (is_elected()) {
            control.barriers.template init<kConsumerWarps>(warp, kWarpsOfPiece << job.cluster.bits);
        }
        const unsigned thread = blockIdx.x * Consumer::kThreads + threadIdx.x % Consumer::kThreads;
        job.on_a.prefetch(thread, gridDim.x * Consumer::kThreads);
        job.on_b.prefetch(thread, gridDim.x * Consumer::kThreads);
        await_barriers(job);
    }

    /* All that the producer's warpgroup does. */
    static __device__ __forceinline__ void serve(StageRing &ring, Mailbox &mailbox,
                                                 const TmaJob &job, unsigned warp) {
        if constexpr (kTradesRegisters) {
            asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
        }
        if (warp >= 2) {
            if (warp == 2 && is_elected()) {
                mailbox.init(Consumer::kThreads);
            }
            await_barriers(job);
        } else {
            produce(ring, mailbox, job, warp == 0);
        }
    }

    static __device__ __forceinline__ void await_barriers(const TmaJob &job) {
        __syncwarp();
        asm volatile("barrier.sync 2, %0;" ::"n"(kThreads) : "memory");
        if (job.cluster.bits > 0) {
            sync_cluster();
        }
    }

    static __device__ __forceinline__ Piece piece_of(const TmaJob &job, unsigned round) {
        Piece piece = job.schedule.piece(blockIdx.x >> job.cluster.bits, round + blockIdx.y);
        const Corner corner =
            job.cluster.own_corner({piece.row, piece.column}, job.tile_rows, job.tile_columns);
        piece.row = corner.row;
        piece.column = corner.column;
        piece.number = (piece.number << job.cluster.bits) + job.cluster.rank();
        piece.steps = in_all_lanes(piece.steps);
        return piece;
    }

    /* Two warps go through the block's pieces. One loads them, and the other posts them. */
    static __device__ __forceinline__ void produce(StageRing &ring, Mailbox &mailbox,
                                                   const TmaJob &job, bool loads) {
        unsigned posted = 0;
#pragma unroll 1
        for (unsigned round = 0; round < job.schedule.rounds; round++) {
            /* The first piece is worked out while the other warps make the barriers. */
            const Piece piece = piece_of(job, round);
            if (round == 0) {
                await_barriers(job);
            }
            if (loads) {
                load_piece<Tile>(ring, job, piece);
            } else if (piece.steps > 0) {
                mailbox.post(posted++, piece);
            }
        }
        if (!loads) {
            mailbox.post(posted, {});
        } else if (may_share(Tile::kType) && job.cluster.bits > 0) {
            ring.drain();
        }
    }

    static __device__ __forceinline__ void consume(StageRing &ring, Mailbox &mailbox,
                                                   const TmaJob &job, unsigned warp, char *shared) {
        const bool layered = !kTakesTurns<Consumer> && job.schedule.cut == Cut::kLayers;
        if (warp == 0 && is_elected()) {
            if (job.c_is_mapped) {
                prefetch_tensor_map(job.c[0]);
                prefetch_tensor_map(job.c[1]);
            }
            if (layered) {
                asm volatile("prefetch.global.L2 [%0];" ::"l"(&job.signals->arrived));
            }
        }
        Consumer consumer(warp, shared + kRingBytes);
#pragma unroll 1
        for (unsigned count = 0;; count++) {
            Piece piece = mailbox.take(count);
            if (piece.steps == 0) {
                break;
            }
            ring.agree();
            piece.row = layered ? piece.number * Tile::kM : piece.row;
            piece.column = layered ? 0 : piece.column;
            consumer.compute(ring, job, piece);
        }
        consumer.finish(job);
        if (layered) {
            add_layers<Tile, Consumer::kThreads>(job, shared, threadIdx.x - kWarpgroupThreads);
        }
    }
};

} // namespace tuned

#endif
