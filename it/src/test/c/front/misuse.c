/*
 * Breaks each rule that the front enforces, in ways that jmpi's binding cannot, and prints what came of it: one line for
 * each, with the violation or the bytes that arrived. FrontTest reads them. It talks to itself over tcp on loopback.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "front.h"

enum { SIZE = 4096, NO_FD = -1 };

static struct fid_domain *domain;
static struct fid_ep *endpoint;
static struct fid_cq *queue;
static fi_addr_t self;
static struct fi_context2 contexts[2];

#define MUST(call) must(call, #call)

static void must(ssize_t result, const char *call) {
    if (result < 0) {
        printf("%s: %s\n%s", call, fi_strerror((int)-result), front_journal());
        exit(1);
    }
}

static void open_self(void) {
    struct fi_info *hints = fi_allocinfo(), *info;
    hints->caps = FI_MSG | FI_HMEM;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->mr_mode = FI_MR_HMEM;
    hints->fabric_attr->prov_name = strdup("tcp");
    MUST(fi_getinfo(fi_version(), "127.0.0.1", NULL, FI_SOURCE, hints, &info));
    struct fid_fabric *fabric;
    struct fid_av *addresses;
    MUST(fi_fabric(info->fabric_attr, &fabric, NULL));
    MUST(fi_domain(fabric, info, &domain, NULL));
    MUST(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_CONTEXT}, &queue, NULL));
    MUST(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &addresses, NULL));
    MUST(fi_endpoint(domain, info, &endpoint, NULL));
    MUST(fi_ep_bind(endpoint, &queue->fid, FI_SEND | FI_RECV));
    MUST(fi_ep_bind(endpoint, &addresses->fid, 0));
    MUST(fi_enable(endpoint));
    char name[FI_NAME_MAX];
    MUST(fi_getname(&endpoint->fid, name, &(size_t){sizeof name}));
    MUST(fi_av_insert(addresses, name, 1, &self, 0, NULL));
}

static struct simulated_allocation allocate(enum simulated_kind kind) {
    struct simulated_allocation allocation = {.length = SIZE, .iface = FI_HMEM_CUDA, .device = 1, .kind = kind};
    MUST(simulated_allocate(&allocation) ? 0 : -FI_ENOMEM);
    return allocation;
}

static struct fid_mr *try_register(struct fi_mr_attr attr, uint64_t flags) {
    static uint64_t key;
    attr.iov_count = 1;
    attr.access = FI_SEND | FI_RECV;
    attr.requested_key = ++key;
    struct fid_mr *region = NULL;
    fi_mr_regattr(domain, &attr, flags, &region);
    return region;
}

static struct fid_mr *by_address(void *address, enum fi_hmem_iface iface, int device, uint64_t flags) {
    struct iovec range = {address, SIZE};
    return try_register((struct fi_mr_attr){.mr_iov = &range, .iface = iface, .device.reserved = device}, flags);
}

static struct fid_mr *by_dmabuf(int fd, uint64_t offset, void *base) {
    struct fi_mr_dmabuf dmabuf = {fd, offset, 8, base};
    return try_register((struct fi_mr_attr){.dmabuf = &dmabuf, .iface = FI_HMEM_CUDA, .device.reserved = 1},
                        FI_HMEM_DEVICE_ONLY | FI_MR_DMABUF);
}

static void report(const char *misuse) {
    char *journal = front_journal();
    const char *found = strstr(journal, "violation ");
    const char *verdict = found ? found + strlen("violation ") : "allowed";
    printf("%s: %.*s\n", misuse, (int)strcspn(verdict, "\n"), verdict);
    free(journal);
    front_reset();
}

#define TRY(misuse, call) ((void)(call), report(misuse))

static void misregister(void) {
    struct simulated_allocation device = allocate(SIMULATED_DEVICE_ONLY), unified = allocate(SIMULATED_UNIFIED);
    TRY("right flags", by_address(device.base, FI_HMEM_CUDA, 1, FI_HMEM_DEVICE_ONLY));
    TRY("unified", by_address(unified.base, FI_HMEM_CUDA, 1, FI_HMEM_DEVICE_ONLY));
    TRY("no iface", by_address(device.base, FI_HMEM_SYSTEM, 0, 0));
    TRY("wrong iface", by_address(device.base, FI_HMEM_ROCR, 1, FI_HMEM_DEVICE_ONLY));
    TRY("wrong device", by_address(device.base, FI_HMEM_CUDA, 0, FI_HMEM_DEVICE_ONLY));
    TRY("too long", by_address(device.base + 1, FI_HMEM_CUDA, 1, FI_HMEM_DEVICE_ONLY));
    TRY("right dmabuf", by_dmabuf(device.fd, 64, device.base));
    TRY("wrong base", by_dmabuf(device.fd, 0, device.base + 64));
    TRY("wrong dmabuf", by_dmabuf(unified.fd, 64, device.base));
    TRY("closed dmabuf", by_dmabuf(NO_FD, 64, device.base));
}

static void missend(void) {
    struct simulated_allocation device = allocate(SIMULATED_DEVICE_ONLY);
    struct fid_mr *region = by_address(device.base, FI_HMEM_CUDA, 1, FI_HMEM_DEVICE_ONLY);
    void *descriptor = fi_mr_desc(region);
    TRY("unregistered", fi_send(endpoint, device.base, 8, NULL, self, contexts));
    TRY("injected", fi_inject(endpoint, device.base, 8, self));
    TRY("overrun", fi_send(endpoint, device.base + 1, SIZE, descriptor, self, contexts));

    MUST(fi_trecv(endpoint, device.base, 8, descriptor, FI_ADDR_UNSPEC, 0, 0, contexts));
    TRY("closed in use", fi_close(&region->fid));

    simulated_free(device.base);
    device = allocate(SIMULATED_DEVICE_ONLY);
    TRY("stale", fi_send(endpoint, device.base, 8, descriptor, self, contexts));

    region = by_address(device.base, FI_HMEM_CUDA, 1, FI_HMEM_DEVICE_ONLY);
    descriptor = fi_mr_desc(region);
    MUST(fi_close(&region->fid));
    TRY("closed", fi_send(endpoint, device.base, 8, descriptor, self, contexts));
}

static void inject_and_overwrite(const char *label, bool with_descriptor) {
    static char source[SIZE];
    char arrived[8];
    struct fid_mr *region = by_address(source, FI_HMEM_SYSTEM, 0, 0);
    void *descriptor = with_descriptor ? fi_mr_desc(region) : NULL;
    struct fi_msg message = {&(struct iovec){source, sizeof arrived}, &descriptor, 1, self, &contexts[0], 0};
    struct fi_cq_entry entry;
    strcpy(source, "before");
    MUST(fi_recv(endpoint, arrived, sizeof arrived, NULL, FI_ADDR_UNSPEC, &contexts[1]));
    while (fi_sendmsg(endpoint, &message, FI_INJECT | FI_COMPLETION) == -FI_EAGAIN) {
        fi_cq_read(queue, &entry, 0);
    }
    strcpy(source, "after");
    for (int ended = 0; ended < 2;) {
        ended += fi_cq_read(queue, &entry, 1) == 1;
    }
    printf("%s: %s\n", label, arrived);
}

int main(void) {
    alarm(60);
    open_self();
    misregister();
    missend();
    inject_and_overwrite("sound inject", true);
    front_spread_inject_fault();
    inject_and_overwrite("faulty inject", true);
    inject_and_overwrite("faulty inject without a descriptor", false);
    return 0;
}
