/* A sum by CUB, which picks its own kernels and grids. It adds in the type Sum. */
#include <cub/device/device_reduce.cuh>

template <typename Sum> struct add {
    __device__ Sum operator()(Sum a, Sum b) const {
        return a + b;
    }
};

template <typename Sum>
cudaError_t sum(float *total, const float *x, long long n, void *scratch, size_t scratch_bytes,
                cudaStream_t stream) {
    return cub::DeviceReduce::Reduce(scratch, scratch_bytes, x, total, n, add<Sum>{}, Sum{0},
                                     stream);
}
