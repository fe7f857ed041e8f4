/* Times the kernels of timing.toml with CUPTI's serial records, sharing nothing with the worker but
 * the kernels' machine code. It prints one median in microseconds a line, in the job's order. */
#include "src/cuda/prebuilt.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cupti.h>
#include <unistd.h>
#include <vector>

static std::vector<double> microseconds;

static void require(bool ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "cupti_witness: %s failed\n", what);
        exit(1);
    }
}

__global__ void witness_fill(unsigned *words) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    words[i] = i * 2654435761u ^ i >> 7;
}

__global__ void witness_flush(const uint4 *lines, unsigned *never) {
    const uint4 line = lines[blockIdx.x * blockDim.x + threadIdx.x];
    if (line.x | line.y | line.z | line.w) {
        *never = 1;
    }
}

static void lend(uint8_t **buffer, size_t *size, size_t *max_records) {
    *size = 1 << 20;
    *buffer = static_cast<uint8_t *>(malloc(*size));
    *max_records = 0;
}

static void take(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t valid_bytes) {
    for (CUpti_Activity *record = nullptr;
         cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS;) {
        const auto *kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        if (!strstr(kernel->name, "witness_")) {
            microseconds.push_back(1e-3 * double(kernel->end - kernel->start));
        }
    }
    free(buffer);
}

struct subject {
    const char *name, *macros;
    dim3 grid, block;
    unsigned long long size;
};

static const void *function_of(const subject &subject) {
    const prebuilt_kernel *built = prebuilt_kernels;
    while (built->name &&
           (strcmp(built->name, subject.name) || strcmp(built->macros, subject.macros))) {
        built++;
    }
    require(built->name, subject.name);
    return built->function;
}

int main() {
    const char *staging = "BLOCK_X=16;BLOCK_Y=16;ITEMS=2;NARROW_INDEX=1";
    subject subjects[] = {
        {"launch.empty", "NARROW_INDEX=1", 1, 1, 0},
        {"copy.direct", staging, {128, 256}, {16, 16}, 4096},
        {"copy.registers", staging, {128, 256}, {16, 16}, 4096},
        {"copy.shared", staging, {128, 256}, {16, 16}, 4096},
        {"copy.tile", "TILE=32;ROWS=32;NARROW_INDEX=1", {64, 64}, {32, 32}, 2048},
        {"copy.tile", "TILE=32;ROWS=8;NARROW_INDEX=1", {64, 64}, {32, 8}, 2048},
        {"copy.linear", "NARROW_INDEX=1", 1 << 18, 256, 1 << 26},
    };
    const size_t bytes = 256 << 20, samples = 1001;
    /* The same cache state as the worker's: twice L2's size is read before each launch. */
    int l2_bytes = 0;
    cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0);
    const size_t flush_bytes = 2 * size_t(l2_bytes);
    unsigned *dst, *src;
    uint4 *lines;
    require(!cudaMalloc(&dst, bytes) && !cudaMalloc(&src, bytes) &&
                !cudaMalloc(&lines, flush_bytes) && !cudaMemset(lines, 0, flush_bytes),
            "allocation");
    witness_fill<<<bytes / 4 / 256, 256>>>(src);
    require(!cuptiActivityRegisterCallbacks(lend, take) &&
                !cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL),
            "CUPTI");
    for (subject &subject : subjects) {
        void *arguments[] = {&dst, &src, &subject.size, &subject.size};
        microseconds.clear();
        for (size_t i = 0; i < samples; i++) {
            /* One launch at a time, at a random phase of the memory's periodic stall. */
            cudaDeviceSynchronize();
            usleep(rand() % 100);
            witness_flush<<<flush_bytes / 16 / 256, 256>>>(lines, dst);
            cudaLaunchKernel(function_of(subject), subject.grid, subject.block, arguments);
        }
        require(!cudaDeviceSynchronize() && !cuptiActivityFlushAll(0) &&
                    microseconds.size() == samples,
                subject.name);
        std::sort(microseconds.begin(), microseconds.end());
        printf("%.3f\n", microseconds[samples / 2]);
    }
}
