/* Double buffering and mma.sync, for the one type that Turing has, within its 64 KiB. */
#include "kernels/matmul/tuned/feed_registers.cuh"
#include "kernels/matmul/tuned/math_mma.cuh"

const tuned_candidate *tuned::mma_sm75_candidates() {
    constexpr tuned_path path = TUNED_PATH_MMA;
    using Large = MmaMath<DTYPE_F16, 128, 256, 32, 64, 64>;
    using Small = MmaMath<DTYPE_F16, 128, 64, 32, 64, 32>;
    static constexpr tuned_candidate table[] = {
        candidate<RegisterFeed<Large>>("mma/f16/128x256x32", path),
        candidate<RegisterFeed<Small>>("mma/f16/128x64x32", path),
        {},
    };
    return table;
}
