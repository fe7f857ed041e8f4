#include "src/cuda/gate.h"

/* About a quarter of a second. */
static constexpr long long patience_cycles = 400'000'000;

__global__ void gpucampaign_gate(gate *gate) {
    const long long start = clock64();
    while (!gate->open) {
        if (clock64() - start > patience_cycles) {
            gate->gave_up = 1;
            return;
        }
    }
}

cudaError_t gate_launch(gate *gate, cudaStream_t stream) {
    gpucampaign_gate<<<1, 1, 0, stream>>>(gate);
    return cudaGetLastError();
}
