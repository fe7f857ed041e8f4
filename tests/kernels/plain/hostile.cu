/* FAULT 1 writes through a wild pointer, 2 never ends, and 3 does not compile. */
__global__ void copy(float *dst, const float *src, int width, int height) {
#if FAULT == 1
    *(float *)8 = 0;
#elif FAULT == 2
    while (((volatile const float *)src)[0] != 12345.0f) {
    }
#elif FAULT == 3
    undeclared();
#endif
    for (int i = threadIdx.x; i < width * height; i += blockDim.x) {
        dst[i] = src[i];
    }
}
