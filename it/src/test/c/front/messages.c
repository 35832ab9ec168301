/* The data calls of messages and RMA. */
#include "front.h"

/* The body of a data call with one local buffer, which the real call finds in "buffer". */
#define FORWARD(context, call, ...)                                                                                    \
    struct endpoint *endpoint = (struct endpoint *)proxy;                                                              \
    ENTER(endpoint->domain);                                                                                           \
    struct buffer buffer = {__VA_ARGS__};                                                                              \
    ssize_t result = admit(endpoint, &buffer) ?: release_held(endpoint) ?: (call);                                     \
    if (result == 0) {                                                                                                 \
        posted(endpoint, &buffer, context);                                                                            \
    }                                                                                                                  \
    return result

#define PLAIN(operation_) .operation = operation_, .address = (void *)address, .length = length, .descriptor = descriptor
#define INJECTED(operation_) .operation = operation_, .address = (void *)address, .length = length, .injected = true
#define REAL_BUFFER buffer.real_address, length, buffer.real_descriptor

static ssize_t post_really(struct fid_ep *real, struct transmit *t) {
    struct fi_msg message = {&t->buffer, &t->descriptor, 1, t->peer, t->context, t->data};
    struct fi_msg_tagged tagged = {&t->buffer, &t->descriptor, 1, t->peer, t->tag, 0, t->context, t->data};
    struct fi_msg_rma rma = {&t->buffer, &t->descriptor, 1, t->peer, &t->target, 1, t->context, t->data};
    switch (t->operation) {
    case SEND: return fi_sendmsg(real, &message, t->flags);
    case TAGGED_SEND: return fi_tsendmsg(real, &tagged, t->flags);
    case WRITE: return fi_writemsg(real, &rma, t->flags);
    default: return fi_readmsg(real, &rma, t->flags);
    }
}

ssize_t release_held(struct endpoint *endpoint) {
    ssize_t result = endpoint->is_holding ? post_really(endpoint->real, &endpoint->held) : 0;
    endpoint->is_holding = result == -FI_EAGAIN;
    return result;
}

/*
 * Before 2.0, efa let the card read a buffer after the call had returned, in spite of FI_INJECT, if it came with a
 * descriptor. Here the card is always late: it reads at the endpoint's next call.
 */
static ssize_t post_or_hold(struct endpoint *endpoint, struct transmit transmit, const struct buffer *buffer) {
    bool faulty = is_inject_fault_spread() || (is_provider(endpoint->domain, "efa") && fi_version() < FI_VERSION(2, 0));
    transmit.buffer.iov_base = buffer->real_address;
    transmit.descriptor = buffer->real_descriptor;
    if (faulty && buffer->injected && buffer->region) {
        endpoint->held = transmit;
        endpoint->is_holding = true;
        return 0;
    }
    return post_really(endpoint->real, &transmit);
}

static ssize_t transmit(struct fid_ep *proxy, struct transmit t) {
    FORWARD(t.context, post_or_hold(endpoint, t, &buffer), .operation = t.operation, .address = t.buffer.iov_base,
            .length = t.buffer.iov_len, .descriptor = t.descriptor, .injected = t.flags & FI_INJECT);
}

/* The fields that all of libfabric's message structs have. */
#define TRANSMIT_OF(operation_, message)                                                                               \
    .operation = operation_, .buffer = *message->msg_iov, .descriptor = message->desc ? *message->desc : NULL,         \
    .peer = message->addr, .context = message->context, .data = message->data, .flags = flags

static ssize_t receive(struct fid_ep *proxy, void *address, size_t length, void *descriptor, fi_addr_t peer,
                       void *context) {
    FORWARD(context, fi_recv(endpoint->real, REAL_BUFFER, peer, context), PLAIN(RECEIVE));
}

static ssize_t send_plain(struct fid_ep *proxy, const void *address, size_t length, void *descriptor, fi_addr_t peer,
                          void *context) {
    FORWARD(context, fi_send(endpoint->real, REAL_BUFFER, peer, context), PLAIN(SEND));
}

static ssize_t send_message(struct fid_ep *proxy, const struct fi_msg *message, uint64_t flags) {
    return message->iov_count != 1 ? unmodelled() : transmit(proxy, (struct transmit){TRANSMIT_OF(SEND, message)});
}

static ssize_t inject(struct fid_ep *proxy, const void *address, size_t length, fi_addr_t peer) {
    FORWARD(NULL, fi_inject(endpoint->real, address, length, peer), INJECTED(SEND));
}

struct fi_ops_msg message_calls = {sizeof message_calls, receive,      UNMODELLED, UNMODELLED, send_plain,
                                   UNMODELLED,           send_message, inject,     UNMODELLED, UNMODELLED};

static ssize_t receive_tagged(struct fid_ep *proxy, void *address, size_t length, void *descriptor, fi_addr_t peer,
                              uint64_t tag, uint64_t ignore, void *context) {
    FORWARD(context, fi_trecv(endpoint->real, REAL_BUFFER, peer, tag, ignore, context), PLAIN(RECEIVE));
}

static ssize_t send_tagged(struct fid_ep *proxy, const void *address, size_t length, void *descriptor, fi_addr_t peer,
                           uint64_t tag, void *context) {
    FORWARD(context, fi_tsend(endpoint->real, REAL_BUFFER, peer, tag, context), PLAIN(TAGGED_SEND));
}

static ssize_t send_tagged_message(struct fid_ep *proxy, const struct fi_msg_tagged *message, uint64_t flags) {
    if (message->iov_count != 1) {
        return unmodelled();
    }
    return transmit(proxy, (struct transmit){TRANSMIT_OF(TAGGED_SEND, message), .tag = message->tag});
}

static ssize_t inject_tagged(struct fid_ep *proxy, const void *address, size_t length, fi_addr_t peer, uint64_t tag) {
    FORWARD(NULL, fi_tinject(endpoint->real, address, length, peer, tag), INJECTED(TAGGED_SEND));
}

struct fi_ops_tagged tagged_calls = {sizeof tagged_calls, receive_tagged,      UNMODELLED,    UNMODELLED, send_tagged,
                                     UNMODELLED,          send_tagged_message, inject_tagged, UNMODELLED, UNMODELLED};

static ssize_t read_plain(struct fid_ep *proxy, void *address, size_t length, void *descriptor, fi_addr_t peer,
                          uint64_t remote, uint64_t key, void *context) {
    aim(((struct endpoint *)proxy)->domain, &remote, &key);
    FORWARD(context, fi_read(endpoint->real, REAL_BUFFER, peer, remote, key, context), PLAIN(READ));
}

static ssize_t write_plain(struct fid_ep *proxy, const void *address, size_t length, void *descriptor, fi_addr_t peer,
                           uint64_t remote, uint64_t key, void *context) {
    aim(((struct endpoint *)proxy)->domain, &remote, &key);
    FORWARD(context, fi_write(endpoint->real, REAL_BUFFER, peer, remote, key, context), PLAIN(WRITE));
}

static ssize_t inject_write(struct fid_ep *proxy, const void *address, size_t length, fi_addr_t peer, uint64_t remote,
                            uint64_t key) {
    aim(((struct endpoint *)proxy)->domain, &remote, &key);
    FORWARD(NULL, fi_inject_write(endpoint->real, address, length, peer, remote, key), INJECTED(WRITE));
}

static ssize_t rma_message(struct fid_ep *proxy, enum operation operation, const struct fi_msg_rma *message,
                           uint64_t flags) {
    if (message->iov_count != 1 || message->rma_iov_count != 1) {
        return unmodelled();
    }
    struct transmit t = {TRANSMIT_OF(operation, message), .target = *message->rma_iov};
    aim(((struct endpoint *)proxy)->domain, &t.target.addr, &t.target.key);
    return transmit(proxy, t);
}

static ssize_t read_message(struct fid_ep *proxy, const struct fi_msg_rma *message, uint64_t flags) {
    return rma_message(proxy, READ, message, flags);
}

static ssize_t write_message(struct fid_ep *proxy, const struct fi_msg_rma *message, uint64_t flags) {
    return rma_message(proxy, WRITE, message, flags);
}

struct fi_ops_rma rma_calls = {sizeof rma_calls, read_plain,    UNMODELLED,   read_message, write_plain,
                               UNMODELLED,       write_message, inject_write, UNMODELLED,   UNMODELLED};
