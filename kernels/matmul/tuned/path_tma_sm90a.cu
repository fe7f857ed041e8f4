/* TMA feeding wgmma, or FMA for f32 and mma.sync for f64. The large tile of each type is the most
 * that the registers hold; the small ones give every multiprocessor work at sizes near 1024. */
#include "kernels/matmul/tuned/math_fma.cuh"
#include "kernels/matmul/tuned/math_mma_f64.cuh"
#include "kernels/matmul/tuned/math_wgmma.cuh"
#include "kernels/matmul/tuned/math_wgmma_tf32.cuh"

namespace tuned {

template <typename Math, int Stages> using MathFeed = TmaFeed<MathConsumer<Math>, Stages>;

using F32Transposed = MathFeed<FmaMath<float, 256, 128, 32, 16, 8, ALayout::kTransposed>, 4>;
using F32Large = MathFeed<FmaMath<float, 128, 256, 32, 8, 16, ALayout::kRows>, 4>;
using F32Small = MathFeed<FmaMath<float, 128, 64, 32, 8, 8, ALayout::kRows>, 4>;

using F64Large = MathFeed<MmaF64Math<128, 128, 64, 32>, 6>;
using F64Medium = MathFeed<MmaF64Math<128, 64, 32, 32>, 6>;
using F64Small = MathFeed<MmaF64Math<64, 64, 32, 16>, 6>;

/* A wgmma consumer's last argument is the number of slices that it parks in registers. */
using Tf32Large = TmaFeed<WgmmaTf32Consumer<256, 128, 4>, 4, Share::kA>;
using Tf32Medium = TmaFeed<WgmmaTf32Consumer<128, 128, 2>, 6>;
using Tf32Small = TmaFeed<WgmmaTf32Consumer<64, 128, 0>, 8>;

template <dtype Type> using Large = TmaFeed<WgmmaConsumer<Type, 128, 256, 6>, 4, Share::kB>;
template <dtype Type> using Narrower = TmaFeed<WgmmaConsumer<Type, 128, 192, 4>, 4, Share::kA>;
template <dtype Type> using Medium = TmaFeed<WgmmaConsumer<Type, 128, 128, 2>, 6>;
template <dtype Type> using Small = TmaFeed<WgmmaConsumer<Type, 128, 64, 0>, 8>;

const tuned_candidate *tma_candidates() {
    constexpr tuned_path path = TUNED_PATH_TMA;
    static constexpr tuned_candidate table[] = {
        candidate<F32Transposed>("tma/f32/256x128x32/transposed", path),
        candidate<F32Large>("tma/f32/128x256x32", path),
        candidate<F32Small>("tma/f32/128x64x32", path),
        candidate<F64Large>("tma/f64/128x128x16", path),
        candidate<F64Medium>("tma/f64/128x64x16", path),
        candidate<F64Small>("tma/f64/64x64x16", path),
        candidate<Tf32Large>("tma/tf32/256x128x32", path),
        candidate<Tf32Medium>("tma/tf32/128x128x32", path),
        candidate<Tf32Small>("tma/tf32/64x128x32", path),
        candidate<Large<DTYPE_F16>>("tma/f16/128x256x64", path),
        candidate<Narrower<DTYPE_F16>>("tma/f16/128x192x64", path),
        candidate<Medium<DTYPE_F16>>("tma/f16/128x128x64", path),
        candidate<Small<DTYPE_F16>>("tma/f16/128x64x64", path),
        candidate<Large<DTYPE_BF16>>("tma/bf16/128x256x64", path),
        candidate<Narrower<DTYPE_BF16>>("tma/bf16/128x192x64", path),
        candidate<Medium<DTYPE_BF16>>("tma/bf16/128x128x64", path),
        candidate<Small<DTYPE_BF16>>("tma/bf16/128x64x64", path),
        {},
    };
    return table;
}

} // namespace tuned
