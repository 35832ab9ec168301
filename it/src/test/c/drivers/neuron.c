/* libnrt.so.1. No package has its headers: the signatures are those that libfabric binds. */
#include "stand_in.h"

enum { NRT_SUCCESS, NRT_FAILURE };

int nrt_get_total_nc_count(uint32_t *count) {
    *count = DEVICES;
    return NRT_SUCCESS;
}

int nrt_memcpy_to_device(void *to, const void *from, size_t length) {
    OBEY_ORDER();
    return stand_in_queue_copy(NULL, NEURON, to, from, length) ? NRT_SUCCESS : NRT_FAILURE;
}

int nrt_get_dmabuf_fd_v2(uint64_t address, uint64_t, int *fd, uint64_t *offset) {
    OBEY_ORDER();
    struct simulated_allocation allocation;
    if (!stand_in_find(NEURON, (void *)address, &allocation)) {
        return NRT_FAILURE;
    }
    *fd = stand_in_export(&allocation, 0);
    *offset = address - (uintptr_t)allocation.base;
    return NRT_SUCCESS;
}
