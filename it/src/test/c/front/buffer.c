/* The buffers of data calls: whether their descriptors fit them, and where the real provider finds their bytes. */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

#include <rdma/fi_ext.h>

#include "front.h"

/* A pending operation's hold on a registration. */
struct use {
    const struct endpoint *endpoint;
    const struct region *region;
    const void *context;
    struct use *next;
};

static const struct {
    const char *name;
    uint64_t access;
} operations[] = {
    [SEND] = {"send", FI_SEND},
    [TAGGED_SEND] = {"send", FI_SEND},
    [RECEIVE] = {"receive", FI_RECV},
    [WRITE] = {"write", FI_WRITE},
    [READ] = {"read", FI_READ},
    [ATOMIC_OPERAND] = {"atomic", FI_WRITE},
    [ATOMIC_RESULT] = {"atomic", FI_READ},
};

static int check_descriptor(const struct domain *domain, const struct buffer *buffer, uint64_t allocation_id) {
    const char *name = operations[buffer->operation].name;
    const struct region *region = buffer->region;
    if (!region) {
        return violation("a %s with the descriptor of no open registration of its domain", name);
    }
    uintptr_t offset = (uintptr_t)buffer->address - (uintptr_t)region->address;
    if (offset > region->length || buffer->length > region->length - offset) {
        return violation("a %s beyond its registration", name);
    }
    if (region->allocation_id != allocation_id) {
        return violation("a %s with a stale registration, whose memory has been freed", name);
    }
    if (!(region->access & operations[buffer->operation].access)) {
        return violation("a %s that its registration's access does not allow", name);
    }
    if (region->iface == FI_HMEM_SYNAPSEAI && !is_provider(domain, "efa")) {
        return violation("a %s of SynapseAI memory, which only a card can move", name);
    }
    return 0;
}

int check_cuda_context(const char *call) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), *context = NULL;
    if (!driver) {
        return 0;
    }
    ((int (*)(void **))dlsym(driver, "cuCtxGetCurrent"))(&context);
    dlclose(driver);
    return context ? 0 : violation("a %s of CUDA memory by a thread without a context", call);
}

int check_context_for_progress(const struct domain *domain) {
    for (const struct use *use = domain->uses; use; use = use->next) {
        if (use->region->iface == FI_HMEM_CUDA) {
            return check_cuda_context("poll for a transfer");
        }
    }
    return 0;
}

static bool emulates_reads(const struct endpoint *endpoint) {
    bool emulated = false;
    size_t size = sizeof emulated;
    return fi_getopt(&endpoint->real->fid, FI_OPT_ENDPOINT, FI_OPT_EFA_EMULATED_READ, &emulated, &size) == 0 && emulated;
}

/* Memory that is not of CUDA's plain allocations lacks SYNC_MEMOPS, which efa sets unless told not to, and shm needs. */
static int check_cuda_buffer(const struct endpoint *endpoint, const char *call, bool plain) {
    bool efa_calls_cuda =
        is_provider(endpoint->domain, "efa") && fi_version() >= FI_VERSION(1, 18) && !endpoint->avoids_cuda_calls;
    if (!plain && (efa_calls_cuda || is_provider(endpoint->domain, "shm"))) {
        return violation("a %s of CUDA memory that cannot be given SYNC_MEMOPS", call);
    }
    if (endpoint->avoids_cuda_calls && emulates_reads(endpoint)) {
        return violation("a %s of CUDA memory, which efa can copy neither by a read nor by a call of CUDA", call);
    }
    return check_cuda_context(call);
}

int admit(const struct endpoint *endpoint, struct buffer *buffer) {
    const struct domain *domain = endpoint->domain;
    const char *name = operations[buffer->operation].name;
    buffer->real_address = buffer->address;
    if (buffer->injected && buffer->length > endpoint->inject_size) {
        return violation("an injected %s of more than inject_size", name);
    }
    if (buffer->length == 0) {
        return 0;
    }
    struct simulated_allocation allocation = {0};
    buffer->simulated = simulated_find(buffer->address, &allocation);
    bool device_only = buffer->simulated && allocation.kind == SIMULATED_DEVICE_ONLY;
    if (device_only && buffer->injected) {
        return violation("an injected %s of device memory", name);
    }
    if (!buffer->descriptor) {
        bool needed = device_only || (domain->mr_mode & FI_MR_LOCAL && !buffer->injected);
        return needed ? violation("a %s of %s memory without a descriptor", name, device_only ? "device" : "host") : 0;
    }
    buffer->region = find_region(domain, buffer->descriptor);
    int result = check_descriptor(domain, buffer, allocation.id);
    if (result == 0 && buffer->region->iface == FI_HMEM_CUDA) {
        result = check_cuda_buffer(endpoint, name, allocation.flavour == 0);
    }
    if (result == 0) {
        buffer->real_address = device_only ? simulated_alias(buffer->address) : buffer->address;
        buffer->real_descriptor = fi_mr_desc(buffer->region->real);
    }
    return result;
}

/* As the shm provider decides it, from the initiator's descriptor alone. */
static bool would_take_ipc(const struct domain *domain, const struct buffer *buffer) {
    const struct region *region = buffer->region;
    bool initiates = buffer->operation == SEND || buffer->operation == TAGGED_SEND || buffer->operation == WRITE
                     || buffer->operation == READ;
    return initiates && is_provider(domain, "shm") && region && region->flags & FI_HMEM_DEVICE_ONLY
           && (region->iface == FI_HMEM_CUDA || region->iface == FI_HMEM_ZE
               || (region->iface == FI_HMEM_ROCR && fi_version() > FI_VERSION(1, 17)));
}

void posted(struct endpoint *endpoint, const struct buffer *buffer, void *context) {
    struct domain *domain = endpoint->domain;
    const struct region *region = buffer->region;
    if (buffer->simulated || (region && region->flags & FI_MR_DMABUF)) {
        note("transfer operation=%s address=%" PRIuPTR " length=%zu serial=%" PRIuPTR " ipc=%d",
             operations[buffer->operation].name, (uintptr_t)buffer->address, buffer->length,
             region ? region->serial : 0, would_take_ipc(domain, buffer));
    }
    if (region && context) {
        struct use *use = malloc(sizeof *use);
        *use = (struct use){endpoint, region, context, domain->uses};
        domain->uses = use;
    }
}

static void end_uses(struct domain *domain, const struct endpoint *endpoint, const void *context) {
    for (struct use **link = &domain->uses; *link;) {
        struct use *use = *link;
        if (use->endpoint == endpoint || use->context == context) {
            *link = use->next;
            free(use);
        } else {
            link = &use->next;
        }
    }
}

void end_uses_by_context(struct domain *domain, const void *context) {
    end_uses(domain, NULL, context);
}

void end_uses_by_endpoint(const struct endpoint *endpoint) {
    end_uses(endpoint->domain, endpoint, NULL);
}

bool is_in_use(const struct region *region) {
    const struct use *use = region->domain->uses;
    while (use && use->region != region) {
        use = use->next;
    }
    return use != NULL;
}

void aim(const struct domain *domain, uint64_t *address, uint64_t *key) {
    if (*key & KEY_OF_DEVICE && domain->mr_mode & FI_MR_VIRT_ADDR) {
        *address += SIMULATED_ALIAS_DISTANCE;
    }
    *key &= ~KEY_OF_DEVICE;
}
