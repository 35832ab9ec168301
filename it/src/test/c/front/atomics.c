/* The data calls of atomics, which have up to three local buffers. */
#include "front.h"

enum { OPERAND, COMPARE, RESULT, BUFFERS };

struct atomic {
    struct buffer buffers[BUFFERS]; /* those that the call lacks have no address */
    size_t count;
    fi_addr_t peer;
    uint64_t remote;
    uint64_t key;
    enum fi_datatype type;
    enum fi_op op;
    void *context;
    uint64_t flags;
    bool has_flags;
};

static size_t size_of(enum fi_datatype type) {
    switch (type) {
    case FI_INT8:
    case FI_UINT8: return 1;
    case FI_INT16:
    case FI_UINT16:
    case FI_FLOAT16:
    case FI_BFLOAT16: return 2;
    case FI_INT32:
    case FI_UINT32:
    case FI_FLOAT: return 4;
    default: return 8;
    }
}

static ssize_t post_with_flags(struct fid_ep *real, const struct atomic *a) {
    struct fi_ioc ranges[BUFFERS];
    void *descriptors[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        ranges[i] = (struct fi_ioc){a->buffers[i].real_address, a->count};
        descriptors[i] = a->buffers[i].real_descriptor;
    }
    struct fi_rma_ioc target = {a->remote, a->count, a->key};
    struct fi_msg_atomic message = {ranges, descriptors, 1, a->peer, &target, 1, a->type, a->op, a->context, 0};
    if (a->buffers[COMPARE].address) {
        return fi_compare_atomicmsg(real, &message, &ranges[COMPARE], &descriptors[COMPARE], 1, &ranges[RESULT],
                                    &descriptors[RESULT], 1, a->flags);
    }
    if (a->buffers[RESULT].address) {
        return fi_fetch_atomicmsg(real, &message, &ranges[RESULT], &descriptors[RESULT], 1, a->flags);
    }
    return fi_atomicmsg(real, &message, a->flags);
}

#define REAL(index) a->buffers[index].real_address, a->buffers[index].real_descriptor
#define SOURCE a->buffers[OPERAND].real_address, a->count, a->buffers[OPERAND].real_descriptor
#define TARGET a->peer, a->remote, a->key, a->type, a->op, a->context

static ssize_t post_plain(struct fid_ep *real, const struct atomic *a) {
    if (a->buffers[COMPARE].address) {
        return fi_compare_atomic(real, SOURCE, REAL(COMPARE), REAL(RESULT), TARGET);
    }
    return a->buffers[RESULT].address ? fi_fetch_atomic(real, SOURCE, REAL(RESULT), TARGET)
                                      : fi_atomic(real, SOURCE, TARGET);
}

static ssize_t post(struct fid_ep *proxy, struct atomic *a) {
    struct endpoint *endpoint = (struct endpoint *)proxy;
    ENTER(endpoint->domain);
    ssize_t result = 0;
    for (int i = 0; i < BUFFERS && result == 0; i++) {
        struct buffer *buffer = &a->buffers[i];
        bool ignored = !buffer->address || (i == OPERAND && a->op == FI_ATOMIC_READ);
        buffer->operation = i == RESULT ? ATOMIC_RESULT : ATOMIC_OPERAND;
        buffer->length = ignored ? 0 : a->count * size_of(a->type);
        buffer->injected = i != RESULT && a->flags & FI_INJECT;
        result = admit(endpoint, buffer);
    }
    aim(endpoint->domain, &a->remote, &a->key);
    result = result ?: release_held(endpoint) ?: (a->has_flags ? post_with_flags : post_plain)(endpoint->real, a);
    for (int i = 0; i < BUFFERS && result == 0; i++) {
        posted(endpoint, &a->buffers[i], a->context);
    }
    return result;
}

#define BUFFER(address_, descriptor_) {.address = (void *)(address_), .descriptor = descriptor_}
#define FIRST_OF(ranges, descriptors) BUFFER(ranges ? ranges->addr : NULL, descriptors ? *descriptors : NULL)

static ssize_t compare(struct fid_ep *proxy, const void *operand, size_t count, void *descriptor, const void *expected,
                       void *expected_descriptor, void *result, void *result_descriptor, fi_addr_t peer,
                       uint64_t remote, uint64_t key, enum fi_datatype type, enum fi_op op, void *context) {
    struct atomic a = {
        {BUFFER(operand, descriptor), BUFFER(expected, expected_descriptor), BUFFER(result, result_descriptor)},
        count, peer, remote, key, type, op, context, .has_flags = false};
    return post(proxy, &a);
}

static ssize_t fetch(struct fid_ep *proxy, const void *operand, size_t count, void *descriptor, void *result,
                     void *result_descriptor, fi_addr_t peer, uint64_t remote, uint64_t key, enum fi_datatype type,
                     enum fi_op op, void *context) {
    return compare(proxy, operand, count, descriptor, NULL, NULL, result, result_descriptor, peer, remote, key, type,
                   op, context);
}

static ssize_t update(struct fid_ep *proxy, const void *operand, size_t count, void *descriptor, fi_addr_t peer,
                      uint64_t remote, uint64_t key, enum fi_datatype type, enum fi_op op, void *context) {
    return fetch(proxy, operand, count, descriptor, NULL, NULL, peer, remote, key, type, op, context);
}

static ssize_t compare_message(struct fid_ep *proxy, const struct fi_msg_atomic *m, const struct fi_ioc *expected,
                               void **expected_descriptors, size_t expected_count, struct fi_ioc *results,
                               void **result_descriptors, size_t result_count, uint64_t flags) {
    if (m->iov_count != 1 || m->rma_iov_count != 1 || expected_count > 1 || result_count > 1) {
        return unmodelled();
    }
    struct atomic a = {
        {FIRST_OF(m->msg_iov, m->desc), FIRST_OF(expected, expected_descriptors), FIRST_OF(results, result_descriptors)},
        m->rma_iov->count, m->addr, m->rma_iov->addr, m->rma_iov->key, m->datatype, m->op, m->context, flags, true};
    return post(proxy, &a);
}

static ssize_t fetch_message(struct fid_ep *proxy, const struct fi_msg_atomic *message, struct fi_ioc *results,
                             void **descriptors, size_t count, uint64_t flags) {
    return compare_message(proxy, message, NULL, NULL, 0, results, descriptors, count, flags);
}

static ssize_t update_message(struct fid_ep *proxy, const struct fi_msg_atomic *message, uint64_t flags) {
    return fetch_message(proxy, message, NULL, NULL, 0, flags);
}

static int can_update(struct fid_ep *proxy, enum fi_datatype type, enum fi_op op, size_t *count) {
    return fi_atomicvalid(((struct endpoint *)proxy)->real, type, op, count);
}

static int can_fetch(struct fid_ep *proxy, enum fi_datatype type, enum fi_op op, size_t *count) {
    return fi_fetch_atomicvalid(((struct endpoint *)proxy)->real, type, op, count);
}

static int can_compare(struct fid_ep *proxy, enum fi_datatype type, enum fi_op op, size_t *count) {
    return fi_compare_atomicvalid(((struct endpoint *)proxy)->real, type, op, count);
}

struct fi_ops_atomic atomic_calls = {
    sizeof atomic_calls, update,  UNMODELLED, update_message,  UNMODELLED, fetch,     UNMODELLED,
    fetch_message,       compare, UNMODELLED, compare_message, can_update, can_fetch, can_compare,
};
