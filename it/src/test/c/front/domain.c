/* The proxies of fabrics and domains. Address vectors and event queues need none. */
#include <stdio.h>
#include <stdlib.h>

#include "front.h"

struct fabric {
    struct fid_fabric proxy;
    struct fid_fabric *real;
};

struct domain *enter(struct domain *domain) {
    if (domain->callers++ > 0 && domain->single_threaded) {
        violation("two threads at once in a domain of FI_THREAD_DOMAIN");
    }
    return domain;
}

void leave(struct domain **domain) {
    (*domain)->callers--;
}

static int open_addresses(struct fid_domain *proxy, struct fi_av_attr *attr, struct fid_av **av, void *context) {
    return fi_av_open(((struct domain *)proxy)->real, attr, av, context);
}

static int query_atomic(struct fid_domain *proxy, enum fi_datatype type, enum fi_op op, struct fi_atomic_attr *attr,
                        uint64_t flags) {
    return fi_query_atomic(((struct domain *)proxy)->real, type, op, attr, flags);
}

static int close_domain(struct fid *proxy) {
    struct domain *domain = (struct domain *)proxy;
    if (domain->regions || domain->endpoints) {
        return violation("a domain closed before its %s", domain->regions ? "registrations" : "endpoints");
    }
    int result = fi_close(&domain->real->fid);
    if (result == 0) {
        free(domain);
    }
    return result;
}

static struct fi_ops domain_basics = {sizeof domain_basics, close_domain, UNMODELLED, UNMODELLED,
                                      UNMODELLED,           UNMODELLED,   UNMODELLED};

static struct fi_ops_domain domain_calls = {
    sizeof domain_calls, open_addresses, open_queue, open_endpoint, UNMODELLED, UNMODELLED,
    UNMODELLED,          UNMODELLED,     UNMODELLED, query_atomic,  UNMODELLED, UNMODELLED,
};

static struct fi_ops_mr registration_calls = {sizeof registration_calls, UNMODELLED, UNMODELLED, register_region};

static int open_domain(struct fid_fabric *proxy, struct fi_info *info, struct fid_domain **opened, void *context) {
    struct fi_info *real_info = info_for_real(info);
    struct fid_domain *real;
    int result = fi_domain(((struct fabric *)proxy)->real, real_info, &real, context);
    fi_freeinfo(real_info);
    if (result) {
        return result;
    }
    struct domain *domain = malloc(sizeof *domain);
    *domain = (struct domain){
        .proxy = {{FI_CLASS_DOMAIN, context, &domain_basics}, &domain_calls, &registration_calls},
        .real = real,
        .caps = info->caps,
        .mr_mode = info->domain_attr->mr_mode,
        .api_version = proxy->api_version,
        .single_threaded = info->domain_attr->threading == FI_THREAD_DOMAIN,
    };
    const char *stack = info->fabric_attr->prov_name;
    snprintf(domain->provider, sizeof domain->provider, "%.*s", (int)strcspn(stack, ";"), stack);
    *opened = &domain->proxy;
    return 0;
}

static int open_events(struct fid_fabric *proxy, struct fi_eq_attr *attr, struct fid_eq **events, void *context) {
    return fi_eq_open(((struct fabric *)proxy)->real, attr, events, context);
}

static int close_fabric(struct fid *proxy) {
    int result = fi_close(&((struct fabric *)proxy)->real->fid);
    if (result == 0) {
        free(proxy);
    }
    return result;
}

static struct fi_ops fabric_basics = {sizeof fabric_basics, close_fabric, UNMODELLED, UNMODELLED,
                                      UNMODELLED,           UNMODELLED,   UNMODELLED};

static struct fi_ops_fabric fabric_calls = {sizeof fabric_calls, open_domain, UNMODELLED, open_events,
                                            UNMODELLED,          UNMODELLED,  UNMODELLED};

int wrap_fabric(struct fid_fabric **opened, const struct fi_fabric_attr *attr) {
    struct fabric *fabric = malloc(sizeof *fabric);
    *fabric = (struct fabric){
        .proxy = {{FI_CLASS_FABRIC, (*opened)->fid.context, &fabric_basics}, &fabric_calls, attr->api_version},
        .real = *opened,
    };
    *opened = &fabric->proxy;
    return 0;
}
