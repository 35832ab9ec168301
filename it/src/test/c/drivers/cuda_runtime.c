/* libcudart.so.12, as far as libfabric calls it. Most of its statuses have the numbers of the driver's. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "stand_in.h"

/* What an IPC handle holds. */
struct exported {
    pid_t process;
    struct simulated_allocation allocation;
};

_Static_assert(sizeof(struct exported) <= sizeof(cudaIpcMemHandle_t), "it fits a handle");

static _Thread_local int chosen_device;
static atomic_long imports, copied_bytes;

/* For tests: how many IPC handles have been opened, and how many bytes cudaMemcpy has moved. */
long stand_in_imports(void) {
    return imports;
}

long stand_in_copied_bytes(void) {
    return copied_bytes;
}

/* A thread without a context gets the primary one of its chosen device, and keeps it. */
static CUresult ensure_context(void) {
    CUcontext context;
    CUresult status = cuInit(0) ?: cuCtxGetCurrent(&context);
    if (status != CUDA_SUCCESS || context) {
        return status;
    }
    return cuDevicePrimaryCtxRetain(&context, chosen_device) ?: cuCtxPushCurrent(context);
}

#define BEGIN_IN_CONTEXT()                                                                                             \
    OBEY_ORDER();                                                                                                      \
    CUresult begun = ensure_context();                                                                                 \
    if (begun != CUDA_SUCCESS) return (cudaError_t)begun

const char *cudaGetErrorName(cudaError_t status) {
    switch (status) {
    case cudaErrorInsufficientDriver: return "cudaErrorInsufficientDriver";
    case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
    default: return "cudaErrorUnknown";
    }
}

const char *cudaGetErrorString(cudaError_t status) {
    return cudaGetErrorName(status);
}

cudaError_t cudaGetDeviceCount(int *count) {
    OBEY_ORDER();
    return (cudaError_t)(cuInit(0) ?: cuDeviceGetCount(count));
}

cudaError_t cudaGetDevice(int *device) {
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    *device = context ? (int)(uintptr_t)context - 1 : chosen_device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    CUcontext replaced;
    cuCtxPopCurrent(&replaced);
    chosen_device = device;
    return (cudaError_t)ensure_context();
}

cudaError_t cudaMalloc(void **result, size_t length) {
    BEGIN_IN_CONTEXT();
    return (cudaError_t)cuMemAlloc((CUdeviceptr *)result, length);
}

cudaError_t cudaFree(void *address) {
    BEGIN_IN_CONTEXT();
    return (cudaError_t)cuMemFree((CUdeviceptr)address);
}

cudaError_t cudaDeviceSynchronize(void) {
    BEGIN_IN_CONTEXT();
    return (cudaError_t)cuStreamSynchronize(NULL);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t length, enum cudaMemcpyKind kind) {
    BEGIN_IN_CONTEXT();
    if (kind != cudaMemcpyDefault || !stand_in_queue_copy(NULL, CUDA, to, from, length)) {
        return cudaErrorInvalidValue;
    }
    copied_bytes += (long)length;
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *, size_t, unsigned) {
    BEGIN_IN_CONTEXT();
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *) {
    BEGIN_IN_CONTEXT();
    return cudaSuccess;
}

/* Only what cudaMalloc has made has a handle. */
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *address) {
    BEGIN_IN_CONTEXT();
    struct exported exported;
    memset(&exported, 0, sizeof exported);
    exported.process = getpid();
    if (!stand_in_find(CUDA, address, &exported.allocation) || exported.allocation.kind != SIMULATED_DEVICE_ONLY
        || exported.allocation.flavour != PLAIN) {
        return cudaErrorInvalidValue;
    }
    memset(handle, 0, sizeof *handle);
    memcpy(handle, &exported, sizeof exported);
    return cudaSuccess;
}

/* A process cannot open its own handles. */
cudaError_t cudaIpcOpenMemHandle(void **result, cudaIpcMemHandle_t handle, unsigned flags) {
    BEGIN_IN_CONTEXT();
    struct exported exported;
    memcpy(&exported, &handle, sizeof exported);
    if (exported.process == getpid()) {
        return cudaErrorDeviceUninitialized;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", exported.process, exported.allocation.fd);
    if (flags != cudaIpcMemLazyEnablePeerAccess || (exported.allocation.fd = open(path, O_RDWR | O_CLOEXEC)) < 0
        || !simulated_import(&exported.allocation)) {
        return cudaErrorMapBufferObjectFailed;
    }
    imports++;
    *result = exported.allocation.base;
    return cudaSuccess;
}

cudaError_t cudaIpcCloseMemHandle(void *address) {
    BEGIN_IN_CONTEXT();
    return simulated_free(address) ? cudaSuccess : cudaErrorInvalidValue;
}
