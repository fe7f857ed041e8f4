#include <cstdint>
#include <cuda_runtime.h>

template <typename T, int ITEMS> __global__ void copy(const T *in, T *out, uint32_t count) {
    for (int i = 0; i < ITEMS; i++) {
        const uint32_t at = (blockIdx.x * ITEMS + i) * blockDim.x + threadIdx.x;
        if (at < count) {
            out[at] = in[at];
        }
    }
}
