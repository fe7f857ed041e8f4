/* Seeded random numbers that are the same on every machine (SplitMix64). */
#ifndef COMMON_RANDOM_H
#define COMMON_RANDOM_H

#include <stdint.h>

static inline uint64_t random_next(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* A state for one purpose among many that share a seed. */
static inline uint64_t random_stream(uint64_t seed, uint64_t purpose) {
    uint64_t state = random_next(&seed) ^ purpose;
    return random_next(&state);
}

#endif
