/* One thread of each block has the tensor memory accelerator bring a tile into shared memory, and
 * take it out again. The host describes each matrix in a tensor map. Tiles that reach past an edge
 * are cut off by the hardware. */
#include <cuda.h>

#include <stdexcept>

#ifndef ROWS
#define ROWS 32
#endif
constexpr int tile_columns = 256, tile_bytes = ROWS * tile_columns * sizeof(float);

#ifdef __CUDA_ARCH__
static_assert(__CUDA_ARCH__ >= 900, "TMA needs sm_90 or later");
#endif

__global__ void copy_tile(const __grid_constant__ CUtensorMap to,
                          const __grid_constant__ CUtensorMap from) {
    __shared__ alignas(128) char tile[tile_bytes];
    __shared__ unsigned long long barrier;
    const unsigned tile_at = __cvta_generic_to_shared(tile);
    const unsigned barrier_at = __cvta_generic_to_shared(&barrier);
    const int x = blockIdx.x * tile_columns, y = blockIdx.y * ROWS;

    asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                 "fence.proxy.async;\n"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier_at),
                 "n"(tile_bytes)
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(tile_at),
                 "l"(&from), "r"(x), "r"(y), "r"(barrier_at)
                 : "memory");
    for (int has_arrived = 0; !has_arrived;) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                     " selp.b32 %0, 1, 0, p; }"
                     : "=r"(has_arrived)
                     : "r"(barrier_at)
                     : "memory");
    }
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
                 "cp.async.bulk.commit_group;\n"
                 "cp.async.bulk.wait_group.read 0;" ::"l"(&to),
                 "r"(x), "r"(y), "r"(tile_at)
                 : "memory");
}

static CUtensorMap map_of(const float *matrix, int width, int height) {
    const cuuint64_t sides[] = {(cuuint64_t)width, (cuuint64_t)height};
    const cuuint64_t row_bytes = width * sizeof(float);
    const cuuint32_t tile[] = {tile_columns, ROWS}, steps[] = {1, 1};
    CUtensorMap map;
    if (cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, (void *)matrix, sides,
                               &row_bytes, tile, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                               CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
        throw std::invalid_argument("a tensor map needs a width that is a multiple of 4");
    }
    return map;
}

void launch(float *dst, const float *src, int width, int height, cudaStream_t stream) {
    const dim3 grid((width + tile_columns - 1) / tile_columns, (height + ROWS - 1) / ROWS);
    copy_tile<<<grid, 1, 0, stream>>>(map_of(dst, width, height), map_of(src, width, height));
}
