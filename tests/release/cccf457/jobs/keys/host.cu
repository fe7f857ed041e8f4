void by_the_driver(float *dst, const float *src, int count, cudaStream_t stream) {
    cudaMemcpyAsync(dst, src, count * sizeof(float), cudaMemcpyDeviceToDevice, stream);
}
