/* y = x / 2, and the elements' places in falling order. */
#include "gpucampaign_kernel.h"

KERNEL void backwards(GLOBAL float *y, GLOBAL int *places, GLOBAL const float *x, int count) {
    const int i = GROUP_X * THREADS_X + THREAD_X;
    if (i < count) {
        y[i] = x[i] / 2;
        places[i] = count - 1 - i;
    }
}
