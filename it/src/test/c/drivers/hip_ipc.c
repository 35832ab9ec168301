/* The functions of libamdhip64.so by which a process reaches the memory of other processes and devices. */
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include "ipc_handles.h"

/* ROCm 6's value of hipIpcMemLazyEnablePeerAccess. */
enum { LAZY_ENABLE_PEER_ACCESS_6 = 1 };

static int current_device(void) {
    int device;
    return hipGetDevice(&device) == hipSuccess ? device : -1;
}

static hipError_t result_of(enum ipc_status status) {
    switch (status) {
    case IPC_DONE: return hipSuccess;
    case IPC_OWN: return hipErrorInvalidContext;
    case IPC_MAPPED: return hipErrorInvalidDevicePointer;
    case IPC_OUT_OF_REACH: return hipErrorInvalidDevice;
    case IPC_ENABLED_BEFORE: return hipErrorPeerAccessAlreadyEnabled;
    default: return hipErrorInvalidValue;
    }
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *base) {
    OBEY_ORDER();
    return result_of(ipc_get_handle(ROCM, handle, base));
}

hipError_t hipIpcOpenMemHandle(void **base, hipIpcMemHandle_t handle, unsigned flags) {
    OBEY_ORDER();
    return flags == (stand_in_ordered("rocm-5") ? hipIpcMemLazyEnablePeerAccess : LAZY_ENABLE_PEER_ACCESS_6)
               ? result_of(ipc_open_handle(ROCM, current_device(), &handle, base))
               : hipErrorInvalidValue;
}

hipError_t hipIpcCloseMemHandle(void *base) {
    OBEY_ORDER();
    return result_of(ipc_close_handle(current_device(), base));
}

hipError_t hipDeviceEnablePeerAccess(int owner, unsigned flags) {
    OBEY_ORDER();
    return flags == 0 ? result_of(ipc_enable_peer_access(ROCM, current_device(), owner)) : hipErrorInvalidValue;
}
