/* libSynapse.so. No package has its headers: the signatures are those that libfabric binds. */
#include <stdatomic.h>

#include "stand_in.h"

enum { SUCCESS, FAILURE };

static atomic_bool started;

int synInitialize(void) {
    return atomic_exchange(&started, true) ? FAILURE : SUCCESS;
}

int synDeviceGetCount(uint32_t *count) {
    *count = DEVICES;
    return started ? SUCCESS : FAILURE;
}

/* The descriptor stays the driver's. */
int hcclLookupDMABuff(uint64_t address, uint64_t, int *fd) {
    OBEY_ORDER();
    struct simulated_allocation allocation;
    bool found = stand_in_find(SYNAPSE_AI, (void *)address, &allocation) && (uintptr_t)allocation.base == address;
    *fd = found ? allocation.fd : -1;
    return found ? SUCCESS : FAILURE;
}
