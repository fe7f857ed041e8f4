/* What a made-up card says about itself through OpenCL. */
#ifndef TESTS_CLUSTER_STANDIN_DEVICE_INFO_H
#define TESTS_CLUSTER_STANDIN_DEVICE_INFO_H

#define CL_TARGET_OPENCL_VERSION 300
#include "tests/cluster/standin/cards.h"

#include <CL/cl.h>
#include <dlfcn.h>

/* The ICD loader's function, for a preloaded library that hides it. */
#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #name))

/* ROCm gives the first as the device's limit, and holds a kernel to it unless the kernel names its
 * block. */
enum { AMD_PREFERRED_THREADS = 256, AMD_MAX_THREADS = 1024 };

/* These answer as every clGet...Info does. */
cl_int give(const void *value, size_t size, size_t room, void *to, size_t *given);
cl_int give_text(const char *text, size_t room, void *to, size_t *given);

/* CL_INVALID_VALUE for a query that the card has no answer to. */
cl_int standin_device_info(const struct standin_card *card, cl_device_info query, size_t room,
                           void *to, size_t *given);

#endif
