/* Does one piece of work, with the checks that both cards would make. */
#include "device.h"

#include <errno.h>

/* Work whose local keys have been checked. */
struct transfer {
    const struct work *work;
    struct card_address source;
    struct iovec local[SEND_SGES];
    int count;
    size_t length;
};

static bool is_send(const struct work *work) {
    return work->opcode == IBV_WR_SEND || work->opcode == IBV_WR_SEND_WITH_IMM;
}

static enum status gather(const struct work *work, struct transfer *transfer) {
    const struct ibv_qp *qp = &work->sender->verbs.qp_base;
    *transfer = (struct transfer){
        .work = work,
        .source = address_of_card(card_of(qp->context)),
        .local = {{(void *)work->inline_bytes, work->inline_length}},
        .count = work->count > 0 ? work->count : 1,
        .length = work->inline_length,
    };
    if (!is_send(work) && (!has_rdma || (controls[READS_ONLY] && work->opcode != IBV_WR_RDMA_READ))) {
        return UNSUPPORTED_OPERATION;
    }
    unsigned access = work->opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_LOCAL_WRITE : 0;
    struct host *own = own_host();
    bool valid = true;
    lock_host(own);
    for (int i = 0; i < work->count && valid; i++) {
        valid = work->sges[i].length == 0 || translate(own, qp->pd->handle, work->sges[i], access, &transfer->local[i]);
        transfer->length += work->sges[i].length;
    }
    unlock_host(own);
    if (!valid) {
        return BAD_LOCAL_KEY;
    }
    return transfer->length > (is_send(work) ? MTU : MAX_RDMA_BYTES) ? TOO_LONG : OK;
}

/* A card would go on using the pages of memory that was freed while registered. Here that is an error, to be seen. */
static enum status copy(const struct transfer *transfer, const struct iovec *remote, int count) {
    const struct work *work = transfer->work;
    ssize_t copied = (work->opcode == IBV_WR_RDMA_READ ? process_vm_readv : process_vm_writev)(
        work->to.address.pid, transfer->local, (unsigned long)transfer->count, remote, (unsigned long)count, 0);
    if (copied == (ssize_t)transfer->length) {
        return OK;
    }
    if (copied < 0 && errno == EPERM) {
        die("it needs process_vm_writev, which this host refuses");
    }
    return copied < 0 && errno == ESRCH ? UNRESPONSIVE : REMOTE_ABORT;
}

static bool is_alive(pid_t pid) {
    char byte;
    struct iovec local = {&byte, 1}, nowhere = {NULL, 1};
    return process_vm_readv(pid, &local, 1, &nowhere, 1, 0) >= 0 || errno != ESRCH;
}

static void consume_receive(
    const struct transfer *transfer, struct queue_pair *pair, enum ibv_wc_opcode opcode, enum status status) {
    const struct work *work = transfer->work;
    struct completion completion = {
        .id = pair->receives[pair->consumed++ % RECEIVE_DEPTH].id,
        .opcode = opcode,
        .status = status,
        .qp = work->to.qp,
        .length = (uint32_t)transfer->length,
        .source_qp = work->sender->verbs.qp_base.qp_num,
        .source_ah = find_ah(work->to.host, pair->pd, transfer->source),
        .source = transfer->source,
        .flags = work->opcode == IBV_WR_SEND ? 0 : IBV_WC_WITH_IMM,
        .immediate = work->immediate,
        .card = pair->card,
        .crossings = work->crossings + 1,
    };
    push_completion(work->to.host, pair->receive_cq, &completion);
}

static enum status send_packet(const struct transfer *transfer, struct queue_pair *pair) {
    const struct receive *receive = &pair->receives[pair->consumed % RECEIVE_DEPTH];
    struct iovec remote[RECEIVE_SGES];
    size_t room = 0;
    for (int i = 0; i < receive->count; i++) {
        if (!translate(transfer->work->to.host, pair->pd, receive->sges[i], IBV_ACCESS_LOCAL_WRITE, &remote[i])) {
            consume_receive(transfer, pair, IBV_WC_RECV, BAD_LOCAL_KEY);
            return REMOTE_ABORT;
        }
        room += remote[i].iov_len;
    }
    if (transfer->length > room) {
        consume_receive(transfer, pair, IBV_WC_RECV, TOO_LONG);
        return RECEIVE_TOO_SHORT;
    }
    enum status status = copy(transfer, remote, receive->count);
    if (status == OK) {
        consume_receive(transfer, pair, IBV_WC_RECV, OK);
        counters[SENDS]++;
    }
    return status;
}

static enum status access_memory(const struct transfer *transfer, struct queue_pair *pair) {
    const struct work *work = transfer->work;
    if (find_ah(work->to.host, pair->pd, transfer->source) == UNKNOWN_AH) {
        return UNKNOWN_PEER;
    }
    bool reads = work->opcode == IBV_WR_RDMA_READ;
    struct ibv_sge range = {work->remote_address, (uint32_t)transfer->length, work->remote_key};
    struct iovec remote;
    if (!translate(work->to.host, pair->pd, range, reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE, &remote)) {
        return BAD_REMOTE_KEY;
    }
    enum status status = copy(transfer, &remote, 1);
    if (status == OK) {
        counters[reads ? READS : WRITES]++;
        if (work->opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
            consume_receive(transfer, pair, IBV_WC_RECV_RDMA_WITH_IMM, OK);
        }
    }
    return status;
}

static enum status arrive(const struct transfer *transfer) {
    const struct work *work = transfer->work;
    struct queue_pair *pair = &work->to.host->qps[work->to.qp % MAX_QPS];
    if (work->to.qp >= MAX_QPS || !pair->ready || pair->card != work->to.address.card || pair->qkey != work->to.qkey) {
        return BAD_DESTINATION;
    }
    if ((is_send(work) || work->opcode == IBV_WR_RDMA_WRITE_WITH_IMM) && pair->consumed == pair->posted) {
        counters[NOT_READY]++;
        return is_alive(work->to.address.pid) ? RECEIVER_NOT_READY : UNRESPONSIVE;
    }
    return is_send(work) ? send_packet(transfer, pair) : access_memory(transfer, pair);
}

static bool is_watched(uint64_t address) {
    return address >= (uint64_t)controls[WATCHED_START] && address < (uint64_t)controls[WATCHED_END];
}

static void count_bytes(const struct transfer *transfer) {
    const struct work *work = transfer->work;
    struct card_counters *own = &own_host()->cards[transfer->source.card];
    struct card_counters *peers = &work->to.host->cards[work->to.address.card];
    bool reads = work->opcode == IBV_WR_RDMA_READ;
    (reads ? peers : own)->bytes_out += (long)transfer->length;
    (reads ? own : peers)->bytes_in += (long)transfer->length;
    for (int i = 0; i < work->count; i++) {
        counters[WATCHED_BYTES] += is_watched(work->sges[i].addr) ? work->sges[i].length : 0;
    }
    counters[WATCHED_BYTES] += !is_send(work) && is_watched(work->remote_address) ? (long)transfer->length : 0;
}

static enum status attempt(const struct work *work) {
    struct transfer transfer;
    enum status status = gather(work, &transfer);
    if (status != OK) {
        return status;
    }
    if (!work->to.host || controls[TRAFFIC] == BOUNCES || controls[CARDS_DOWN] >> transfer.source.card & 1) {
        return UNREACHABLE;
    }
    lock_host(work->to.host);
    status = arrive(&transfer);
    if (status == OK) {
        count_bytes(&transfer);
    }
    unlock_host(work->to.host);
    return status;
}

void try_deliver(struct work *work) {
    struct sender *sender = work->sender;
    enum status status = attempt(work);
    if (status == RECEIVER_NOT_READY && sender->rnr_retry == RETRY_FOREVER) {
        return;
    }
    if ((status == UNRESPONSIVE || status == UNREACHABLE) && wire_millis() - work->posted_at < controls[ERROR_MILLIS]) {
        return;
    }
    if (work->sequence < sender->newest_delivered) {
        counters[OVERTAKEN]++;
    } else {
        sender->newest_delivered = work->sequence;
    }
    work->delivered = true;
    work->delivered_at = wire_millis();
    work->status = status;
}

void complete(const struct work *work) {
    const struct sender *sender = work->sender;
    bool writes = work->opcode == IBV_WR_RDMA_WRITE || work->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    /* libefa reports a read as a send, and libfabric 1.17 relies on that. */
    struct completion completion = {
        .id = work->id,
        .opcode = writes ? IBV_WC_RDMA_WRITE : IBV_WC_SEND,
        .status = work->status,
        .qp = sender->verbs.qp_base.qp_num,
        .card = card_of(sender->verbs.qp_base.context),
        .crossings = work->opcode == IBV_WR_RDMA_READ ? work->crossings + 2 : 0,
    };
    struct host *own = own_host();
    lock_host(own);
    push_completion(own, sender->verbs.qp_base.send_cq->handle, &completion);
    unlock_host(own);
}
