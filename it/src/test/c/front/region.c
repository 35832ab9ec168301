/* Registration: what the caller may claim of memory, what each provider would accept, and the proxy of a region. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "front.h"

#define DMABUF_SINCE FI_VERSION(1, 20)

struct request {
    struct domain *domain;
    const struct fi_mr_attr *attr;
    uint64_t flags;
    struct fi_mr_dmabuf dmabuf; /* with an fd of -1 for a registration by address */
    char *address;
    size_t length;
    bool simulated;
    struct simulated_allocation allocation;
};

static atomic_uintptr_t last_serial;

static bool is_device_only(const struct request *request) {
    return request->simulated && request->allocation.kind == SIMULATED_DEVICE_ONLY;
}

static int check_dmabuf(const struct request *request) {
    const struct fi_mr_dmabuf *dmabuf = &request->dmabuf;
    struct stat given, actual;
    if (request->domain->api_version < DMABUF_SINCE) {
        return violation("FI_MR_DMABUF before version 1.20, where it would be read as an iovec");
    }
    if (fstat(dmabuf->fd, &given) != 0) {
        return violation("a dmabuf whose descriptor is not open");
    }
    size_t start = request->simulated ? (size_t)lseek(dmabuf->fd, 0, SEEK_CUR) : 0;
    if (start + dmabuf->offset + dmabuf->len > (uint64_t)given.st_size) {
        return violation("a range beyond the end of its dmabuf");
    }
    if (!request->simulated) {
        return 0;
    }
    if (fstat(request->allocation.fd, &actual) != 0 || given.st_ino != actual.st_ino) {
        return violation("a dmabuf of other memory");
    }
    if (dmabuf->base_addr != request->allocation.base + start) {
        return violation("a base_addr that is not where the dmabuf starts");
    }
    return 0;
}

/* Compares what the caller says of the memory with what it is. */
static int check_claims(const struct request *request) {
    const struct simulated_allocation *allocation = &request->allocation;
    enum fi_hmem_iface iface = request->attr->iface;
    bool host_alloc = request->flags & FI_HMEM_HOST_ALLOC;
    if (request->flags & FI_HMEM_DEVICE_ONLY && !is_device_only(request)) {
        return violation("FI_HMEM_DEVICE_ONLY on memory that the CPU can reach");
    }
    if (host_alloc && !(request->simulated && allocation->kind == SIMULATED_PINNED && iface == FI_HMEM_ZE)) {
        return violation("FI_HMEM_HOST_ALLOC on memory that Level Zero has not pinned");
    }
    if (request->simulated && request->length > (size_t)(allocation->base + allocation->length - request->address)) {
        return violation("a registration beyond the end of its allocation");
    }
    if (iface == FI_HMEM_SYSTEM) {
        return is_device_only(request) ? violation("device memory registered as FI_HMEM_SYSTEM") : 0;
    }
    if (!(request->domain->caps & FI_HMEM)) {
        return violation("an iface in a domain without FI_HMEM, which would take it for host memory");
    }
    if (!request->simulated || (int)iface != allocation->iface) {
        return violation("an iface that is not the memory's");
    }
    if (request->attr->device.reserved != (uint64_t)allocation->device) {
        return violation("a device that is not the memory's");
    }
    if (allocation->kind == SIMULATED_UNIFIED && is_provider(request->domain, "efa")) {
        return violation("unified memory on efa, which takes all device memory for device-only");
    }
    return 0;
}

/* The refusals of an efa provider that was built for every accelerator it knows. */
static int refusal_of_efa(const struct request *request) {
    if (request->flags & ~(FI_HMEM_DEVICE_ONLY | FI_MR_DMABUF)) {
        return -FI_EBADFLAGS;
    }
    switch (request->attr->iface) {
    case FI_HMEM_ZE: return -FI_ENOSYS;
    case FI_HMEM_ROCR:
        if (fi_version() < FI_VERSION(2, 5)) {
            return -FI_ENOSYS;
        }
        return request->flags & FI_MR_DMABUF ? 0 : -FI_EINVAL; /* the kernel driver takes nothing else */
    default: return 0;
    }
}

/* The kernel reuses the key of CUDA memory that is freed while registered by address, and efa crashes over that. */
static int check_no_key_was_freed(const struct domain *domain) {
    for (const struct region *region = domain->regions; region && is_provider(domain, "efa"); region = region->next) {
        struct simulated_allocation now;
        if (region->iface == FI_HMEM_CUDA && !(region->flags & FI_MR_DMABUF)
            && !(simulated_find(region->address, &now) && now.id == region->allocation_id)) {
            return violation("a registration while freed CUDA memory is still registered by address");
        }
    }
    return 0;
}

static int judge(const struct request *request) {
    bool dmabuf = request->flags & FI_MR_DMABUF;
    enum front_way way = dmabuf ? FRONT_DMABUF : request->attr->iface == FI_HMEM_SYSTEM ? FRONT_HOST : FRONT_ADDRESS;
    return (dmabuf ? check_dmabuf(request) : 0)
        ?: check_claims(request)
        ?: (is_provider(request->domain, "efa") ? refusal_of_efa(request) : 0)
        ?: (request->attr->iface == FI_HMEM_CUDA ? check_cuda_context("registration") : 0)
           ?: check_no_key_was_freed(request->domain)
           ?: ordered_refusal(way);
}

/* Only efa gets the dmabuf, which it passes to the card. The others would just add up its address. */
static int register_really(const struct request *request, struct fid_mr **real) {
    size_t shift = is_device_only(request) ? SIMULATED_ALIAS_DISTANCE : 0;
    struct iovec range = {request->address + shift, request->length};
    struct fi_mr_dmabuf dmabuf = request->dmabuf;
    if (request->simulated) {
        char *base = request->allocation.base;
        dmabuf = (struct fi_mr_dmabuf){request->allocation.fd, request->address - base, request->length, base + shift};
    }
    struct fi_mr_attr attr = {
        .mr_iov = &range,
        .iov_count = 1,
        .access = request->attr->access,
        .offset = request->attr->offset,
        .requested_key = request->attr->requested_key & ~KEY_OF_DEVICE,
    };
    uint64_t flags = is_provider(request->domain, "efa") ? request->flags & FI_MR_DMABUF : 0;
    if (flags) {
        attr.dmabuf = &dmabuf;
    }
    return fi_mr_regattr(request->domain->real, &attr, flags, real);
}

static int close_region(struct fid *proxy) {
    struct region *region = (struct region *)proxy;
    ENTER(region->domain);
    if (is_in_use(region)) {
        return violation("a registration closed while an operation uses it");
    }
    int result = fi_close(&region->real->fid);
    if (result) {
        return result;
    }
    struct region **link = &region->domain->regions;
    while (*link != region) {
        link = &(*link)->next;
    }
    *link = region->next;
    note("close serial=%" PRIuPTR, region->serial);
    free(region);
    return 0;
}

static struct fi_ops basics = {sizeof basics, close_region, UNMODELLED, UNMODELLED, UNMODELLED, UNMODELLED, UNMODELLED};

static struct fid_mr *wrap(const struct request *request, struct fid_mr *real, uintptr_t serial) {
    struct region *region = malloc(sizeof *region);
    uint64_t key = real->key;
    if (key != FI_KEY_NOTAVAIL && is_device_only(request)) {
        key |= KEY_OF_DEVICE;
    }
    *region = (struct region){
        .proxy = {{FI_CLASS_MR, request->attr->context, &basics}, (void *)serial, key},
        .real = real,
        .domain = request->domain,
        .serial = serial,
        .address = request->address,
        .length = request->length,
        .access = request->attr->access,
        .iface = request->attr->iface,
        .flags = request->flags,
        .allocation_id = request->simulated ? request->allocation.id : 0,
        .next = request->domain->regions,
    };
    request->domain->regions = region;
    return &region->proxy;
}

int register_region(struct fid *proxy, const struct fi_mr_attr *attr, uint64_t flags, struct fid_mr **opened) {
    struct request request = {.domain = (struct domain *)proxy, .attr = attr, .flags = flags, .dmabuf.fd = -1};
    ENTER(request.domain);
    if (attr->iov_count != 1) {
        return unmodelled();
    }
    if (flags & FI_MR_DMABUF) {
        request.dmabuf = *attr->dmabuf;
        request.address = (char *)request.dmabuf.base_addr + request.dmabuf.offset;
        request.length = request.dmabuf.len;
    } else {
        request.address = attr->mr_iov->iov_base;
        request.length = attr->mr_iov->iov_len;
    }
    request.simulated = simulated_find(request.address, &request.allocation);

    struct fid_mr *real;
    int result = judge(&request) ?: register_really(&request, &real);
    uintptr_t serial = ++last_serial;
    note("register serial=%" PRIuPTR " provider=%s iface=%d device=%" PRIu64 " flags=%" PRIu64 " readable=%d"
         " writable=%d address=%" PRIuPTR " length=%zu fd=%d offset=%" PRIu64 " base=%" PRIuPTR " result=%d",
         serial, request.domain->provider, attr->iface, attr->device.reserved, flags,
         (attr->access & FI_REMOTE_READ) != 0, (attr->access & FI_REMOTE_WRITE) != 0, (uintptr_t)request.address,
         request.length, request.dmabuf.fd, request.dmabuf.offset, (uintptr_t)request.dmabuf.base_addr, result);
    if (result == 0) {
        *opened = wrap(&request, real, serial);
    }
    return result;
}

struct region *find_region(const struct domain *domain, const void *descriptor) {
    struct region *region = domain->regions;
    while (region && region->proxy.mem_desc != descriptor) {
        region = region->next;
    }
    return region;
}
