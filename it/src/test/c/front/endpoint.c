/* The proxy of an endpoint, but for its data calls. */
#include <stdlib.h>

#include "front.h"

static struct fid_ep *real(struct fid *proxy) {
    return ((struct endpoint *)proxy)->real;
}

static int close_endpoint(struct fid *proxy) {
    struct endpoint *endpoint = (struct endpoint *)proxy;
    ENTER(endpoint->domain);
    int result = fi_close(&endpoint->real->fid);
    end_uses_by_endpoint(endpoint);
    struct endpoint **link = &endpoint->domain->endpoints;
    while (*link != endpoint) {
        link = &(*link)->next;
    }
    *link = endpoint->next;
    free(endpoint);
    return result;
}

static int bind_to(struct fid *proxy, struct fid *other, uint64_t flags) {
    return fi_ep_bind(real(proxy), other->fclass == FI_CLASS_CQ ? real_queue(other) : other, flags);
}

static int control(struct fid *proxy, int command, void *argument) {
    return fi_control(&real(proxy)->fid, command, argument);
}

static ssize_t cancel(struct fid *proxy, void *context) {
    ENTER(((struct endpoint *)proxy)->domain);
    return fi_cancel(&real(proxy)->fid, context);
}

static int get_option(struct fid *proxy, int level, int name, void *value, size_t *length) {
    return fi_getopt(&real(proxy)->fid, level, name, value, length);
}

/* The real provider would refuse the options for accelerators. */
static int set_option(struct fid *proxy, int level, int name, const void *value, size_t length) {
    bool hmem = ((struct endpoint *)proxy)->domain->caps & FI_HMEM;
    if (hmem && name == FI_OPT_FI_HMEM_P2P) {
        return length == sizeof(int) ? 0 : violation("FI_OPT_FI_HMEM_P2P takes an int");
    }
    if (hmem && name == FI_OPT_CUDA_API_PERMITTED && fi_version() >= FI_VERSION(1, 18)) {
        if (length != sizeof(bool)) {
            return violation("FI_OPT_CUDA_API_PERMITTED takes a bool");
        }
        ((struct endpoint *)proxy)->avoids_cuda_calls = !*(const bool *)value && !is_peer_access_refused();
        return is_peer_access_refused() ? -FI_EOPNOTSUPP : 0;
    }
    return fi_setopt(&real(proxy)->fid, level, name, value, length);
}

static int set_name(struct fid *proxy, void *name, size_t length) {
    return fi_setname(&real(proxy)->fid, name, length);
}

static int get_name(struct fid *proxy, void *name, size_t *length) {
    return fi_getname(&real(proxy)->fid, name, length);
}

static struct fi_ops basics = {sizeof basics, close_endpoint, bind_to, control, UNMODELLED, UNMODELLED, UNMODELLED};

static struct fi_ops_ep calls = {sizeof calls, cancel,     get_option, set_option,
                                 UNMODELLED,   UNMODELLED, UNMODELLED, UNMODELLED};

static struct fi_ops_cm naming_calls = {sizeof naming_calls, set_name,   get_name,   UNMODELLED, UNMODELLED,
                                        UNMODELLED,          UNMODELLED, UNMODELLED, UNMODELLED, UNMODELLED};

int open_endpoint(struct fid_domain *proxy, struct fi_info *info, struct fid_ep **opened, void *context) {
    struct domain *domain = (struct domain *)proxy;
    struct fi_info *real_info = info_for_real(info);
    struct fid_ep *real_endpoint;
    int result = fi_endpoint(domain->real, real_info, &real_endpoint, context);
    fi_freeinfo(real_info);
    if (result) {
        return result;
    }
    struct endpoint *endpoint = malloc(sizeof *endpoint);
    *endpoint = (struct endpoint){
        .proxy = {{FI_CLASS_EP, context, &basics}, &calls, &naming_calls, &message_calls, &rma_calls, &tagged_calls,
                  &atomic_calls, NULL},
        .real = real_endpoint,
        .domain = domain,
        .inject_size = info->tx_attr->inject_size,
        .next = domain->endpoints,
    };
    domain->endpoints = endpoint;
    *opened = &endpoint->proxy;
    return 0;
}
