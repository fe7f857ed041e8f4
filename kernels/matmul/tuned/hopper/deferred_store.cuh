/* How a warp's wgmma sums reach C: slice by slice through shared memory, from where TMA takes them
 * while the warp goes on.
 *
 * All blocks finish a tile at about the same moment, and the tensor cores would stand idle while L2
 * took in that burst. So only the first slices leave at once. The last `Parked` move to registers
 * that wgmma leaves free, and trickle out while the next tile's wgmmas run. That pays where k is
 * long; for a short k, see math_wgmma_turns.cuh.
 *
 * For a narrow C the sums are rounded at once, so twice as many can be parked. Such a C cannot hold
 * the first piece of a tile, since only the whole sum may be rounded: that piece waits in the
 * workspace.
 */
#ifndef KERNELS_MATMUL_TUNED_HOPPER_DEFERRED_STORE_CUH
#define KERNELS_MATMUL_TUNED_HOPPER_DEFERRED_STORE_CUH

#include "kernels/matmul/tuned/hopper/slices.cuh"
#include "kernels/matmul/tuned/hopper/tma.cuh"
#include "kernels/matmul/tuned/hopper/tma_host.cuh"

#include <algorithm>

namespace tuned {

/* `Turns` is the number of slices for which a warpgroup has room in shared memory. */
template <dtype Type, typename Slice, int Count, int Parked, int Turns, int Warps>
class DeferredStore {
    static constexpr int kWideSlices = divide_up(Count, kSliceWords);
    static constexpr int kNarrowSlices = divide_up(Count, 2 * kSliceWords);
    static constexpr int kParkedNarrow = std::min(Parked, kNarrowSlices);
    static constexpr int kSliceBytes = kWarpgroupWarps * kBoxBytes;
    static constexpr int kMostStepsBetweenSlices = 4;

  public:
    static constexpr int kWarpScratchBytes = Turns * kBoxBytes;
    static constexpr Box kBox = {kBoxRows, kLineBytes / sizeof(float), true};
    static constexpr Box kNarrowBox = {kBoxRows, kLineBytes / sizeof(uint16_t), true};
    static constexpr bool kHandsOver = true;

    /* Nothing reads the last piece's corner or slices before there is one. But if they start
     * without a value, the ptxas of CUDA 12.0 may give them the next piece's instead. A call of
     * park_nothing here makes CUDA 12 keep this whole object in local memory. */
    __device__ __forceinline__ DeferredStore(unsigned warp, char *scratch)
        : warp(warp), room(scratch + warp / kWarpgroupWarps * Turns * kSliceBytes) {
#if __CUDACC_VER_MAJOR__ < 13
        first_row = first_column = 0;
#pragma unroll
        for (int i = 0; i < Parked * kSliceWords; i++) {
            parked[i] = 0;
        }
#endif
    }

    /* Takes over the sums of a piece. */
    template <typename Sum>
    __device__ __forceinline__ void take(const TmaJob &job, Piece piece, Sum (&sums)[Count]) {
        first_row = piece.row;
        first_column = piece.column;
        role = piece.role;
        handover = piece.number;
        if (role == Role::kSecond) {
            await_stored(flag(job));
            order_with_tma();
        }
        /* Nesting these branches makes ptxas spill the sums. */
        if constexpr (DTYPE_MAY_NARROW(Type)) {
            if (role == Role::kSecond && job.first_pieces != nullptr) {
                add_from_workspace(job, sums);
            }
            if (role == Role::kFirst && job.first_pieces != nullptr) {
                leave_in_workspace(job, sums);
            } else if (job.boxes_are_narrow) {
                send_or_park_narrow(job, sums);
            } else {
                send_or_park_wide(job, sums);
            }
        } else {
            send_or_park_wide(job, sums);
        }
        if (Parked > 0) {
            left = in_all_lanes(left);
        } else if (role == Role::kFirst) {
            announce(job);
        }
    }

    /* All lanes agree, but without the vote the compiler doubts it. It then takes the loop along k
     * out of the uniform registers, which doubles the time of a small tile's step. */
    __device__ __forceinline__ bool has_work() const {
        return Parked > 0 && __any_sync(~0U, left > 0 || role == Role::kFirst);
    }

    /* Call at every step along k while it has work, with the wgmmas queued. By the last, nothing is
     * left. */
    __device__ __forceinline__ void trickle(const TmaJob &job, int step, int steps) {
        const int count = boxes_are_narrow(job) ? kParkedNarrow : Parked, turns = count + 1;
#pragma unroll 1
        while (has_work() && (turns - int(left)) * min(steps, kMostStepsBetweenSlices * turns) <=
                                 (step + 1) * turns + count) {
            go_on(job);
        }
    }

    /* Shared memory must outlive the stores that read it, and other blocks will read a layer. */
    __device__ __forceinline__ void finish(const TmaJob &job) {
        if (Parked > 0 && left > 0) {
            /* The loop of `trickle` would take several times as long. */
            boxes_are_narrow(job) ? send_all<DTYPE_MAY_NARROW(Type)>(
                                        job, parked, kNarrowSlices - kParkedNarrow, kNarrowSlices)
                                  : send_all<false>(job, parked, kWideSlices - Parked, kWideSlices);
        }
        if (Parked > 0 && role == Role::kFirst) {
            announce(job);
        }
        job.schedule.cut == Cut::kLayers ? complete_tma_stores() : wait_for_tma_stores<0>();
    }

  private:
    __device__ __forceinline__ unsigned *flag(const TmaJob &job) const {
        return &job.signals->stored[handover][warp];
    }

    static __device__ __forceinline__ bool boxes_are_narrow(const TmaJob &job) {
        return DTYPE_MAY_NARROW(Type) && job.boxes_are_narrow;
    }

    static __device__ __forceinline__ unsigned slices(const TmaJob &job) {
        return boxes_are_narrow(job) ? kNarrowSlices : kWideSlices;
    }

    template <typename Sum>
    __device__ __forceinline__ void send_or_park_wide(const TmaJob &job, const Sum *sums) {
        uint32_t words[kWideSlices * kSliceWords] = {};
#pragma unroll
        for (int i = 0; i < Count; i++) {
            words[i] = as_word(sums[i]);
        }
        if (job.c_is_mapped) {
            send_or_park<false, kWideSlices, Parked>(job, words);
        } else {
            store_without_tma(job, words);
        }
    }

    template <c_dtype To>
    static __device__ __forceinline__ void round_all(uint32_t *pairs, const float *sums) {
#pragma unroll
        for (int i = 0; i < Count; i += 2) {
            pairs[i / 2] = rounded_pair(To, sums[i], sums[i + 1]);
        }
    }

    __device__ __forceinline__ void send_or_park_narrow(const TmaJob &job, const float *sums) {
        uint32_t pairs[kNarrowSlices * kSliceWords] = {};
        job.c_type == C_DTYPE_F16 ? round_all<C_DTYPE_F16>(pairs, sums)
                                  : round_all<C_DTYPE_BF16>(pairs, sums);
        send_or_park<true, kNarrowSlices, kParkedNarrow>(job, pairs);
    }

    template <bool Narrow, int Slices, int Waiting>
    __device__ __forceinline__ void send_or_park(const TmaJob &job, const uint32_t *words) {
        send_all<Narrow>(job, words, 0, Slices - Waiting);
#pragma unroll
        for (int i = 0; i < Parked * kSliceWords; i++) {
            parked[i] = i < Waiting * kSliceWords ? words[(Slices - Waiting) * kSliceWords + i] : 0;
        }
        left = Waiting;
    }

    /* Little hides the time that this takes, and a jump over code that has not run yet waits for
     * memory. So it runs straight through. */
    template <bool Narrow>
    __device__ __forceinline__ void send_all(const TmaJob &job, const uint32_t *words, int first,
                                             int end) {
#pragma unroll
        for (int slice = first; slice < end; slice++) {
            if (Parked == 0 && slice > 0 && slice * (Narrow ? 64 : 32) >= lines_of(job)) {
                break;
            }
            char *boxes = free_boxes();
            lay_out<Narrow>(boxes, words + (slice - first) * kSliceWords);
            send(job, slice, boxes, Narrow);
        }
    }

    template <bool Narrow>
    __device__ __forceinline__ void lay_out(char *boxes, const uint32_t *words) const {
        if constexpr (Narrow) {
            Slice::lay_out_narrow(boxes, warp % kWarpgroupWarps, words);
        } else {
            Slice::lay_out(boxes, warp % kWarpgroupWarps, words);
        }
    }

    /* A lane has the same sums in both pieces of a tile, so they need no layout on the way. */
    __device__ __forceinline__ float4 *place_in_workspace(const TmaJob &job) const {
        return job.first_pieces + (handover * Warps + warp) * (Count / 4 * kWarpThreads) +
               fresh_lane();
    }

    __device__ __forceinline__ void leave_in_workspace(const TmaJob &job, const float *sums) {
        float4 *place = place_in_workspace(job);
#pragma unroll
        for (int i = 0; i < Count; i += 4) {
            __stcg(place + i / 4 * kWarpThreads, {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]});
        }
        park_nothing();
    }

    /* Saying so frees those registers for the other branches. */
    __device__ __forceinline__ void park_nothing() {
#pragma unroll
        for (uint32_t &word : parked) {
            word = 0;
        }
        left = 0;
    }

    __device__ __forceinline__ void add_from_workspace(const TmaJob &job, float *sums) const {
        const float4 *place = place_in_workspace(job);
#pragma unroll
        for (int i = 0; i < Count; i += 4) {
            const float4 first = __ldcg(place + i / 4 * kWarpThreads);
            sums[i] += first.x;
            sums[i + 1] += first.y;
            sums[i + 2] += first.z;
            sums[i + 3] += first.w;
        }
    }

    __device__ __forceinline__ void announce(const TmaJob &job) {
        complete_tma_stores();
        announce_stored(flag(job));
        role = Role::kAlone;
    }

    /* A first piece is announced one turn after its last slice, which has arrived by then. */
    __device__ __forceinline__ void go_on(const TmaJob &job) {
        if (Parked == 0 || left == 0) {
            announce(job);
            return;
        }
        const bool is_narrow = boxes_are_narrow(job);
        const unsigned slice = slices(job) - left;
        char *boxes = free_boxes();
        is_narrow ? lay_out_one<DTYPE_MAY_NARROW(Type), kParkedNarrow>(boxes, parked,
                                                                       kParkedNarrow - left)
                  : lay_out_one<false, Parked>(boxes, parked, Parked - left);
        send(job, slice, boxes, is_narrow);
        left = in_all_lanes(left - 1);
    }

    /* Registers cannot be indexed at run time: each slice needs a branch of its own. */
    template <bool Narrow, int Slices>
    __device__ __forceinline__ void lay_out_one(char *boxes, const uint32_t *words,
                                                int which) const {
#pragma unroll
        for (int i = 0; i < Slices; i++) {
            if (which == i) {
                lay_out<Narrow>(boxes, words + i * kSliceWords);
            }
        }
    }

    /* Of all the threads that fill a box. */
    __device__ __forceinline__ void sync_fillers() const {
        Slice::kDown ? sync_warpgroup(warp / kWarpgroupWarps) : __syncwarp();
    }

    __device__ __forceinline__ char *free_boxes() {
        wait_for_tma_stores<Turns - 1>();
        sync_fillers();
        turn = (turn + 1) % Turns;
        return room + turn * kSliceBytes;
    }

    /* Of the job's tile, which may be narrower than the kernel's. */
    static __device__ __forceinline__ int lines_of(const TmaJob &job) {
        return Slice::kDown ? job.tile_rows : job.tile_columns;
    }

    /* Each warp sends its own box, as far as that lies within the tile. */
    __device__ __forceinline__ void send(const TmaJob &job, unsigned slice, const char *boxes,
                                         bool is_narrow) const {
        const BoxCorner corner = Slice::box_corner(warp, slice, is_narrow);
        const int lines = lines_of(job) - (Slice::kDown ? corner.down : corner.across);
        const int whole = Slice::kDown ? kBoxRows : is_narrow ? kNarrowBox.columns : kBox.columns;
        const bool adds = !is_narrow && role == Role::kSecond && job.first_pieces == nullptr;
        publish_to_tma();
        sync_fillers();
        if (is_elected() && lines > 0) {
            store_box(job.c[lines < whole], first_row + corner.down, first_column + corner.across,
                      boxes + warp % kWarpgroupWarps * kBoxBytes, adds, job.c_is_huge);
        }
        commit_tma_stores();
    }

    /* Where TMA cannot store to C, a warp empties its own box, a row at a time. */
    __device__ __forceinline__ void store_without_tma(const TmaJob &job, const uint32_t *words) {
#pragma unroll 1
        for (int slice = 0; slice < kWideSlices; slice++) {
            char *boxes = free_boxes();
            lay_out_one<false, kWideSlices>(boxes, words, slice);
            sync_fillers();
            const char *box = boxes + warp % kWarpgroupWarps * kBoxBytes;
            const BoxCorner corner = Slice::box_corner(warp, slice, false);
#pragma unroll 1
            for (int row = 0; row < kBoxRows; row++) {
                const int column = fresh_lane();
                const int down = corner.down + row, across = corner.across + column;
                const char *sum = box + swizzled<kLineBytes>(row, column * sizeof(float));
                if ((Slice::kDown ? down : across) < lines_of(job)) {
                    store_converted<Type>(job.target, first_row + down, first_column + across,
                                          load_shared<Vector<float, 1>>(sum));
                }
            }
        }
        park_nothing();
    }

    const unsigned warp;
    char *const room;
    int first_row, first_column;
    Role role = Role::kAlone;
    unsigned handover;
    unsigned turn = 0;
    unsigned left = 0; /* slices that are still parked */
    uint32_t parked[Parked > 0 ? Parked *kSliceWords : 1];
};

} // namespace tuned

#endif
