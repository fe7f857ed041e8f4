/* A copy of one 16-byte chunk a thread. */
#include "kernels/tuned.h"

#include <cuda_runtime.h>

namespace {

template <int Threads>
__global__ void __launch_bounds__(Threads)
    copy_chunks(uint32_t *__restrict__ target, const uint32_t *__restrict__ source, int64_t words) {
    const int64_t first = (int64_t{blockIdx.x} * Threads + threadIdx.x) * 4;
    if (first + 4 <= words) {
        *reinterpret_cast<uint4 *>(target + first) =
            *reinterpret_cast<const uint4 *>(source + first);
        return;
    }
    for (int64_t word = first; word < words; word++) {
        target[word] = source[word];
    }
}

template <int Threads> constexpr tuned_candidate candidate(const char *name) {
    return {name,
            TUNED_PATH_SIMT,
            [](const tuned_problem *) { return true; },
            [](const tuned_problem *) { return size_t{0}; },
            [](const tuned_problem *problem) -> int {
                const unsigned blocks = (problem->elements + Threads * 4 - 1) / (Threads * 4);
                copy_chunks<Threads>
                    <<<blocks, Threads, 0, static_cast<cudaStream_t>(problem->stream)>>>(
                        static_cast<uint32_t *>(problem->output),
                        static_cast<const uint32_t *>(problem->a), problem->elements);
                return cudaGetLastError();
            },
            [](const tuned_problem *) {
                return tuned_main_kernel{reinterpret_cast<const void *>(copy_chunks<Threads>),
                                         Threads, 0};
            }};
}

} // namespace

const tuned_candidate *tuned_copy_candidate(size_t index) {
    static constexpr tuned_candidate table[] = {
        candidate<128>("vector/128"), candidate<256>("vector/256"), candidate<512>("vector/512")};
    return index < sizeof table / sizeof *table ? &table[index] : nullptr;
}
