#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>

static void *checked(void *block) {
    if (!block) {
        fputs("gpucampaign: out of host memory\n", stderr);
        abort();
    }
    return block;
}

void *allocate(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

void *reallocate(void *block, size_t count, size_t size) {
    return checked(reallocarray(block, count ? count : 1, size));
}
