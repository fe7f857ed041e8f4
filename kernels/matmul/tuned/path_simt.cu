/* The path for every card: double buffering and FMA, within Pascal's 48 KiB a block. */
#include "kernels/matmul/tuned/feed_registers.cuh"
#include "kernels/matmul/tuned/math_fma.cuh"

const tuned_candidate *tuned::simt_candidates() {
    constexpr tuned_path path = TUNED_PATH_SIMT;
    static constexpr tuned_candidate table[] = {
        candidate<RegisterFeed<FmaMath<float, 128, 128, 16, 8, 16>>>("simt/f32/128x128x16", path),
        candidate<RegisterFeed<FmaMath<float, 128, 64, 16, 8, 8>>>("simt/f32/128x64x16", path),
        candidate<RegisterFeed<FmaMath<double, 128, 64, 8, 8, 8>>>("simt/f64/128x64x8", path),
        {},
    };
    return table;
}
