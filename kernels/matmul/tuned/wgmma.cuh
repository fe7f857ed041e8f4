/* Hopper's matrix instruction. The four warps of a warpgroup multiply 64 rows by up to 256 columns,
 * over 32 bytes of k, straight from shared memory, and run on while the tensor cores work. Warp w
 * holds rows 16 w to 16 w + 15, as a row of the 16 x 8 fragments of math_mma.cuh. */
#ifndef KERNELS_MATMUL_TUNED_WGMMA_CUH
#define KERNELS_MATMUL_TUNED_WGMMA_CUH

#include "kernels/matmul/tuned/tile.cuh"

namespace tuned {

/* Describes an operand made of swizzled lines. Sizes and addresses count chunks. `panel_bytes`
 * matters only for an operand whose lines run across k, and which is more than a line wide. */
__device__ __forceinline__ uint64_t describe_operand(const char *start, int panel_bytes = 0) {
    constexpr uint64_t eight_lines = 8 * kLineBytes / kChunkBytes;
    constexpr uint64_t swizzle_128_bytes = 1;
    const uint32_t address = shared_address(start) / kChunkBytes & 0x3FFF;
    return (address | panel_bytes / kChunkBytes << 16) | eight_lines << 32 |
           swizzle_128_bytes << 62;
}

/* Orders ordinary uses of the registers before the wgmmas that follow. */
__device__ __forceinline__ void wgmma_begin() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/* Closes a group of wgmmas. */
__device__ __forceinline__ void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Waits until at most `Pending` groups are still running. */
template <int Pending> __device__ __forceinline__ void wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/* Waits for every group. The compiler believes that a wgmma has written its sums on return; the
 * empty statements stop it from reading them ahead of the wait. */
template <int Count> __device__ __forceinline__ void wgmma_collect(float (&sums)[Count]) {
    wgmma_wait<0>();
#pragma unroll
    for (float &sum : sums) {
        asm volatile("" : "+f"(sum)::"memory");
    }
}

/* PTX wants every register spelt out. */
// clang-format off
#define TUNED_NAMES_32 \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define TUNED_NAMES_64 TUNED_NAMES_32 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
    ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define TUNED_NAMES_96 TUNED_NAMES_64 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
    ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define TUNED_NAMES_128 TUNED_NAMES_96 \
    ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
    ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126" \
    ", %127"
#define TUNED_SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define TUNED_SUMS_16(i) \
    TUNED_SUMS_4(i), TUNED_SUMS_4(i + 4), TUNED_SUMS_4(i + 8), TUNED_SUMS_4(i + 12)
#define TUNED_SUMS_32(i) TUNED_SUMS_16(i), TUNED_SUMS_16(i + 16)
#define TUNED_SUMS_64(i) TUNED_SUMS_32(i), TUNED_SUMS_32(i + 32)
#define TUNED_SUMS_96(i) TUNED_SUMS_64(i), TUNED_SUMS_32(i + 64)
#define TUNED_SUMS_128(i) TUNED_SUMS_64(i), TUNED_SUMS_64(i + 64)

/* `flag` names the first of the inputs, which says whether to add to the sums or replace them. */
#define TUNED_WGMMA(count, shape_and_types, flag, operands, modifiers, ...) \
    asm volatile("{\n.reg .pred add;\nsetp.ne.b32 add, " flag ", 0;\n" \
                 "wgmma.mma_async.sync.aligned." shape_and_types " {" TUNED_NAMES_##count "}, " \
                 operands ", add, " modifiers ";\n}" \
                 : TUNED_SUMS_##count(0) : "r"(int{add}), __VA_ARGS__)

/* The modifiers: neither operand is negated, A's lines run along k, and B's run across it. */
#define TUNED_WGMMA_16_BITS(types) \
    if constexpr (Count == 128) { \
        TUNED_WGMMA(128, "m64n256k16" types, "%128", "%129, %130", "1, 1, 0, 1", "l"(a), "l"(b)); \
    } else if constexpr (Count == 96) { \
        TUNED_WGMMA(96, "m64n192k16" types, "%96", "%97, %98", "1, 1, 0, 1", "l"(a), "l"(b)); \
    } else if constexpr (Count == 64) { \
        TUNED_WGMMA(64, "m64n128k16" types, "%64", "%65, %66", "1, 1, 0, 1", "l"(a), "l"(b)); \
    } else { \
        TUNED_WGMMA(32, "m64n64k16" types, "%32", "%33, %34", "1, 1, 0, 1", "l"(a), "l"(b)); \
    }
// clang-format on

/* Both operands come from shared memory. */
template <dtype Type, int Count>
__device__ __forceinline__ void wgmma(float (&sums)[Count], uint64_t a, uint64_t b, bool add) {
    if constexpr (Type == DTYPE_F16) {
        TUNED_WGMMA_16_BITS(".f32.f16.f16")
    } else {
        TUNED_WGMMA_16_BITS(".f32.bf16.bf16")
    }
}

/* The left operand comes from registers, and the right one's lines run along k. */
template <int Count>
__device__ __forceinline__ void wgmma_tf32(float (&sums)[Count], uint4 left, uint64_t right,
                                           bool add) {
    if constexpr (Count == 128) {
        TUNED_WGMMA(128, "m64n256k8.f32.tf32.tf32", "%128", "{%129, %130, %131, %132}, %133",
                    "1, 1", "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "l"(right));
    } else if constexpr (Count == 64) {
        TUNED_WGMMA(64, "m64n128k8.f32.tf32.tf32", "%64", "{%65, %66, %67, %68}, %69", "1, 1",
                    "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "l"(right));
    } else {
        TUNED_WGMMA(32, "m64n64k8.f32.tf32.tf32", "%32", "{%33, %34, %35, %36}, %37", "1, 1",
                    "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "l"(right));
    }
}

} // namespace tuned

#endif
