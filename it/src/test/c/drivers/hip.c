/* libamdhip64.so. It answers as ROCm 6, or with the order "rocm-5" as the release whose headers it is built on. */
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <sys/param.h>

#include "stand_in.h"

/* ROCm 6's hipMemoryType. No package has its header. */
enum { UNREGISTERED_6, HOST_6, DEVICE_6, MANAGED_6 };

static _Thread_local int current_device;
static _Thread_local hipError_t last_error;

static hipError_t fail(hipError_t status) {
    return last_error = status;
}

/* Any call starts the runtime. */
#define BEGIN()                                                                                                        \
    hsa_init();                                                                                                        \
    stand_in_tally(CALLS, 1);                                                                                          \
    if (stand_in_ordered(__func__)) return fail(stand_in_ordered(__func__))

/* The build makes a second copy of this library, as a framework would bring it. Each knows only its own memory. */
#ifdef FRAMEWORK
static const enum flavour own_flavour = OF_FRAMEWORK;
#else
static const enum flavour own_flavour = PLAIN;
#endif

/* Of VMM memory, this finds only the one mapping that holds the address. */
static bool find(const void *address, struct simulated_allocation *found) {
    if (!stand_in_find(ROCM, address, found) || (found->flavour == OF_FRAMEWORK) != (own_flavour == OF_FRAMEWORK)) {
        return false;
    }
    if (found->flavour == VMM_ON_DEVICE) {
        size_t mapping = (size_t)((const char *)address - found->base) / VMM_MAPPING_BYTES;
        found->base += mapping * VMM_MAPPING_BYTES;
        found->length = MIN(found->length - mapping * VMM_MAPPING_BYTES, (size_t)VMM_MAPPING_BYTES);
        found->id += mapping << 24;
    }
    return true;
}

#define FIND(address)                                                                                                  \
    struct simulated_allocation allocation;                                                                            \
    if (!find(address, &allocation)) return fail(hipErrorInvalidValue)

hipError_t hipGetLastError(void) {
    hipError_t status = last_error;
    last_error = hipSuccess;
    return status;
}

const char *hipGetErrorName(hipError_t status) {
    return status == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorUnknown";
}

hipError_t hipRuntimeGetVersion(int *version) {
    BEGIN();
    *version = stand_in_ordered("rocm-5") ? HIP_VERSION : 60342134;
    return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
    BEGIN();
    *count = stand_in_gpus();
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *text, int length, int device) {
    BEGIN();
    stand_in_pci_address(text, length, device);
    return hipSuccess;
}

hipError_t hipGetDevice(int *device) {
    BEGIN();
    *device = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device) {
    BEGIN();
    current_device = device;
    return hipSuccess;
}

static hipError_t allocate(void **result, size_t length, enum simulated_kind kind) {
    *result = stand_in_allocate(ROCM, current_device, kind, own_flavour, length);
    return *result ? hipSuccess : fail(hipErrorOutOfMemory);
}

hipError_t hipMalloc(void **result, size_t length) {
    BEGIN();
    return allocate(result, length, SIMULATED_DEVICE_ONLY);
}

hipError_t hipMallocManaged(void **result, size_t length, unsigned flags) {
    BEGIN();
    return flags == hipMemAttachGlobal ? allocate(result, length, SIMULATED_UNIFIED) : fail(hipErrorInvalidValue);
}

hipError_t hipHostMalloc(void **result, size_t length, unsigned flags) {
    BEGIN();
    return flags == hipHostMallocPortable ? allocate(result, length, SIMULATED_PINNED) : fail(hipErrorInvalidValue);
}

hipError_t hipFree(void *address) {
    BEGIN();
    FIND(address);
    return allocation.kind != SIMULATED_PINNED && stand_in_free(address) ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipHostFree(void *address) {
    BEGIN();
    FIND(address);
    return allocation.kind == SIMULATED_PINNED && stand_in_free(address) ? hipSuccess : fail(hipErrorInvalidValue);
}

/* Managed memory has each of the two forms that releases have given it. */
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *address) {
    BEGIN();
    bool old = stand_in_ordered("rocm-5");
    struct simulated_allocation allocation;
    if (!find(address, &allocation)) {
        *attributes = (hipPointerAttribute_t){.type = (hipMemoryType)UNREGISTERED_6, .device = -2};
        return old ? fail(hipErrorInvalidValue) : hipSuccess;
    }
    bool on_device = allocation.kind == SIMULATED_DEVICE_ONLY, managed = allocation.kind == SIMULATED_UNIFIED;
    int old_type = on_device ? hipMemoryTypeDevice : hipMemoryTypeHost;
    int new_type = on_device ? DEVICE_6 : managed ? MANAGED_6 : HOST_6;
    *attributes = (hipPointerAttribute_t){
        .type = old ? old_type : new_type,
        .device = allocation.device,
        .devicePointer = (void *)address,
        .isManaged = managed && old,
    };
    return hipSuccess;
}

hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t address) {
    BEGIN();
    FIND(address);
    *(uint32_t *)value = (uint32_t)allocation.id;
    return attribute == HIP_POINTER_ATTRIBUTE_BUFFER_ID ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t address) {
    BEGIN();
    FIND(address);
    *base = allocation.base;
    *size = allocation.length;
    return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    BEGIN();
    *stream = (hipStream_t)(flags == hipStreamNonBlocking ? stand_in_stream : stand_in_blocking_stream)(current_device);
    return flags <= hipStreamNonBlocking ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    BEGIN();
    stand_in_destroy_stream((struct stream *)stream);
    return hipSuccess;
}

static struct stream *stream_of(hipStream_t stream) {
    return stream ? (struct stream *)stream : stand_in_default_stream(ROCM, current_device);
}

hipError_t hipStreamQuery(hipStream_t stream) {
    BEGIN();
    return stand_in_is_idle(stream_of(stream)) ? hipSuccess : hipErrorNotReady;
}

/* A copy must stay within one mapping, and cannot reach the device memory of another copy of HIP. */
static bool can_copy(const char *address, size_t length) {
    struct simulated_allocation allocation;
    if (find(address, &allocation)) {
        return address + length <= allocation.base + allocation.length;
    }
    return !stand_in_find(ROCM, address, &allocation) || allocation.kind != SIMULATED_DEVICE_ONLY;
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t length, hipMemcpyKind kind, hipStream_t stream) {
    BEGIN();
    if (kind != hipMemcpyDefault || stand_in_device_of((struct stream *)stream) != current_device
        || !can_copy(to, length) || !can_copy(from, length)) {
        return fail(hipErrorInvalidValue);
    }
    return stand_in_queue_copy((struct stream *)stream, ROCM, to, from, length) ? 0 : fail(hipErrorIllegalAddress);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    BEGIN();
    stand_in_wait_event(stream_of(stream), (struct event *)event);
    return flags == 0 ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    BEGIN();
    *event = (hipEvent_t)stand_in_event();
    return flags == hipEventDisableTiming ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    BEGIN();
    if (stand_in_device_of(stream_of(stream)) != current_device) {
        return fail(hipErrorInvalidHandle);
    }
    stand_in_record((struct event *)event, stream_of(stream));
    return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
    BEGIN();
    if (!stand_in_query((struct event *)event)) {
        return hipErrorNotReady;
    }
    return stand_in_has_failed((struct event *)event) ? fail(hipErrorIllegalAddress) : hipSuccess;
}
