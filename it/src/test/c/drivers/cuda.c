/* libcuda.so.1. A context is its device's number plus one, and a pool's handle is the allocation's address. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cuda_stand_in.h"
#include "cuda_vmm.h"

enum { DEPTH = 8 };

static atomic_bool started;
static atomic_long retained;
static _Thread_local uintptr_t contexts[DEPTH];
static _Thread_local int depth;

bool cuda_started(void) {
    return started;
}

int cuda_current_device(void) {
    return depth == 0 ? -1 : (int)contexts[depth - 1] - 1;
}

CUresult cuInit(unsigned flags) {
    OBEY_ORDER();
    started = flags == 0;
    return started ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

#define NAME(status)                                                                                                   \
    case status: *name = #status; return CUDA_SUCCESS

CUresult cuGetErrorName(CUresult status, const char **name) {
    switch (status) {
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_NO_DEVICE);
        NAME(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAME(CUDA_ERROR_NOT_SUPPORTED);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDeviceGetCount(int *count) {
    BEGIN();
    *count = stand_in_gpus();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    BEGIN();
    *device = ordinal;
    return ordinal < stand_in_gpus() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetPCIBusId(char *text, int length, CUdevice device) {
    BEGIN();
    stand_in_pci_address(text, length, device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
    BEGIN();
    *value = 1;
    return attribute == CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* For tests: a mask of the devices on which this process has made a context. */
long stand_in_contexts(void) {
    return retained;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    BEGIN();
    retained |= 1L << device;
    *context = (CUcontext)((uintptr_t)device + 1);
    return CUDA_SUCCESS;
}

/* A push that is never popped soon fills the stack. */
CUresult cuCtxPushCurrent(CUcontext context) {
    BEGIN();
    if (depth == DEPTH || (uintptr_t)context - 1 >= (uintptr_t)stand_in_gpus()) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    contexts[depth++] = (uintptr_t)context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    BEGIN_IN_CONTEXT();
    *context = (CUcontext)contexts[--depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    BEGIN();
    *context = depth == 0 ? NULL : (CUcontext)contexts[depth - 1];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    BEGIN_IN_CONTEXT();
    *device = cuda_current_device();
    return CUDA_SUCCESS;
}

static CUresult allocate(void *result, size_t length, enum simulated_kind kind) {
    *(void **)result = stand_in_allocate(CUDA, cuda_current_device(), kind, PLAIN, length);
    return *(void **)result ? CUDA_SUCCESS : length == 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAlloc(CUdeviceptr *result, size_t length) {
    BEGIN_IN_CONTEXT();
    return allocate(result, length, SIMULATED_DEVICE_ONLY);
}

CUresult cuMemAllocManaged(CUdeviceptr *result, size_t length, unsigned flags) {
    BEGIN_IN_CONTEXT();
    return flags == CU_MEM_ATTACH_GLOBAL ? allocate(result, length, SIMULATED_UNIFIED) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **result, size_t length, unsigned flags) {
    BEGIN_IN_CONTEXT();
    return flags == CU_MEMHOSTALLOC_PORTABLE ? allocate(result, length, SIMULATED_PINNED) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFree(CUdeviceptr address) {
    BEGIN_IN_CONTEXT();
    FIND(address);
    return allocation.kind != SIMULATED_PINNED && stand_in_free((void *)address) ? 0 : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFreeHost(void *address) {
    BEGIN_IN_CONTEXT();
    FIND(address);
    return allocation.kind == SIMULATED_PINNED && stand_in_free(address) ? 0 : CUDA_ERROR_INVALID_VALUE;
}

/* As the real one does, this succeeds for memory that it does not know, and leaves the answers as they are. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data, CUdeviceptr address) {
    BEGIN();
    struct simulated_allocation a;
    if (!stand_in_find(CUDA, (void *)address, &a)) {
        return CUDA_SUCCESS;
    }
    bool plain = a.flavour == PLAIN;
    for (unsigned i = 0; i < count; i++) {
        switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_CONTEXT: *(uintptr_t *)data[i] = plain ? (uintptr_t)a.device + 1 : 0; break;
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            *(unsigned *)data[i] = plain && a.kind != SIMULATED_PINNED ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
            break;
        case CU_POINTER_ATTRIBUTE_BUFFER_ID: *(unsigned long long *)data[i] = vmm_mapping_at(&a, address).id; break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)data[i] = a.kind == SIMULATED_UNIFIED; break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)data[i] = plain ? a.device : 0; break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(void **)data[i] = a.base; break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)data[i] = a.length; break;
        case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(void **)data[i] = a.flavour == POOLED ? a.base : NULL; break;
        default: return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    BEGIN_IN_CONTEXT();
    FIND(address);
    if (attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS || *(const int *)value != 1) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (allocation.flavour != PLAIN) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    stand_in_sync_allocation(&allocation);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags) {
    BEGIN_IN_CONTEXT();
    *flags = CU_CTX_SCHED_YIELD;
    return CUDA_SUCCESS;
}

/* This overwrites all flags, so a caller must keep those that the program has set. */
CUresult cuCtxSetFlags(unsigned flags) {
    BEGIN_IN_CONTEXT();
    if (flags != (CU_CTX_SCHED_YIELD | CU_CTX_SYNC_MEMOPS)) {
        abort();
    }
    stand_in_sync_context(cuda_current_device());
    return CUDA_SUCCESS;
}

static CUmemAccess_flags access_of(const struct simulated_allocation *allocation, const CUmemLocation *location) {
    bool granted = allocation->kind == SIMULATED_DEVICE_ONLY && location->type == CU_MEM_LOCATION_TYPE_DEVICE
                   && location->id == allocation->device;
    return granted ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address) {
    BEGIN();
    FIND(address);
    *flags = access_of(&allocation, location);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool pool, CUmemLocation *location) {
    BEGIN();
    FIND(pool);
    *flags = access_of(&allocation, location);
    return CUDA_SUCCESS;
}

/* Device 0 takes the flag for PCIe, and device 1 refuses it, as most hosts do. */
CUresult cuMemGetHandleForAddressRange(void *fd, CUdeviceptr start, size_t size, CUmemRangeHandleType type,
                                       unsigned long long flags) {
    BEGIN_IN_CONTEXT();
    FIND(start);
    if (type != CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD || (start | size) % (size_t)getpagesize() != 0
        || allocation.kind != SIMULATED_DEVICE_ONLY || flags > CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (flags && allocation.device == 1) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    *(int *)fd = stand_in_export(&allocation, start - (uintptr_t)allocation.base);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    BEGIN_IN_CONTEXT();
    *stream = (CUstream)stand_in_stream(cuda_current_device());
    return flags == CU_STREAM_NON_BLOCKING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamDestroy(CUstream stream) {
    BEGIN_IN_CONTEXT();
    stand_in_destroy_stream((struct stream *)stream);
    return CUDA_SUCCESS;
}

static struct stream *stream_of(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY ? stand_in_default_stream(CUDA, cuda_current_device())
                                                 : (struct stream *)stream;
}

CUresult cuStreamQuery(CUstream stream) {
    BEGIN_IN_CONTEXT();
    return stand_in_is_idle(stream_of(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static bool is_on_current_device(CUdeviceptr address) {
    struct simulated_allocation allocation;
    return stand_in_find(CUDA, (void *)address, &allocation) && allocation.kind != SIMULATED_PINNED
           && allocation.device == cuda_current_device();
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t length, CUstream stream) {
    BEGIN_IN_CONTEXT();
    if (stand_in_device_of((struct stream *)stream) != cuda_current_device()
        || !(is_on_current_device(to) || is_on_current_device(from))) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (!cuda_can_copy(cuda_current_device(), to) || !cuda_can_copy(cuda_current_device(), from)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    return stand_in_queue_copy((struct stream *)stream, CUDA, (void *)to, (void *)from, length)
               ? CUDA_SUCCESS
               : CUDA_ERROR_ILLEGAL_ADDRESS;
}

/* jmpi may block only on the default stream. It polls its own. */
CUresult cuStreamSynchronize(CUstream stream) {
    BEGIN_IN_CONTEXT();
    stand_in_drain_default_stream(CUDA, cuda_current_device());
    return stream ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    BEGIN_IN_CONTEXT();
    *event = (CUevent)stand_in_event();
    return flags == CU_EVENT_DISABLE_TIMING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    BEGIN_IN_CONTEXT();
    if (stand_in_device_of(stream_of(stream)) != cuda_current_device()) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    stand_in_record((struct event *)event, stream_of(stream));
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    BEGIN_IN_CONTEXT();
    stand_in_wait_event(stream_of(stream), (struct event *)event);
    return flags == CU_EVENT_WAIT_DEFAULT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* The order "failed-events" gives the status of each event that has occurred. */
CUresult cuEventQuery(CUevent event) {
    BEGIN();
    if (!stand_in_query((struct event *)event)) {
        return CUDA_ERROR_NOT_READY;
    }
    return stand_in_has_failed((struct event *)event) ? CUDA_ERROR_ILLEGAL_ADDRESS : stand_in_ordered("failed-events");
}
