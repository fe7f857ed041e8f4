/* Adapts CUDA source as people post it, which NVRTC would refuse as it stands. */
#ifndef SRC_CUDA_PLAIN_H
#define SRC_CUDA_PLAIN_H

#include <stdbool.h>
#include <stddef.h>

/* NVRTC has no host headers. These stand in for the usual ones. */
extern const char *const plain_header_names[];
extern const size_t plain_header_count;
extern const char plain_header_text[];

struct plain_plan {
    char *macros; /* those that may be defined; a template's parameter must not be */
    char *entry;  /* with each parameter's value for its name; NULL for the only kernel */
};

/* With no `entry`, a lone kernel template gets `float` for its types and the job's parameters for
 * its numbers. The caller frees both strings. */
struct plain_plan plain_prepare(const char *source, const char *entry, const char *macros);

/* Overwrites the host's functions, such as main, with spaces. False if there are none. */
bool plain_blank_host_code(char *source);

#endif
