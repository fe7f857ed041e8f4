/* Describes a matrix to TMA. Only the driver can encode the description. */
#include "kernels/matmul/tuned/tma.cuh"

#include <cudaTypedefs.h>

cudaError_t tuned::encode_tensor_map(const TensorShape &shape, CUtensorMap *map) {
    void *entry = nullptr;
    const cudaError_t status = cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry,
                                                                12000, cudaEnableDefault, nullptr);
    if (status != cudaSuccess || entry == nullptr) {
        return status != cudaSuccess ? status : cudaErrorNotSupported;
    }
    /* TMA only moves the bits, so the size of a type is all that matters. */
    const CUtensorMapDataType type = shape.element_bytes == 2   ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                     : shape.element_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                                                : CU_TENSOR_MAP_DATA_TYPE_UINT64;
    const bool whole_lines = shape.box_columns * shape.element_bytes == kLineBytes;
    const CUtensorMapSwizzle swizzle = !shape.swizzled ? CU_TENSOR_MAP_SWIZZLE_NONE
                                       : whole_lines   ? CU_TENSOR_MAP_SWIZZLE_128B
                                                       : CU_TENSOR_MAP_SWIZZLE_64B;
    const cuuint64_t extents[] = {cuuint64_t(shape.columns), cuuint64_t(shape.rows)};
    const cuuint64_t pitch = shape.pitch_bytes;
    const cuuint32_t box[] = {cuuint32_t(shape.box_columns), cuuint32_t(shape.box_rows)};
    const cuuint32_t every_element[] = {1, 1};
    const CUresult result = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(entry)(
        map, type, 2, const_cast<void *>(shape.data), extents, &pitch, box, every_element,
        CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}
