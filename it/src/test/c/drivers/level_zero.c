/* libze_loader.so.1, with one driver. A device's handle is its number plus one. */
#include <level_zero/ze_api.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stand_in.h"

#define DRIVER ((ze_driver_handle_t)0xd1)
#define CONTEXT ((ze_context_handle_t)0xc0)

enum { POOL_BYTES = 2 << 20 };

static atomic_bool started;

/* A list may run its commands in any order, so this one refuses a copy that no barrier separates from the last. */
struct _ze_command_list_handle_t {
    struct stream *stream;
    bool ends_in_copy;
};

/* An event stays signalled until it is reset, even if it is appended again. */
struct _ze_event_handle_t {
    struct event *event;
    bool signalled;
};

#define REQUIRE(condition)                                                                                             \
    if (!(condition)) return ZE_RESULT_ERROR_INVALID_ARGUMENT

#define BEGIN()                                                                                                        \
    OBEY_ORDER();                                                                                                      \
    if (!started) return ZE_RESULT_ERROR_UNINITIALIZED

static ze_device_handle_t handle_of(int device) {
    return (ze_device_handle_t)((uintptr_t)device + 1);
}

static int device_of(ze_device_handle_t handle) {
    return (int)(uintptr_t)handle - 1;
}

ze_result_t zeInit(ze_init_flags_t flags) {
    OBEY_ORDER();
    REQUIRE(flags == ZE_INIT_FLAG_GPU_ONLY);
    started = true;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
    BEGIN();
    if (*count > 0) {
        *drivers = DRIVER;
    }
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
    BEGIN();
    REQUIRE(driver == DRIVER && *count >= DEVICES);
    for (*count = 0; *count < DEVICES; ++*count) {
        devices[*count] = handle_of((int)*count);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreate(ze_driver_handle_t driver, const ze_context_desc_t *wishes, ze_context_handle_t *context) {
    BEGIN();
    REQUIRE(driver == DRIVER && wishes->stype == ZE_STRUCTURE_TYPE_CONTEXT_DESC && !wishes->pNext && !wishes->flags);
    *context = CONTEXT;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate(void **result, size_t length, int device, enum simulated_kind kind) {
    *result = stand_in_allocate(LEVEL_ZERO, device, kind, PLAIN, length);
    return *result ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *wishes, size_t length, size_t,
                             ze_device_handle_t device, void **result) {
    BEGIN();
    const ze_external_memory_export_desc_t *export = wishes->pNext;
    REQUIRE(context == CONTEXT && wishes->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC && !wishes->flags);
    REQUIRE(export && export->stype == ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
    REQUIRE(export->flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF);
    return allocate(result, length, device_of(device), SIMULATED_DEVICE_ONLY);
}

ze_result_t zeMemAllocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *on_device,
                             const ze_host_mem_alloc_desc_t *on_host, size_t length, size_t, ze_device_handle_t device,
                             void **result) {
    BEGIN();
    REQUIRE(context == CONTEXT && on_device->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    REQUIRE(on_host->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    return allocate(result, length, device_of(device), SIMULATED_UNIFIED);
}

ze_result_t zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *wishes, size_t length, size_t,
                           void **result) {
    BEGIN();
    REQUIRE(context == CONTEXT && wishes->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC && !wishes->flags);
    return allocate(result, length, 0, SIMULATED_PINNED);
}

ze_result_t zeMemFree(ze_context_handle_t context, void *address) {
    BEGIN();
    REQUIRE(context == CONTEXT && stand_in_free(address));
    return ZE_RESULT_SUCCESS;
}

/* Intel's driver serves small allocations from a pool. It exports the whole pool, and does not say where in it they lie. */
static int pool_descriptor(void) {
    static int fd = -1;
    if (fd < 0 && ftruncate(fd = memfd_create("simulated-pool", MFD_CLOEXEC), POOL_BYTES) != 0) {
        abort();
    }
    return fd;
}

/* The descriptor that it exports is its own, so a caller that closed it would break the allocation. */
ze_result_t zeMemGetAllocProperties(ze_context_handle_t context, const void *address,
                                    ze_memory_allocation_properties_t *properties, ze_device_handle_t *device) {
    BEGIN();
    REQUIRE(context == CONTEXT && properties->stype == ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
    struct simulated_allocation allocation;
    if (!stand_in_find(LEVEL_ZERO, address, &allocation)) {
        properties->type = ZE_MEMORY_TYPE_UNKNOWN;
        return ZE_RESULT_SUCCESS;
    }
    static const ze_memory_type_t types[] = {
        [SIMULATED_PINNED] = ZE_MEMORY_TYPE_HOST,
        [SIMULATED_DEVICE_ONLY] = ZE_MEMORY_TYPE_DEVICE,
        [SIMULATED_UNIFIED] = ZE_MEMORY_TYPE_SHARED,
    };
    properties->type = types[allocation.kind];
    properties->id = allocation.id;
    *device = allocation.kind == SIMULATED_PINNED ? NULL : handle_of(allocation.device);
    ze_external_memory_export_fd_t *export = properties->pNext;
    if (export) {
        REQUIRE(export->stype == ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
        REQUIRE(export->flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF && !stand_in_ordered("level-zero-export"));
        export->fd = allocation.flavour == POOLED ? pool_descriptor() : allocation.fd;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t context, const void *address, void **base, size_t *size) {
    BEGIN();
    struct simulated_allocation allocation;
    REQUIRE(context == CONTEXT && stand_in_find(LEVEL_ZERO, address, &allocation));
    *base = allocation.base;
    *size = allocation.length;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t device,
                                         const ze_command_queue_desc_t *wishes, ze_command_list_handle_t *list) {
    BEGIN();
    REQUIRE(context == CONTEXT && wishes->stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    REQUIRE(wishes->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS && !wishes->flags && !wishes->ordinal);
    *list = calloc(1, sizeof **list);
    (*list)->stream = stand_in_stream(device_of(device));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *to, const void *from, size_t length,
                                          ze_event_handle_t signal, uint32_t waits, ze_event_handle_t *) {
    BEGIN();
    REQUIRE(!list->ends_in_copy && !signal && !waits);
    REQUIRE(stand_in_queue_copy(list->stream, LEVEL_ZERO, to, from, length));
    list->ends_in_copy = true;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t waits,
                                       ze_event_handle_t *) {
    BEGIN();
    REQUIRE(!waits);
    list->ends_in_copy = false;
    if (signal) {
        stand_in_record(signal->event, list->stream);
    }
    return ZE_RESULT_SUCCESS;
}

/* A pool's handle is the number of its events. */
ze_result_t zeEventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t *wishes, uint32_t count,
                              ze_device_handle_t *devices, ze_event_pool_handle_t *pool) {
    BEGIN();
    REQUIRE(context == CONTEXT && wishes->stype == ZE_STRUCTURE_TYPE_EVENT_POOL_DESC && !wishes->pNext);
    REQUIRE(wishes->flags == ZE_EVENT_POOL_FLAG_HOST_VISIBLE && count == 1 && (unsigned)device_of(*devices) < DEVICES);
    *pool = (ze_event_pool_handle_t)(uintptr_t)wishes->count;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *wishes, ze_event_handle_t *event) {
    BEGIN();
    REQUIRE(wishes->stype == ZE_STRUCTURE_TYPE_EVENT_DESC && !wishes->pNext && wishes->index < (uintptr_t)pool);
    REQUIRE(wishes->signal == ZE_EVENT_SCOPE_FLAG_HOST && !wishes->wait);
    *event = calloc(1, sizeof **event);
    (*event)->event = stand_in_event();
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostReset(ze_event_handle_t event) {
    BEGIN();
    event->signalled = false;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventQueryStatus(ze_event_handle_t event) {
    BEGIN();
    event->signalled = event->signalled || stand_in_query(event->event);
    return event->signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
    BEGIN();
    REQUIRE(queue && timeout == 0);
    return stand_in_is_idle((struct stream *)queue) ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}
