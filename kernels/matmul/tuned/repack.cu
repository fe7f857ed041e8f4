/* Copies that precede a matmul, inside its time. Rows are padded to whole chunks, so that no kernel
 * needs a second, unaligned way to load; and A is transposed for the kernels that gain by it. */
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

constexpr int kSquare = 64;

/* A block turns one square through shared memory, so that it both reads and writes along rows. The
 * spare column puts the words of a column into different banks. */
__global__ void transpose_words(uint32_t *__restrict__ target, int64_t target_pitch,
                                const uint32_t *__restrict__ source, int64_t rows,
                                int64_t columns) {
    __shared__ uint32_t square[kSquare][kSquare + 1];
    const unsigned squares_across = divide_up(columns, kSquare);
    const int64_t top = int64_t{blockIdx.x / squares_across} * kSquare;
    const int64_t left = int64_t{blockIdx.x % squares_across} * kSquare;
    const unsigned x = threadIdx.x % kSquare;
#pragma unroll
    for (int i = 0; i < kSquare; i += kThreads / kSquare) {
        const unsigned y = threadIdx.x / kSquare + i;
        const bool inside = top + y < rows && left + x < columns;
        square[y][x] = inside ? source[(top + y) * columns + left + x] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kSquare; i += kThreads / kSquare) {
        const unsigned y = threadIdx.x / kSquare + i;
        if (left + y < columns && top + x < target_pitch) {
            target[(left + y) * target_pitch + top + x] = square[x][y];
        }
    }
}

/* An operand in the shape that the kernel will see. */
struct Operand {
    const void *data;
    int64_t rows, row_bytes;
    bool transposed;

    int64_t pitch_bytes() const {
        return divide_up(row_bytes, kChunkBytes) * kChunkBytes;
    }

    size_t workspace_bytes() const {
        if (!transposed && pitch_bytes() == row_bytes) {
            return 0;
        }
        return divide_up(rows * pitch_bytes(), kBufferAlignment) * kBufferAlignment;
    }

    /* Returns where the aligned rows will be. */
    const char *align(char *workspace, cudaStream_t stream) const {
        if (workspace_bytes() == 0) {
            return static_cast<const char *>(data);
        }
        if (transposed) {
            const unsigned blocks = divide_up(rows, kSquare) * divide_up(row_bytes / 4, kSquare);
            transpose_words<<<blocks, kThreads, 0, stream>>>(
                reinterpret_cast<uint32_t *>(workspace), pitch_bytes() / 4,
                static_cast<const uint32_t *>(data), row_bytes / 4, rows);
            return workspace;
        }
        const unsigned blocks = divide_up(rows * pitch_bytes() / kChunkBytes, kThreads);
        pad_rows<<<blocks, kThreads, 0, stream>>>(
            reinterpret_cast<Vector<uint16_t, 8> *>(workspace), static_cast<const uint16_t *>(data),
            rows, row_bytes / 2);
        return workspace;
    }
};

Operand operand_a(const tuned_problem *problem, bool transposed) {
    const int64_t rows = transposed ? problem->k : problem->m;
    const int64_t columns = transposed ? problem->m : problem->k;
    return {problem->a, rows, columns * DTYPE_INPUT_BYTES(problem->dtype), transposed};
}

Operand operand_b(const tuned_problem *problem) {
    return {problem->b, problem->k, problem->n * DTYPE_INPUT_BYTES(problem->dtype), false};
}

} // namespace

size_t repack_bytes(const tuned_problem *problem, bool transpose_a) {
    return operand_a(problem, transpose_a).workspace_bytes() + operand_b(problem).workspace_bytes();
}

cudaError_t repack(const tuned_problem *problem, bool transpose_a, Matrices *matrices) {
    const auto stream = static_cast<cudaStream_t>(problem->stream);
    const Operand a = operand_a(problem, transpose_a);
    const Operand b = operand_b(problem);
    char *workspace = static_cast<char *>(problem->workspace);
    matrices->a = a.align(workspace, stream);
    matrices->b = b.align(workspace + a.workspace_bytes(), stream);
    matrices->c = problem->output;
    matrices->m = problem->m;
    matrices->n = problem->n;
    matrices->k = problem->k;
    matrices->a_pitch_bytes = a.pitch_bytes();
    matrices->b_pitch_bytes = b.pitch_bytes();
    return cudaGetLastError();
}

} // namespace tuned
