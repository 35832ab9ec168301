/* The proxy of a completion queue, which learns when a registration is no longer in use. */
#include <stdlib.h>

#include "front.h"

struct queue {
    struct fid_cq proxy;
    struct fid_cq *real;
    struct domain *domain;
    size_t entry_size;
};

static size_t entry_size(enum fi_cq_format format) {
    switch (format) {
    case FI_CQ_FORMAT_MSG: return sizeof(struct fi_cq_msg_entry);
    case FI_CQ_FORMAT_DATA: return sizeof(struct fi_cq_data_entry);
    case FI_CQ_FORMAT_TAGGED: return sizeof(struct fi_cq_tagged_entry);
    default: return sizeof(struct fi_cq_entry);
    }
}

static ssize_t read_entries(struct fid_cq *proxy, void *entries, size_t room) {
    struct queue *queue = (struct queue *)proxy;
    ENTER(queue->domain);
    for (struct endpoint *endpoint = queue->domain->endpoints; endpoint; endpoint = endpoint->next) {
        release_held(endpoint);
    }
    check_context_for_progress(queue->domain);
    ssize_t count = fi_cq_read(queue->real, entries, room);
    for (ssize_t i = 0; i < count; i++) {
        const struct fi_cq_entry *entry = (void *)((char *)entries + i * queue->entry_size);
        end_uses_by_context(queue->domain, entry->op_context);
    }
    return count;
}

static ssize_t read_error(struct fid_cq *proxy, struct fi_cq_err_entry *entry, uint64_t flags) {
    struct queue *queue = (struct queue *)proxy;
    ENTER(queue->domain);
    ssize_t count = fi_cq_readerr(queue->real, entry, flags);
    if (count > 0) {
        end_uses_by_context(queue->domain, entry->op_context);
    }
    return count;
}

static const char *describe(struct fid_cq *proxy, int error, const void *data, char *text, size_t room) {
    return fi_cq_strerror(((struct queue *)proxy)->real, error, data, text, room);
}

static int close_queue(struct fid *proxy) {
    int result = fi_close(real_queue(proxy));
    if (result == 0) {
        free(proxy);
    }
    return result;
}

static struct fi_ops basics = {sizeof basics, close_queue, UNMODELLED, UNMODELLED, UNMODELLED, UNMODELLED, UNMODELLED};

static struct fi_ops_cq calls = {sizeof calls, read_entries, UNMODELLED, read_error,
                                 UNMODELLED,   UNMODELLED,   UNMODELLED, describe};

int open_queue(struct fid_domain *proxy, struct fi_cq_attr *attr, struct fid_cq **opened, void *context) {
    struct domain *domain = (struct domain *)proxy;
    struct fid_cq *real;
    int result = fi_cq_open(domain->real, attr, &real, context);
    if (result) {
        return result;
    }
    struct queue *queue = malloc(sizeof *queue);
    *queue = (struct queue){{{FI_CLASS_CQ, context, &basics}, &calls}, real, domain, entry_size(attr->format)};
    *opened = &queue->proxy;
    return 0;
}

struct fid *real_queue(struct fid *proxy) {
    return &((struct queue *)proxy)->real->fid;
}
