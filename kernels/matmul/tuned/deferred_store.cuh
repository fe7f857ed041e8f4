/* How a warp's wgmma sums reach C: slice by slice through shared memory, from where TMA takes them
 * while the warp goes on.
 *
 * All blocks finish a tile at about the same moment, and the tensor cores would stand idle while L2
 * took in that burst. So only the first slices leave at once. The last `Parked` move to registers
 * that wgmma leaves free, and trickle out while the next tile's wgmmas run.
 *
 * A Slice offers kRows and kColumns (its box in C), kDown (whether the next slice lies below it or
 * to its right), and lay_out(box, sums), which writes a thread's sums into the swizzled box.
 */
#ifndef KERNELS_MATMUL_TUNED_DEFERRED_STORE_CUH
#define KERNELS_MATMUL_TUNED_DEFERRED_STORE_CUH

#include "kernels/matmul/tuned/feed_tma.cuh"

namespace tuned {

constexpr int kSliceSums = 16; /* of one thread */
constexpr int kSliceBytes = kSliceSums * kWarpThreads * sizeof(float);

/* Each warp has two boxes of its own, so it never waits for another warp. */
constexpr int kWarpScratchBytes = 2 * kSliceBytes;

template <typename Slice, int Count, int Parked> class DeferredStore {
    static constexpr int kSlices = Count / kSliceSums;
    static constexpr int kFirstParked = kSlices - Parked;
    static constexpr int kStepsBetweenSlices = 4;
    static_assert(kSlices % 2 == 0, "the two boxes take turns, from tile to tile too");

  public:
    /* TMA can store only to rows of whole chunks. For any other C, the warp empties its boxes. */
    static cudaError_t describe(TmaJob *job) {
        const Matrices &of = job->matrices;
        const int64_t pitch_bytes = of.n * sizeof(float);
        job->c_is_mapped = pitch_bytes % kChunkBytes == 0;
        const TensorShape shape = {of.c,         sizeof(float),   of.m, of.n, pitch_bytes,
                                   Slice::kRows, Slice::kColumns, true};
        return job->c_is_mapped ? encode_tensor_map(shape, &job->c) : cudaSuccess;
    }

    __device__ DeferredStore(unsigned warp, char *scratch)
        : boxes(scratch + warp * kWarpScratchBytes) {}

    /* Takes over the sums whose first slice starts at (row, column). Flush first. */
    __device__ __forceinline__ void take(const TmaJob &job, int row, int column,
                                         const float (&sums)[Count]) {
        first_row = row;
        first_column = column;
#pragma unroll
        for (int slice = 0; slice < kFirstParked; slice++) {
            Slice::lay_out(free_box(slice), sums + slice * kSliceSums);
            send(job, slice);
        }
#pragma unroll
        for (int i = 0; i < Parked * kSliceSums; i++) {
            parked[i] = sums[kFirstParked * kSliceSums + i];
        }
        next = kFirstParked;
    }

    /* Call at every step along k, with its wgmmas queued. */
    __device__ __forceinline__ void trickle(const TmaJob &job, int step) {
        if (Parked > 0 && next < kSlices && step % kStepsBetweenSlices == 1) {
            send_next(job);
        }
    }

    __device__ __forceinline__ void flush(const TmaJob &job) {
#pragma unroll 1
        while (Parked > 0 && next < kSlices) {
            send_next(job);
        }
    }

    /* Shared memory must outlive the stores that read it. */
    __device__ __forceinline__ void finish(const TmaJob &job) {
        flush(job);
        wait_for_tma_stores<0>();
    }

  private:
    __device__ __forceinline__ void send_next(const TmaJob &job) {
        char *box = free_box(next);
        /* Registers cannot be indexed at run time: each slice needs a branch of its own. */
#pragma unroll
        for (int i = 0; i < Parked; i++) {
            if (next == kFirstParked + i) {
                Slice::lay_out(box, parked + i * kSliceSums);
            }
        }
        send(job, next++);
    }

    __device__ __forceinline__ char *free_box(unsigned slice) const {
        wait_for_tma_stores<1>();
        __syncwarp();
        return boxes + slice % 2 * kSliceBytes;
    }

    __device__ __forceinline__ void send(const TmaJob &job, unsigned slice) const {
        const char *box = boxes + slice % 2 * kSliceBytes;
        const int row = first_row + (Slice::kDown ? slice * Slice::kRows : 0);
        const int column = first_column + (Slice::kDown ? 0 : slice * Slice::kColumns);
        const unsigned lane = threadIdx.x % kWarpThreads;
        publish_to_tma();
        __syncwarp();
        if (job.c_is_mapped) {
            if (lane == 0) {
                store_box(job.c, row, column, box);
            }
            return;
        }
#pragma unroll 1
        for (unsigned i = lane; i < Slice::kRows * Slice::kColumns; i += kWarpThreads) {
            const unsigned down = i / Slice::kColumns, across = i % Slice::kColumns;
            const int offset =
                swizzled<Slice::kColumns * sizeof(float)>(down, across * sizeof(float));
            store_clipped(job.matrices, row + down, column + across,
                          load_shared<Vector<float, 1>>(box + offset));
        }
    }

    char *const boxes;
    int first_row, first_column;
    unsigned next = kSlices;
    float parked[Parked > 0 ? Parked *kSliceSums : 1];
};

/* All of a wgmma consumer (see feed_tma.cuh) but its Tile and its `compute`. */
template <typename Slice, int Warpgroups, int Count, int Parked> class DeferringConsumer {
    using Output = DeferredStore<Slice, Count, Parked>;

  public:
    static constexpr int kThreads = Warpgroups * kWarpgroupThreads;
    static constexpr int kScratchBytes = kThreads / kWarpThreads * kWarpScratchBytes;
    /* At wgmma's speed, adding the tails up would cost what they save. */
    static constexpr bool kTakesTails = false;

    static cudaError_t describe_output(TmaJob *job) {
        return Output::describe(job);
    }

    /* The shuffle tells the compiler that all lanes agree on the warp's number, so what follows
     * from it stays in the uniform registers, where wgmma and TMA take their operands. */
    __device__ DeferringConsumer(unsigned thread, char *scratch)
        : warp(__shfl_sync(~0U, thread / kWarpThreads, 0)), output(warp, scratch) {}

    __device__ __forceinline__ void finish(const TmaJob &job) {
        output.finish(job);
    }

  protected:
    const unsigned warp;
    Output output;
};

} // namespace tuned

#endif
