/* Keeps a worker on the CPUs next to its card, and so its host buffers in the memory there. */
#ifndef CAMPAIGN_CLUSTER_AFFINITY_H
#define CAMPAIGN_CLUSTER_AFFINITY_H

#include <sys/types.h>

struct affinity;

enum pinning {
    PINNED,
    PINNING_UNKNOWN, /* no PCI address, or no topology */
    PINNING_TOO_FAR, /* the launcher granted none of the card's CPUs; the worker stays as it is */
};

/* Reads the machine's topology, which takes a while, and the CPUs granted to this process. NULL
 * if that fails, which the other two accept. */
struct affinity *affinity_load(void);
void affinity_free(struct affinity *affinity);

enum pinning affinity_pin(const struct affinity *affinity, pid_t pid, const char *pci_bus_id);

#endif
