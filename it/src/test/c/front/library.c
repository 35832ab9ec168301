/* The functions that libfabric exports. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "front.h"

static void *library;

#define REAL(function) ((typeof(&function))dlsym(library, #function))

/*
 * Each copy of this file stands in front of the library that a link beside it names. That library must not be a
 * dependency, or the calls that it makes to its own exports would come here.
 */
__attribute__((constructor)) static void load_library(void) {
    Dl_info self;
    char link[PATH_MAX], target[PATH_MAX];
    dladdr(load_library, &self);
    snprintf(link, sizeof link, "%s.behind", self.dli_fname);
    library = realpath(link, target) ? dlopen(target, RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (!library) {
        fprintf(stderr, "%s must be a link to a libfabric: %s\n", link, dlerror() ?: "it leads nowhere");
        abort();
    }
}

EXPORTED uint32_t fi_version(void) {
    return REAL(fi_version)();
}

EXPORTED const char *fi_strerror(int error) {
    return REAL(fi_strerror)(error);
}

EXPORTED char *fi_tostr(const void *data, enum fi_type type) {
    return REAL(fi_tostr)(data, type);
}

EXPORTED struct fi_info *fi_dupinfo(const struct fi_info *info) {
    return REAL(fi_dupinfo)(info);
}

EXPORTED void fi_freeinfo(struct fi_info *info) {
    REAL(fi_freeinfo)(info);
}

struct fi_info *info_for_real(const struct fi_info *info) {
    struct fi_info *copy = fi_dupinfo(info);
    copy->caps &= ~FI_HMEM;
    copy->tx_attr->caps &= ~FI_HMEM;
    copy->rx_attr->caps &= ~FI_HMEM;
    copy->domain_attr->mr_mode &= ~FI_MR_HMEM;
    return copy;
}

static bool is_from(const struct fi_info *info, const char *provider) {
    return strcmp(info->fabric_attr->prov_name, provider) == 0;
}

static bool would_offer_hmem(const struct fi_info *offer, uint32_t version, const struct fi_info *hints) {
    bool needs_device_atomics = is_from(offer, "efa") && hints->caps & FI_ATOMIC;
    return !is_hmem_refused() && hints->domain_attr->mr_mode & FI_MR_HMEM
           && !(needs_device_atomics && version < FI_VERSION(1, 18));
}

static void add_hmem(struct fi_info *offer) {
    offer->caps |= FI_HMEM;
    offer->tx_attr->caps |= FI_HMEM;
    offer->rx_attr->caps |= FI_HMEM;
    offer->domain_attr->mr_mode |= FI_MR_HMEM;
    if (is_from(offer, "shm")) {
        offer->tx_attr->inject_size = 0; /* the price of FI_HMEM there, for host memory too */
    }
}

EXPORTED int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                        const struct fi_info *hints, struct fi_info **offers) {
    if (!hints || !(hints->caps & FI_HMEM)) {
        return REAL(fi_getinfo)(version, node, service, flags, hints, offers);
    }
    struct fi_info *real_hints = info_for_real(hints);
    int result = REAL(fi_getinfo)(version, node, service, flags, real_hints, offers);
    fi_freeinfo(real_hints);
    if (result) {
        return result;
    }
    for (struct fi_info **link = offers; *link;) {
        struct fi_info *offer = *link;
        if (would_offer_hmem(offer, version, hints)) {
            add_hmem(offer);
            link = &offer->next;
        } else {
            *link = offer->next;
            offer->next = NULL;
            fi_freeinfo(offer);
        }
    }
    return *offers ? 0 : -FI_ENODATA;
}

EXPORTED int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context) {
    return REAL(fi_fabric)(attr, fabric, context) ?: wrap_fabric(fabric, attr);
}
