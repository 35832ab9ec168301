/* libhsa-runtime64.so.1. */
#include <hsa/hsa_ext_amd.h>
#include <stdatomic.h>
#include <unistd.h>

#include "stand_in.h"

static atomic_bool started;

hsa_status_t hsa_init(void) {
    started = true;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
    if (!started) {
        return HSA_STATUS_ERROR_NOT_INITIALIZED;
    }
    switch (attribute) {
    case HSA_SYSTEM_INFO_VERSION_MAJOR: *(uint16_t *)value = 1; return HSA_STATUS_SUCCESS;
    case HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED:
        *(bool *)value = !stand_in_ordered("kernel-without-dmabuf");
        return HSA_STATUS_SUCCESS;
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_amd_portable_export_dmabuf(const void *address, size_t, int *fd, uint64_t *offset) {
    OBEY_ORDER();
    struct simulated_allocation allocation;
    if (!stand_in_find(ROCM, address, &allocation) || allocation.kind != SIMULATED_DEVICE_ONLY) {
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    }
    *fd = stand_in_export(&allocation, 0);
    *offset = (uint64_t)((const char *)address - allocation.base);
    stand_in_tally(HANDLES, 1);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_portable_close_dmabuf(int fd) {
    stand_in_tally(HANDLES, -1);
    return close(fd) == 0 ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_RESOURCE_FREE;
}
