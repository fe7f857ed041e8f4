/* The softmax of each row of a matrix. A block keeps its row in shared memory, so it reads and
 * writes each element once. */
#include <cmath>

constexpr int threads = 256, lanes = 32;

/* Gives every thread the block's maximum, or its sum. */
template <bool Maximum> __device__ float across_block(float value) {
    __shared__ float of_warp[threads / lanes];
    for (int step = lanes / 2; step > 0; step /= 2) {
        const float other = __shfl_xor_sync(~0u, value, step);
        value = Maximum ? fmaxf(value, other) : value + other;
    }
    if (threadIdx.x % lanes == 0) {
        of_warp[threadIdx.x / lanes] = value;
    }
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < threads / lanes; warp++) {
        value = Maximum ? fmaxf(value, of_warp[warp]) : value + of_warp[warp];
    }
    return value;
}

__global__ void softmax_in_shared(float *__restrict__ y, const float *__restrict__ x, int columns) {
    extern __shared__ float row[];
    const size_t start = (size_t)blockIdx.x * columns;
    float highest = -INFINITY, sum = 0;
#pragma unroll 8
    for (int i = threadIdx.x; i < columns; i += threads) {
        row[i] = x[start + i];
        highest = fmaxf(highest, row[i]);
    }
    highest = across_block<true>(highest);
    for (int i = threadIdx.x; i < columns; i += threads) {
        row[i] = expf(row[i] - highest);
        sum += row[i];
    }
    const float scale = 1 / across_block<false>(sum);
    for (int i = threadIdx.x; i < columns; i += threads) {
        y[start + i] = scale * row[i];
    }
}

void launch(float *y, const float *x, int rows, int columns) {
    const int bytes = columns * sizeof(float);
    cudaFuncSetAttribute(softmax_in_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    softmax_in_shared<<<rows, threads, bytes>>>(y, x, columns);
}
