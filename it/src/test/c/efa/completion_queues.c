/* Completion queues, polled through the extended verbs. */
#include "device.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct poller {
    struct ibv_cq_ex verbs;
    struct efadv_cq efa;
    struct completion current;
};

static const struct completion *current(const struct ibv_cq_ex *cq) {
    return &((const struct poller *)cq)->current;
}

static enum ibv_wc_status verbs_status(enum status status) {
    switch (status) {
    case OK:
        return IBV_WC_SUCCESS;
    case RECEIVER_NOT_READY:
        return IBV_WC_RNR_RETRY_EXC_ERR;
    case UNRESPONSIVE:
    case UNREACHABLE:
        return IBV_WC_RESP_TIMEOUT_ERR;
    default:
        return IBV_WC_GENERAL_ERR;
    }
}

static int next_poll(struct ibv_cq_ex *cq) {
    struct host *host = own_host();
    struct completion_queue *queue = &host->cqs[cq->handle];
    if (queue->popped == queue->pushed) {
        return ENOENT;
    }
    struct completion *completion = &((struct poller *)cq)->current;
    *completion = queue->entries[queue->popped % CQ_DEPTH];
    queue->popped++;
    if (!(completion->opcode & IBV_WC_RECV)) {
        on_send_polled(completion->qp);
    }
    atomic_long *crossings = &host->cards[completion->card].crossings;
    if (completion->crossings > *crossings) {
        *crossings = completion->crossings;
    }
    cq->wr_id = completion->id;
    cq->status = verbs_status(completion->status);
    return 0;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *) {
    wire_progress();
    return next_poll(cq);
}

static void end_poll(struct ibv_cq_ex *) {}

#define READER(type, name, member) \
    static type name(struct ibv_cq_ex *cq) { \
        return current(cq)->member; \
    }

READER(enum ibv_wc_opcode, read_opcode, opcode)
READER(uint32_t, read_vendor_err, status)
READER(uint32_t, read_byte_len, length)
READER(__be32, read_imm_data, immediate)
READER(uint32_t, read_qp_num, qp)
READER(uint32_t, read_src_qp, source_qp)
READER(unsigned, read_wc_flags, flags)
READER(uint32_t, read_slid, source_ah)

/* Only newer cards tell who sent a packet, and only when the receiver has no handle for the sender. */
static int read_sgid(struct efadv_cq *efa, union ibv_gid *gid) {
    const struct completion *completion = current((void *)((char *)efa - offsetof(struct poller, efa)));
    if (!has_rdma || completion->source_ah != UNKNOWN_AH) {
        return -ENOENT;
    }
    memcpy(gid, &completion->source, sizeof *gid);
    return 0;
}

EXPORT struct ibv_cq_ex *efadv_create_cq(
    struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes, struct efadv_cq_init_attr *, uint32_t) {
    struct poller *poller = malloc(sizeof *poller);
    struct host *host = own_host();
    uint32_t slot = 0;
    lock_host(host);
    while (slot < MAX_CQS && host->cqs[slot].used) {
        slot++;
    }
    bool created = poller && slot < MAX_CQS;
    if (created) {
        host->cqs[slot].used = true;
        host->cqs[slot].pushed = host->cqs[slot].popped = 0;
    }
    unlock_host(host);
    if (!created) {
        free(poller);
        errno = ENOMEM;
        return NULL;
    }
    poller->efa = (struct efadv_cq){.wc_read_sgid = read_sgid};
    poller->verbs = (struct ibv_cq_ex){
        .context = context,
        .cq_context = attributes->cq_context,
        .handle = slot,
        .cqe = (int)attributes->cqe,
        .start_poll = start_poll,
        .next_poll = next_poll,
        .end_poll = end_poll,
        .read_opcode = read_opcode,
        .read_vendor_err = read_vendor_err,
        .read_byte_len = read_byte_len,
        .read_imm_data = read_imm_data,
        .read_qp_num = read_qp_num,
        .read_src_qp = read_src_qp,
        .read_wc_flags = read_wc_flags,
        .read_slid = read_slid,
    };
    return &poller->verbs;
}

EXPORT struct efadv_cq *efadv_cq_from_ibv_cq_ex(struct ibv_cq_ex *cq) {
    return &((struct poller *)cq)->efa;
}

EXPORT int ibv_destroy_cq(struct ibv_cq *cq) {
    struct host *host = own_host();
    lock_host(host);
    host->cqs[cq->handle].used = false;
    unlock_host(host);
    free(cq);
    return 0;
}

void purge_completions(uint32_t cq, uint32_t qp) {
    struct completion_queue *queue = &own_host()->cqs[cq];
    unsigned kept = queue->popped;
    for (unsigned i = kept; i != queue->pushed; i++) {
        if (queue->entries[i % CQ_DEPTH].qp != qp) {
            queue->entries[kept++ % CQ_DEPTH] = queue->entries[i % CQ_DEPTH];
        }
    }
    queue->pushed = kept;
}
