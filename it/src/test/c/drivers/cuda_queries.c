/* The functions of libcuda.so.1 that only libfabric and the IPC call. */
#include <cuda.h>

#include "cuda_vmm.h"

CUresult cuGetErrorString(CUresult status, const char **text) {
    if (cuGetErrorName(status, text) != CUDA_SUCCESS) {
        *text = "an error of the stand-in driver";
    }
    return CUDA_SUCCESS;
}

/* Unlike cuPointerGetAttributes, this fails for memory that the driver does not know. */
CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
    struct simulated_allocation allocation;
    return stand_in_find(CUDA, (void *)address, &allocation) ? cuPointerGetAttributes(1, &attribute, &data, address)
                                                             : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    OBEY_ORDER();
    *can = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *length, CUdeviceptr address) {
    CUcontext context;
    if (cuCtxGetCurrent(&context) != CUDA_SUCCESS || !context) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    struct simulated_allocation allocation;
    if (!stand_in_find(CUDA, (void *)address, &allocation)) {
        return CUDA_ERROR_NOT_FOUND;
    }
    struct simulated_allocation mapping = vmm_mapping_at(&allocation, address);
    *base = (CUdeviceptr)mapping.base;
    *length = mapping.length;
    return mapping.id ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
