/* Shows that this worker's code loads and runs on a device. */
extern "C" __global__ void gpucampaign_probe(unsigned *word, unsigned answer) {
    *word = answer;
}
