/* The stages of shared memory as a ring between one producer and the consumer warps. A stage has
 * two barriers: `full` ends a phase when its bytes have landed, and `empty` when every consumer
 * warp has let go of it. No warp ever waits for the whole block. */
#ifndef KERNELS_MATMUL_TUNED_RING_CUH
#define KERNELS_MATMUL_TUNED_RING_CUH

#include "kernels/matmul/tuned/tma.cuh"

namespace tuned {

/* Every thread has its own Ring, which remembers how far that thread has come. */
template <int StageBytes, int Stages, int ClusterBlocks> class Ring {
  public:
    struct Barriers {
        Barrier full[Stages], empty[Stages];

        /* The producers of a cluster write into one another's stages, so each must hear from the
         * consumers of all its blocks. */
        __device__ void init(int consumer_warps) {
            for (int stage = 0; stage < Stages; stage++) {
                full[stage].init(1);
                empty[stage].init(consumer_warps * ClusterBlocks);
            }
            publish_barriers();
        }
    };

    __device__ Ring(char *stages, Barriers &barriers) : stages(stages), barriers(barriers) {}

    /* Producer: waits for an empty stage, and has load(stage, barrier) order its bytes. */
    template <typename Load> __device__ __forceinline__ void fill(Load load) {
        barriers.empty[next].wait(parity ^ 1);
        barriers.full[next].arrive_and_expect(StageBytes);
        load(stages + next * StageBytes, barriers.full[next]);
        advance();
    }

    /* Consumer: waits for the next full stage. */
    __device__ __forceinline__ const char *acquire() {
        barriers.full[next].wait(parity);
        const char *stage = stages + next * StageBytes;
        advance();
        return stage;
    }

    /* Consumer: the whole warp lets go of the oldest stage that it holds. */
    __device__ __forceinline__ void release() {
        Barrier &empty = barriers.empty[oldest];
        oldest = oldest + 1 == Stages ? 0 : oldest + 1;
        const unsigned lane = threadIdx.x % kWarpThreads;
        __syncwarp();
        if (lane < ClusterBlocks) {
            ClusterBlocks == 1 ? empty.arrive() : empty.arrive_in_block(lane);
        }
    }

  private:
    __device__ __forceinline__ void advance() {
        if (++next == Stages) {
            next = 0;
            parity ^= 1;
        }
    }

    char *const stages;
    Barriers &barriers;
    unsigned next = 0, parity = 0, oldest = 0;
};

} // namespace tuned

#endif
