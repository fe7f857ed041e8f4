/* Two plain CUDA kernels to compare. A thread moves two elements of a row, 16 apart. */
#include <cuda_runtime.h>

__global__ void direct(float *dst, const float *src, int width, int height) {
    const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    for (int i = 0; i < 32; i += 16) {
        if (x + i < width && y < height) {
            dst[y * width + x + i] = src[y * width + x + i];
        }
    }
}

__global__ void staged(float *dst, const float *src, int width, int height) {
    __shared__ float tile[16][32];
    const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    for (int i = 0; i < 32; i += 16) {
        tile[threadIdx.y][threadIdx.x + i] =
            x + i < width && y < height ? src[y * width + x + i] : 0;
    }
    __syncthreads();
    for (int i = 0; i < 32; i += 16) {
        if (x + i < width && y < height) {
            dst[y * width + x + i] = tile[threadIdx.y][threadIdx.x + i];
        }
    }
}
