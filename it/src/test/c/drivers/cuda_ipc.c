/* The functions of libcuda.so.1 by which a process reaches the memory of other processes and devices. */
#include "cuda_stand_in.h"
#include "cuda_vmm.h"
#include "ipc_handles.h"

static CUresult result_of(enum ipc_status status) {
    switch (status) {
    case IPC_DONE: return CUDA_SUCCESS;
    case IPC_OWN: return CUDA_ERROR_INVALID_CONTEXT;
    case IPC_MAPPED: return CUDA_ERROR_ALREADY_MAPPED;
    case IPC_OUT_OF_REACH: return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    case IPC_ENABLED_BEFORE: return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

bool cuda_can_access(int device, const struct simulated_allocation *allocation) {
    if (allocation->kind != SIMULATED_DEVICE_ONLY) {
        return true;
    }
    if (vmm_is_reservation(allocation)) {
        return vmm_has_access(device, allocation);
    }
    if (ipc_opener_of(allocation) >= 0) {
        return ipc_opener_of(allocation) == device;
    }
    return allocation->device == device
           || (allocation->flavour == PLAIN && ipc_has_peer_access(CUDA, device, allocation->device));
}

bool cuda_can_copy(int device, CUdeviceptr address) {
    struct simulated_allocation allocation;
    return !stand_in_find(CUDA, (void *)address, &allocation)
           || (!vmm_is_reservation(&allocation) && ipc_opener_of(&allocation) < 0)
           || cuda_can_access(device, &allocation);
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr base) {
    BEGIN_IN_CONTEXT();
    return result_of(ipc_get_handle(CUDA, handle, (void *)base));
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *base, CUipcMemHandle handle, unsigned flags) {
    BEGIN_IN_CONTEXT();
    return flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS
               ? result_of(ipc_open_handle(CUDA, cuda_current_device(), &handle, (void **)base))
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr base) {
    BEGIN_IN_CONTEXT();
    return result_of(ipc_close_handle(cuda_current_device(), (void *)base));
}

CUresult cuCtxEnablePeerAccess(CUcontext owner, unsigned flags) {
    BEGIN_IN_CONTEXT();
    return flags == 0 ? result_of(ipc_enable_peer_access(CUDA, cuda_current_device(), (int)(uintptr_t)owner - 1))
                      : CUDA_ERROR_INVALID_VALUE;
}
