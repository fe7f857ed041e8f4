/* Tiles that read a B stored n x k as it is, in f32 and f64. */
#include "kernels/matmul/tuned/hopper/math_consumer.cuh"
#include "kernels/matmul/tuned/math/fma.cuh"
#include "kernels/matmul/tuned/math/mma_f64.cuh"

namespace tuned {

/* The arguments are as in tma_f32_sm90a.cu and tma_f64_sm90a.cu. */
template <int M, int N, int Rows, int Columns, int Stages, int LanesDown = 8>
using F32 = TmaFeed<MathConsumer<FmaMath<float, M, N, 32, Rows, Columns, ALayout::kRows, LanesDown,
                                         BLayout::kAlongK>>,
                    Stages>;
template <int M, int N, int WarpM, int WarpN, int Stages>
using F64 = TmaFeed<MathConsumer<MmaF64Math<M, N, WarpM, WarpN, BLayout::kAlongK>>, Stages>;

const tuned_candidate *tma_nk_candidates() {
    static constexpr tuned_candidate table[] = {
        candidate<F32<96, 128, 6, 8, 5>>("tma/f32/96x128x32/nk"),
        candidate<F32<64, 256, 8, 8, 4>>("tma/f32/64x256x32/nk"),
        candidate<F32<32, 256, 4, 8, 5>>("tma/f32/32x256x32/nk"),
        candidate<F32<8, 128, 2, 4, 12, 4>>("tma/f32/8x128x32/nk"),
        candidate<F32<128, 8, 2, 4, 12, 16>>("tma/f32/128x8x32/nk"),
        candidate<TmaFeed<MathConsumer<DeepMmaF64Math<128, 128, 64, 32, BLayout::kAlongK>>, 6>>(
            "tma/f64/128x128x16/nk"),
        candidate<F64<128, 64, 32, 32, 6>>("tma/f64/128x64x16/nk"),
        candidate<F64<128, 32, 32, 16, 10>>("tma/f64/128x32x16/nk"),
        candidate<F64<32, 128, 32, 16, 10>>("tma/f64/32x128x16/nk"),
        candidate<F64<16, 128, 16, 16, 12>>("tma/f64/16x128x16/nk"),
        candidate<F64<64, 32, 16, 16, 12>>("tma/f64/64x32x16/nk"),
        candidate<F64<64, 16, 16, 16, 16>>("tma/f64/64x16x16/nk"),
        candidate<F64<32, 32, 16, 16, 16>>("tma/f64/32x32x16/nk"),
        {},
    };
    return table;
}

} // namespace tuned
