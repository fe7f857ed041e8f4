/* Pads rows to whole chunks, so that no matmul kernel needs a second, unaligned way to load. */
#include "kernels/matmul/tuned/matrices.cuh"

namespace tuned {
namespace {

constexpr int kThreads = 256;
constexpr int kBufferAlignment = 256;

/* A thread builds one chunk, from the 2-byte pieces that every type can be cut into. */
__global__ void pad_rows(Vector<uint16_t, 8> *padded, const uint16_t *source, int64_t rows,
                         int64_t row_pieces) {
    const int64_t row_chunks = divide_up(row_pieces, 8);
    const int64_t chunk = int64_t{blockIdx.x} * kThreads + threadIdx.x;
    const int64_t row = chunk / row_chunks;
    const int64_t first = chunk % row_chunks * 8;
    if (row >= rows) {
        return;
    }
    Vector<uint16_t, 8> pieces;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        pieces.at[i] = first + i < row_pieces ? source[row * row_pieces + first + i] : 0;
    }
    padded[chunk] = pieces;
}

struct Operand {
    const void *data;
    int64_t rows, row_bytes;

    int64_t pitch_bytes() const {
        return divide_up(row_bytes, kChunkBytes) * kChunkBytes;
    }

    size_t workspace_bytes() const {
        if (pitch_bytes() == row_bytes) {
            return 0;
        }
        return divide_up(rows * pitch_bytes(), kBufferAlignment) * kBufferAlignment;
    }

    /* Returns where the aligned rows will be. */
    const char *align(char *workspace, void *stream) const {
        if (workspace_bytes() == 0) {
            return static_cast<const char *>(data);
        }
        const unsigned blocks = divide_up(rows * pitch_bytes() / kChunkBytes, kThreads);
        pad_rows<<<blocks, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(
            reinterpret_cast<Vector<uint16_t, 8> *>(workspace), static_cast<const uint16_t *>(data),
            rows, row_bytes / 2);
        return workspace;
    }
};

Operand operand_a(const tuned_problem *problem) {
    return {problem->a, problem->m, problem->k * DTYPE_INPUT_BYTES(problem->dtype)};
}

Operand operand_b(const tuned_problem *problem) {
    return {problem->b, problem->k, problem->n * DTYPE_INPUT_BYTES(problem->dtype)};
}

} // namespace

size_t repack_bytes(const tuned_problem *problem) {
    return operand_a(problem).workspace_bytes() + operand_b(problem).workspace_bytes();
}

cudaError_t repack(const tuned_problem *problem, Matrices *matrices) {
    const Operand a = operand_a(problem);
    const Operand b = operand_b(problem);
    char *workspace = static_cast<char *>(problem->workspace);
    matrices->a = a.align(workspace, problem->stream);
    matrices->b = b.align(workspace + a.workspace_bytes(), problem->stream);
    matrices->c = problem->output;
    matrices->m = problem->m;
    matrices->n = problem->n;
    matrices->k = problem->k;
    matrices->a_pitch_bytes = a.pitch_bytes();
    matrices->b_pitch_bytes = b.pitch_bytes();
    return cudaGetLastError();
}

} // namespace tuned
