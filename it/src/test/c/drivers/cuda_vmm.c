#include "cuda_vmm.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cuda_stand_in.h"
#include "ipc_handles.h"

enum { GRANULARITY = 2 << 20 };

/* What a handle points to. Its file holds the bytes, and then the number of the GPU. */
struct physical {
    int fd;
    size_t length;
    CUmemLocation location;
    CUmemAllocationHandleType types;
    bool imported;
    atomic_int references;
};

/* A mapping, or without physical memory a reservation. */
struct range {
    char *base;
    size_t length;
    struct physical *physical;
    uint64_t id;
    unsigned devices_with_access;
    struct range *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct range *mappings, *reservations;
static uint64_t last_id = (uint64_t)1 << 40; /* far from those of the simulated allocations */

static void unlock(pthread_mutex_t **held) {
    pthread_mutex_unlock(*held);
}

#define LOCK()                                                                                                         \
    pthread_mutex_t *held __attribute__((cleanup(unlock))) = &lock;                                                    \
    pthread_mutex_lock(held)

/* The link to the first range that overlaps with these bytes, or to the end of the list. */
static struct range **link_to(struct range **link, uintptr_t address, size_t length) {
    while (*link
           && (address >= (uintptr_t)(*link)->base + (*link)->length || address + length <= (uintptr_t)(*link)->base)) {
        link = &(*link)->next;
    }
    return link;
}

static void add(struct range **list, char *base, size_t length, struct physical *physical) {
    struct range *range = malloc(sizeof *range);
    *range = (struct range){base, length, physical, ++last_id, 0, *list};
    *list = range;
}

static void drop(struct range **link) {
    struct range *range = *link;
    *link = range->next;
    free(range);
}

static void make_unreachable(char *base, size_t length) {
    mmap(simulated_alias(base), length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

static CUmemGenericAllocationHandle new_handle(struct physical made) {
    struct physical *physical = malloc(sizeof *physical);
    *physical = made;
    physical->references = 1;
    stand_in_tally(HANDLES, 1);
    return (uintptr_t)physical;
}

static void release(struct physical *physical) {
    if (--physical->references == 0) {
        close(physical->fd);
        free(physical);
    }
}

bool vmm_is_reservation(const struct simulated_allocation *allocation) {
    LOCK();
    return *link_to(&reservations, (uintptr_t)allocation->base, 1) != NULL;
}

bool vmm_has_access(int device, const struct simulated_allocation *reservation) {
    LOCK();
    struct range **link = &mappings;
    for (; *(link = link_to(link, (uintptr_t)reservation->base, reservation->length)); link = &(*link)->next) {
        if (!((*link)->devices_with_access & 1u << device)) {
            return false;
        }
    }
    return true;
}

struct simulated_allocation vmm_mapping_at(const struct simulated_allocation *allocation, uintptr_t address) {
    struct simulated_allocation found = *allocation;
    if (vmm_is_reservation(allocation)) {
        LOCK();
        const struct range *mapping = *link_to(&mappings, address, 1);
        found.id = mapping ? mapping->id : 0;
        found.base = mapping ? mapping->base : NULL;
        found.length = mapping ? mapping->length : 0;
    }
    return found;
}

CUresult cuMemAddressReserve(CUdeviceptr *result, size_t length, size_t alignment, CUdeviceptr,
                             unsigned long long flags) {
    BEGIN();
    struct simulated_allocation a = {
        .length = length, .iface = CUDA, .kind = SIMULATED_DEVICE_ONLY, .flavour = VMM_ON_DEVICE};
    if (length % GRANULARITY != 0 || (alignment & (alignment - 1)) || flags || !simulated_allocate(&a)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    LOCK();
    make_unreachable(a.base, length);
    add(&reservations, a.base, length, NULL);
    *result = (CUdeviceptr)a.base;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr base, size_t length) {
    BEGIN();
    LOCK();
    struct range **link = link_to(&reservations, base, 1);
    if (!*link || (*link)->base != (char *)base || (*link)->length != length || *link_to(&mappings, base, length)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    drop(link);
    simulated_free((void *)base);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t length, const CUmemAllocationProp *properties,
                     unsigned long long flags) {
    BEGIN();
    if (length % GRANULARITY != 0 || flags || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED
        || properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    int fd = memfd_create("simulated-device", MFD_CLOEXEC), gpu = ipc_gpu_of(properties->location.id);
    if (pwrite(fd, &gpu, sizeof gpu, (off_t)length) != sizeof gpu) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *handle = new_handle(
        (struct physical){fd, length, properties->location, properties->requestedHandleTypes, false, 0});
    return CUDA_SUCCESS;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
    BEGIN();
    FIND(address);
    LOCK();
    const struct range *mapping = *link_to(&mappings, (uintptr_t)address, 1);
    if (mapping) {
        mapping->physical->references++;
        stand_in_tally(HANDLES, 1);
        *handle = (uintptr_t)mapping->physical;
        return CUDA_SUCCESS;
    }
    if (*link_to(&reservations, (uintptr_t)address, 1)
        || (allocation.flavour != VMM_ON_DEVICE && allocation.flavour != VMM_ON_HOST_NUMA)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    CUmemLocation on_device = {CU_MEM_LOCATION_TYPE_DEVICE, allocation.device};
    CUmemLocation on_host = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
    *handle = new_handle(
        (struct physical){.fd = -1, .location = allocation.flavour == VMM_ON_DEVICE ? on_device : on_host});
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    BEGIN();
    stand_in_tally(HANDLES, -1);
    release((struct physical *)handle);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties, CUmemGenericAllocationHandle handle) {
    BEGIN();
    const struct physical *physical = (struct physical *)handle;
    *properties = (CUmemAllocationProp){
        .type = CU_MEM_ALLOCATION_TYPE_PINNED, .requestedHandleTypes = physical->types, .location = physical->location};
    return CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *fd, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
                                      unsigned long long flags) {
    BEGIN();
    const struct physical *physical = (struct physical *)handle;
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || !(physical->types & type) || flags) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *(int *)fd = fcntl(physical->fd, F_DUPFD_CLOEXEC, 0);
    return CUDA_SUCCESS;
}

/* The descriptor is the pointer's value, and stays the caller's. */
CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *descriptor,
                                        CUmemAllocationHandleType type) {
    BEGIN();
    int fd = (int)(uintptr_t)descriptor, gpu;
    struct stat file;
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || fstat(fd, &file) != 0
        || pread(fd, &gpu, sizeof gpu, file.st_size - (off_t)sizeof gpu) != sizeof gpu) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (ipc_device_of(gpu) < 0) {
        return CUDA_ERROR_INVALID_DEVICE;
    }
    CUmemLocation location = {CU_MEM_LOCATION_TYPE_DEVICE, ipc_device_of(gpu)};
    *handle = new_handle(
        (struct physical){fcntl(fd, F_DUPFD_CLOEXEC, 0), (size_t)file.st_size - sizeof gpu, location, type, true, 0});
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr base, size_t length, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
    BEGIN();
    LOCK();
    struct physical *physical = (struct physical *)handle;
    const struct range *reservation = *link_to(&reservations, base, 1);
    if (!reservation || (char *)base + length > reservation->base + reservation->length
        || ((char *)base - reservation->base) % GRANULARITY != 0 || length != physical->length || offset || flags
        || *link_to(&mappings, base, length)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    mmap(simulated_alias((void *)base), length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->fd, 0);
    simulated_assign(reservation->base, physical->location.id);
    physical->references++;
    stand_in_tally(OPENED_HANDLES, physical->imported);
    add(&mappings, (char *)base, length, physical);
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr base, size_t length) {
    BEGIN();
    LOCK();
    struct range **link = link_to(&mappings, base, 1);
    if (!*link || (*link)->base != (char *)base || (*link)->length != length) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    make_unreachable((char *)base, length);
    stand_in_tally(OPENED_HANDLES, -(*link)->physical->imported);
    release((*link)->physical);
    drop(link);
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr base, size_t length, const CUmemAccessDesc *access, size_t count) {
    BEGIN();
    LOCK();
    if (count != 1 || access->location.type != CU_MEM_LOCATION_TYPE_DEVICE
        || access->flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (CUdeviceptr next = base; next != base + length;) {
        struct range *mapping = *link_to(&mappings, next, 1);
        if (!mapping || mapping->base != (char *)next || next > base + length) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        if (!ipc_can_reach(access->location.id, mapping->physical->location.id)) {
            return CUDA_ERROR_INVALID_DEVICE;
        }
        mapping->devices_with_access |= 1u << access->location.id;
        next += mapping->length;
    }
    return CUDA_SUCCESS;
}
