/* A thread moves one record of FIELDS floats, in blocks of 128 threads. The `count` floats are read
 * as `records` records, of which the last may lack some fields. */
#include "gpucampaign_kernel.h"

enum { BLOCK = 128 };

/* Where a field of a record lies in global memory. */
FUNCTION index_t field_at(index_t record, u32 field, index_t records) {
    return LAYOUT_SOA ? field * records + record : record * FIELDS + field;
}

#if VIA_SHARED

/* The block moves its records with coalesced accesses, whatever the layout. In between, each thread
 * takes its own record out of the tile, as a kernel that worked on it would. */
KERNEL void copy_records(GLOBAL float *dst, GLOBAL const float *src, size_arg count,
                         size_arg records) {
    SHARED float tile[BLOCK * FIELDS];
    const index_t record = GROUP_X * BLOCK + THREAD_X;
    const index_t first = LAYOUT_SOA ? record : GROUP_X * (BLOCK * FIELDS) + THREAD_X;
    const index_t step = LAYOUT_SOA ? (index_t)records : BLOCK;
    const index_t end = LAYOUT_SOA && record >= (index_t)records ? 0 : (index_t)count;
    float held[FIELDS];
    UNROLL
    for (u32 i = 0; i < FIELDS; i++) {
        tile[i * BLOCK + THREAD_X] = first + i * step < end ? src[first + i * step] : 0.0f;
    }
    BARRIER();
    UNROLL
    for (u32 field = 0; field < FIELDS; field++) {
        held[field] = tile[field_at(THREAD_X, field, BLOCK)];
    }
    /* Besides modelling the work, this barrier keeps the compiler from dropping the round trip. */
    BARRIER();
    UNROLL
    for (u32 field = 0; field < FIELDS; field++) {
        tile[field_at(THREAD_X, field, BLOCK)] = held[field];
    }
    BARRIER();
    UNROLL
    for (u32 i = 0; i < FIELDS; i++) {
        if (first + i * step < end) {
            dst[first + i * step] = tile[i * BLOCK + THREAD_X];
        }
    }
}

#else

/* Each thread loads its own record. Whole records that keep 16-byte alignment go as float4. */
KERNEL void copy_records(GLOBAL float *dst, GLOBAL const float *src, size_arg count,
                         size_arg records) {
    const index_t record = GROUP_X * BLOCK + THREAD_X;
    if (record >= (index_t)records) {
        return;
    }
    if (field_at(record, FIELDS - 1, (index_t)records) >= (index_t)count) {
        for (u32 field = 0; field_at(record, field, (index_t)records) < (index_t)count; field++) {
            const index_t at = field_at(record, field, (index_t)records);
            dst[at] = src[at];
        }
        return;
    }
#if !LAYOUT_SOA && FIELDS % 4 == 0
    float4 held[FIELDS / 4];
    UNROLL
    for (u32 i = 0; i < FIELDS / 4; i++) {
        held[i] = ((GLOBAL const float4 *)src)[record * (FIELDS / 4) + i];
    }
    UNROLL
    for (u32 i = 0; i < FIELDS / 4; i++) {
        ((GLOBAL float4 *)dst)[record * (FIELDS / 4) + i] = held[i];
    }
#else
    float held[FIELDS];
    UNROLL
    for (u32 field = 0; field < FIELDS; field++) {
        held[field] = src[field_at(record, field, (index_t)records)];
    }
    UNROLL
    for (u32 field = 0; field < FIELDS; field++) {
        dst[field_at(record, field, (index_t)records)] = held[field];
    }
#endif
}

#endif
