/* Memory registration. A key is never that of the slot's previous region, so a stale one is refused. */
#include "../memory/simulated_memory.h"
#include "device.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#undef ibv_reg_mr

/* The vendors whose drivers let the card reach their memory by address, as enum fi_hmem_iface numbers them. */
enum { CUDA = 1, NEURON = 4 };

struct registration {
    struct ibv_mr verbs;
    struct iovec mapping; /* of a device's memory, which it keeps alive, as a pin does */
    size_t locked;
    bool dmabuf;
};

/* Guarded by the host's lock. */
static size_t locked_bytes;
static uint32_t next_slot;
static uint16_t generations[MAX_MRS];

static struct ibv_mr *refuse(int error) {
    errno = error;
    return NULL;
}

static struct iovec pages_of(uint64_t start, size_t length) {
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t first = start / page * page;
    return (struct iovec){(void *)first, (start + length - first + page - 1) / page * page};
}

static bool may_lock(size_t more) {
    struct rlimit limit;
    return !controls[MEMLOCK] || more == 0
           || (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && locked_bytes + more <= limit.rlim_cur);
}

static uint32_t take_key(const struct host *host) {
    for (int tries = 0; tries < MAX_MRS; tries++) {
        uint32_t slot = next_slot++ % MAX_MRS;
        if (host->regions[slot].key == 0) {
            generations[slot] = generations[slot] % 255 + 1;
            return (uint32_t)generations[slot] * MAX_MRS + slot;
        }
    }
    return 0;
}

static void discard(struct registration *registration) {
    if (registration->mapping.iov_len > 0) {
        munmap(registration->mapping.iov_base, registration->mapping.iov_len);
    }
    free(registration);
}

static struct ibv_mr *enter(struct ibv_pd *pd, struct region region, struct registration draft) {
    struct registration *registration = malloc(sizeof *registration);
    if (!registration) {
        die("out of memory");
    }
    *registration = draft;
    struct host *host = own_host();
    lock_host(host);
    region.pd = pd->handle;
    region.key = may_lock(draft.locked) ? take_key(host) : 0;
    if (region.key != 0) {
        host->regions[region.key % MAX_MRS] = region;
        locked_bytes += draft.locked;
    }
    unlock_host(host);
    if (region.key == 0) {
        discard(registration);
        return refuse(ENOMEM);
    }
    registration->verbs = (struct ibv_mr){
        .context = pd->context,
        .pd = pd,
        .addr = (void *)region.iova,
        .length = region.length,
        .lkey = region.key,
        .rkey = region.key,
    };
    counters[REGISTRATIONS]++;
    counters[REGIONS]++;
    counters[DMABUFS] += draft.dmabuf;
    return &registration->verbs;
}

static int check(struct region region) {
    unsigned remote = IBV_ACCESS_REMOTE_READ | (controls[READS_ONLY] ? 0 : IBV_ACCESS_REMOTE_WRITE);
    unsigned supported = IBV_ACCESS_LOCAL_WRITE | (has_rdma ? remote : 0) | IBV_ACCESS_OPTIONAL_RANGE;
    if (region.length == 0 || ((region.access & IBV_ACCESS_REMOTE_WRITE) && !(region.access & IBV_ACCESS_LOCAL_WRITE))) {
        return EINVAL;
    }
    return region.access & ~supported ? EOPNOTSUPP : 0;
}

static struct ibv_mr *enter_file(struct ibv_pd *pd, struct region region, int fd, uint64_t offset, bool dmabuf) {
    if (!simulated_pin(dmabuf ? SIMULATED_BY_DMABUF : SIMULATED_BY_ADDRESS)) {
        return refuse(dmabuf ? EOPNOTSUPP : EFAULT);
    }
    struct stat file;
    if (fstat(fd, &file) != 0) {
        return refuse(EBADF);
    }
    if (offset > (uint64_t)file.st_size || region.length > (uint64_t)file.st_size - offset) {
        return refuse(EINVAL);
    }
    struct iovec pages = pages_of(offset, region.length);
    void *mapped = mmap(NULL, pages.iov_len, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)pages.iov_base);
    if (mapped == MAP_FAILED) {
        return refuse(EINVAL);
    }
    region.backing = (uint64_t)mapped + offset - (uint64_t)pages.iov_base;
    return enter(pd, region, (struct registration){.mapping = {mapped, pages.iov_len}, .dmabuf = dmabuf});
}

/* Faults the pages in, as pinning does, and so fails where the process may not read or write them. */
static bool can_pin(struct iovec pages, unsigned access) {
    int advice = access & IBV_ACCESS_LOCAL_WRITE ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    bool kernel_knows_it = madvise(pages.iov_base, 0, advice) == 0;
    return madvise(pages.iov_base, pages.iov_len, kernel_knows_it ? advice : MADV_NORMAL) == 0;
}

EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *start, size_t length, uint64_t iova, unsigned access) {
    struct region region = {.access = access, .iova = iova, .length = length, .backing = (uint64_t)start};
    int error = check(region);
    if (error) {
        return refuse(error);
    }
    struct simulated_allocation device;
    if (simulated_find(start, &device) && device.kind != SIMULATED_PINNED) {
        bool reachable = device.kind == SIMULATED_DEVICE_ONLY && (device.iface == CUDA || device.iface == NEURON);
        uint64_t offset = (uint64_t)((char *)start - device.base);
        return reachable ? enter_file(pd, region, device.fd, offset, false) : refuse(EFAULT);
    }
    struct iovec pages = pages_of((uint64_t)start, length);
    return can_pin(pages, access) ? enter(pd, region, (struct registration){.locked = pages.iov_len}) : refuse(EFAULT);
}

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access) {
    return ibv_reg_mr_iova2(pd, start, length, (uint64_t)start, (unsigned)access);
}

EXPORT struct ibv_mr *ibv_reg_dmabuf_mr(
    struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd, int access) {
    struct region region = {.access = (unsigned)access, .iova = iova, .length = length};
    bool same_place_in_page = (offset ^ iova) % (uint64_t)sysconf(_SC_PAGESIZE) == 0;
    int error = same_place_in_page ? check(region) : EINVAL;
    /* A stand-in driver's dmabuf starts at its descriptor's position in the allocation. */
    off_t start = lseek(fd, 0, SEEK_CUR);
    return error ? refuse(error) : enter_file(pd, region, fd, offset + (uint64_t)(start > 0 ? start : 0), true);
}

EXPORT int ibv_dereg_mr(struct ibv_mr *mr) {
    struct registration *registration = (struct registration *)mr;
    struct host *host = own_host();
    /* Both locks, so that neither a peer nor this host's own work is copying to or from the region. */
    pthread_mutex_lock(&wire_lock);
    lock_host(host);
    host->regions[mr->lkey % MAX_MRS].key = 0;
    locked_bytes -= registration->locked;
    unlock_host(host);
    pthread_mutex_unlock(&wire_lock);
    counters[REGIONS]--;
    counters[DMABUFS] -= registration->dmabuf;
    discard(registration);
    return 0;
}
