/* One 16-byte load and store a thread, for any card. A full multiprocessor of such threads already
 * covers the memory's latency: on Hopper, unrolling and streaming hints only slow it down. */
#include "kernels/copy/tuned/copy.cuh"

namespace tuned {

__global__ void copy_chunks(uint32_t *target, const uint32_t *source, int64_t words) {
    const int64_t chunk = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (chunk < words / kChunkWords) {
        reinterpret_cast<uint4 *>(target)[chunk] = reinterpret_cast<const uint4 *>(source)[chunk];
    } else if (chunk == words / kChunkWords) {
        copy_last_words(target, source, words);
    }
}

template <int Threads> constexpr tuned_candidate vector_copy(const char *name) {
    using Row = Copy<copy_chunks, Threads, Threads * kChunkWords, 0>;
    return Row::template candidate<TUNED_PATH_SIMT>(name);
}

const tuned_candidate *vector_copy_candidates() {
    static constexpr tuned_candidate table[] = {
        vector_copy<128>("vector/128"),
        vector_copy<256>("vector/256"),
        vector_copy<1024>("vector/1024"),
        {},
    };
    return table;
}

} // namespace tuned
