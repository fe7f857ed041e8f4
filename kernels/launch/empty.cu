/* What a launch costs by itself, as the timer sees it. */
#include "gpucampaign_kernel.h"

KERNEL void launch_empty(void) {}
