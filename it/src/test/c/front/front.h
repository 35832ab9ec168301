/*
 * A library in front of the packaged libfabric, which makes it look as if it had been built for accelerators.
 *
 * It claims FI_HMEM, and hands the real provider the alias of simulated device memory as if it were host memory. On the
 * way it keeps a journal of registrations and transfers, and holds the caller to libfabric's rules: a call that breaks
 * one fails, and is noted as a violation. So it checks the caller, not libfabric's own code for accelerators.
 *
 * Its objects are proxies, and the real ones stay as they are, because providers call their own tables too.
 */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include <rdma/fabric.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include "../memory/simulated_memory.h"
#include "controls.h"

/* Set in the keys of device-only memory, so that an initiator in any process knows to aim at the alias. */
#define KEY_OF_DEVICE ((uint64_t)1 << 62)

struct domain {
    struct fid_domain proxy;
    struct fid_domain *real;
    char provider[32];
    uint64_t caps;
    int mr_mode;
    uint32_t api_version;
    bool single_threaded;
    atomic_int callers;
    struct region *regions;
    struct endpoint *endpoints;
    struct use *uses;
};

struct region {
    struct fid_mr proxy; /* its descriptor is the serial number, which unlike an address never comes back */
    struct fid_mr *real;
    struct domain *domain;
    uintptr_t serial;
    char *address;
    size_t length;
    uint64_t access;
    enum fi_hmem_iface iface;
    uint64_t flags;
    uint64_t allocation_id; /* 0 for ordinary memory */
    struct region *next;
};

enum operation { SEND, TAGGED_SEND, RECEIVE, WRITE, READ, ATOMIC_OPERAND, ATOMIC_RESULT };

/* A transmit of one buffer, in a form that can wait. */
struct transmit {
    enum operation operation;
    struct iovec buffer;
    void *descriptor;
    fi_addr_t peer;
    uint64_t tag;
    struct fi_rma_iov target;
    void *context;
    uint64_t data;
    uint64_t flags;
};

struct endpoint {
    struct fid_ep proxy;
    struct fid_ep *real;
    struct domain *domain;
    size_t inject_size;
    bool avoids_cuda_calls;
    bool is_holding;
    struct transmit held; /* by the inject fault */
    struct endpoint *next;
};

/* journal.c */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
int violation(const char *format, ...) __attribute__((format(printf, 1, 2))); /* returns an error for the caller */
int ordered_refusal(enum front_way way);
bool is_hmem_refused(void);
bool is_peer_access_refused(void);
bool is_inject_fault_spread(void);

/* Fills the slots of a table that jmpi has no use for, so that a new use is a violation and no crash. */
int unmodelled(void);
#define UNMODELLED ((void *)unmodelled)

/* library.c */
struct fi_info *info_for_real(const struct fi_info *info);

/* domain.c */
int wrap_fabric(struct fid_fabric **fabric, const struct fi_fabric_attr *attr);
struct domain *enter(struct domain *domain);
void leave(struct domain **domain);

/* Lasts to the end of the block, and notices a second thread where the caller has promised that there is none. */
#define ENTER(domain_) __attribute__((cleanup(leave))) struct domain *entered = enter(domain_)

static inline bool is_provider(const struct domain *domain, const char *name) {
    return strcmp(domain->provider, name) == 0;
}

/* queue.c */
int open_queue(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **queue, void *context);
struct fid *real_queue(struct fid *queue);

/* region.c */
int register_region(struct fid *domain, const struct fi_mr_attr *attr, uint64_t flags, struct fid_mr **region);
struct region *find_region(const struct domain *domain, const void *descriptor);

/* endpoint.c */
int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint, void *context);

/* messages.c and atomics.c */
extern struct fi_ops_msg message_calls;
extern struct fi_ops_tagged tagged_calls;
extern struct fi_ops_rma rma_calls;
extern struct fi_ops_atomic atomic_calls;
ssize_t release_held(struct endpoint *endpoint);

/* buffer.c */

/* A local buffer of a data call. */
struct buffer {
    enum operation operation;
    void *address;
    size_t length;
    void *descriptor;
    bool injected;

    /* Set by admit. */
    void *real_address;
    void *real_descriptor;
    struct region *region;
    bool simulated;
};

/* Checks a buffer and works out what the real provider gets. Returns 0 or an error. */
int admit(const struct endpoint *endpoint, struct buffer *buffer);

/* Notes that the real provider has taken the buffer, until it reports the context. */
void posted(struct endpoint *endpoint, const struct buffer *buffer, void *context);

void end_uses_by_context(struct domain *domain, const void *context);
void end_uses_by_endpoint(const struct endpoint *endpoint);
bool is_in_use(const struct region *region);

/* A provider calls CUDA in the caller's context. These return 0 or an error. */
int check_cuda_context(const char *call);
int check_context_for_progress(const struct domain *domain);

/* Turns a remote address and key, as a peer's front gave them out, into the real ones. */
void aim(const struct domain *domain, uint64_t *address, uint64_t *key);
