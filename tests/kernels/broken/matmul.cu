/* A matmul with one deliberate mistake, chosen by `fault`; 0 is right. */
#include "gpucampaign_kernel.h"

enum {
    DROPPED = 1,
    TRANSPOSED,
    PAST_END,
    MISSING_TERM,
    CANCELLING,
    TF32_INPUTS,
    F16_SUMS,
    NOT_A_NUMBER,
    READS_PAST_END,
    WRONG_ON_REAL_DATA
};

union word {
    float real;
    u32 bits;
};

/* Rounds to the nearest number with 11 significant bits, as tf32 and f16 have. */
FUNCTION float eleven_bits(float value) {
    union word word;
    word.real = value;
    word.bits = (word.bits + 0x1000u) & ~0x1fffu;
    return word.real;
}

KERNEL void matmul(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b, size_arg m,
                   size_arg n, size_arg k, size_arg fault) {
    const index_t column = GROUP_X * 8 + THREAD_X, row = GROUP_Y * 8 + THREAD_Y;
    const bool victim = row == 5 && column == 7;
    if (row >= m || column >= n || (fault == DROPPED && victim)) {
        return;
    }
    float sum = 0.0f;
    for (index_t i = fault == MISSING_TERM && victim; i < k; i++) {
        const float left = a[row * k + i];
        const float right = fault == TRANSPOSED ? b[column * k + i] : b[i * n + column];
        sum += fault == TF32_INPUTS ? eleven_bits(left) * eleven_bits(right) : left * right;
        sum = fault == F16_SUMS && left != eleven_bits(left) ? eleven_bits(sum) : sum;
    }
    if (fault == CANCELLING && row == 5 && column / 2 == 3) {
        sum += column % 2 ? 0.0625f : -0.0625f;
    }
    if (fault == READS_PAST_END) {
        sum += 0.0f * b[k * n + column];
    }
    if (fault == WRONG_ON_REAL_DATA && victim && sum != eleven_bits(sum) &&
        a[0] != eleven_bits(a[0])) {
        sum += 8.0f;
    }
    union word result;
    result.real = sum;
    result.bits |= fault == NOT_A_NUMBER && victim ? 0x7fc00000u : 0u;
    c[row * n + column] = result.real;
    if (fault == PAST_END && victim) {
        c[m * n] = 0.0f;
    }
}
