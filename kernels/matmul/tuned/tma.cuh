/* Hopper's instructions for moving tiles: the tensor memory accelerator (TMA), which copies a box
 * of a matrix on one thread's order, and the barriers in shared memory that it reports to. */
#ifndef KERNELS_MATMUL_TUNED_TMA_CUH
#define KERNELS_MATMUL_TUNED_TMA_CUH

#include "kernels/matmul/tuned/tile.cuh"

#include <cuda.h> /* for types only: nothing links against the driver */

namespace tuned {

/* A matrix, and the box in which TMA moves it. Whatever part of a box lies outside the matrix
 * loads as zeros and is not stored, so the kernels need no code for edges. */
struct TensorShape {
    const void *data;
    int element_bytes;
    int64_t rows, columns, pitch_bytes;
    int box_rows, box_columns;
    bool swizzled; /* then a row of the box is a line, or half of one */
};

cudaError_t encode_tensor_map(const TensorShape &shape, CUtensorMap *map);

/* A phase ends when all arrivals are in and all expected bytes have landed; then the next begins.
 */
class Barrier {
  public:
    __device__ void init(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                     "r"(arrivals)
                     : "memory");
    }

    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this))
                     : "memory");
    }

    /* Arrives at this barrier's twin in another block of the cluster. */
    __device__ void arrive_in_block(unsigned rank) {
        asm volatile(
            "{\n.reg .b32 twin;\n"
            "mapa.shared::cluster.u32 twin, %0, %1;\n"
            "mbarrier.arrive.shared::cluster.b64 _, [twin];\n}" ::"r"(shared_address(this)),
            "r"(rank)
            : "memory");
    }

    __device__ void arrive_and_expect(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    /* Waits for the end of the phase with this parity. On a new barrier, parity 1 passes. */
    __device__ void wait(unsigned parity) {
        asm volatile("{\n.reg .pred ended;\n"
                     "again:\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
                     "@!ended bra again;\n}" ::"r"(shared_address(this)),
                     "r"(parity)
                     : "memory");
    }

  private:
    uint64_t state;
};

/* TMA reaches shared memory by its own route, and sees a thread's writes only after this. */
__device__ __forceinline__ void publish_to_tma() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ __forceinline__ void sync_cluster() {
    asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

/* Loads the box at (row, column) into `Blocks` blocks of the cluster with one read of L2. Each
 * gets it at the same offset, and counts the bytes on its own twin of the barrier. */
template <int Blocks>
__device__ __forceinline__ void load_box(char *target, const CUtensorMap &map, int row, int column,
                                         Barrier &barrier) {
    if constexpr (Blocks == 1) {
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(target)),
                     "l"(&map), "r"(column), "r"(row), "r"(shared_address(&barrier))
                     : "memory");
    } else {
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
            ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(target)),
            "l"(&map), "r"(column), "r"(row), "r"(shared_address(&barrier)),
            "h"(uint16_t{(1 << Blocks) - 1})
            : "memory");
    }
}

__device__ __forceinline__ void store_box(const CUtensorMap &map, int row, int column,
                                          const char *source) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
                 "cp.async.bulk.commit_group;" ::"l"(&map),
                 "r"(column), "r"(row), "r"(shared_address(source))
                 : "memory");
}

/* Waits until at most `Pending` of this thread's stores still read shared memory. */
template <int Pending> __device__ __forceinline__ void wait_for_box_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

} // namespace tuned

#endif
