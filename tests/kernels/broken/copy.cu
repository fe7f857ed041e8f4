/* A copy with one deliberate mistake, chosen by `fault`; 0 is right. */
#include "gpucampaign_kernel.h"

enum {
    DROPPED = 1,
    TRANSPOSED,
    PAST_END,
    BEFORE_START,
    MISSING_TILE,
    SWAPPED,
    SPOILS_SOURCE,
    TIRES
};

KERNEL void copy(GLOBAL u32 *dst, GLOBAL u32 *src, size_arg width, size_arg height,
                 size_arg fault) {
    const index_t x = GROUP_X * 8 + THREAD_X, y = GROUP_Y * 8 + THREAD_Y, at = y * width + x;
    if (x >= width || y >= height || (fault == DROPPED && at == 1234) ||
        (fault == MISSING_TILE && GROUP_X == 2 && GROUP_Y == 3)) {
        return;
    }
    /* Swapping two words leaves every sum and every xor as it was. */
    const index_t from = fault == TRANSPOSED                     ? x * height + y
                         : fault == SWAPPED && at / 2 == 500 / 2 ? at ^ 1
                                                                 : at;
    /* TIRES is right once, and wrong when it runs again. */
    dst[at] = fault == TIRES && at == 77 && dst[at] == src[at] ? 0 : src[from];
    if (at == 9 && fault == PAST_END) {
        dst[width * height] = 0;
    }
    if (at == 9 && fault == BEFORE_START) {
        dst[-1] = 0;
    }
    if (at == 9 && fault == SPOILS_SOURCE) {
        src[at] ^= 1;
    }
}
