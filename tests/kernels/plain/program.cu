/* A whole program, as one is posted with a question. */
#include <cuda_runtime.h>
#include <iostream>
#include <vector>

#define CHECK(call)                    \
    do {                               \
        if ((call) != cudaSuccess) {   \
            std::cerr << "failed }\n"; \
        }                              \
    } while (0)

using namespace std;

__global__ void sgemm(int M, int N, int K, float alpha, const float *A, const float *B, float beta,
                      float *C) {
    extern __shared__ float row[];
    for (int i = threadIdx.x; i < K; i += blockDim.x) {
        row[i] = A[blockIdx.y * K + i];
    }
    __syncthreads();
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < N && blockIdx.y < M) {
        float sum = 0;
        for (int i = 0; i < K; i++) {
            sum += row[i] * B[i * N + x];
        }
        C[blockIdx.y * N + x] = alpha * sum + beta * C[blockIdx.y * N + x];
    }
}

static void launch(float *data) {
    sgemm<<<1, 32, 4>>>(1, 1, 1, 1, data, data, 0, data);
}

int main() {
    vector<float> host(1);
    float *data;
    CHECK(cudaMalloc(&data, sizeof(float)));
    launch(data);
    cout << "done {" << endl;
}
