/* Queue pairs, and both ways to post to them: libfabric 1.17 sends with ibv_post_send, later ones with ibv_wr_*. */
#include "device.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct sender *senders[MAX_QPS];

void on_send_polled(uint32_t qp) {
    senders[qp]->outstanding--;
}

static struct work *last_work(struct ibv_qp_ex *qp) {
    struct sender *sender = (struct sender *)qp;
    return &sender->batch[sender->batch_size - 1];
}

static void fail_batch(struct ibv_qp_ex *qp, int error) {
    ((struct sender *)qp)->batch_error = error;
}

static struct work *add_work(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode) {
    struct sender *sender = (struct sender *)qp;
    if (sender->batch_size < SEND_DEPTH) {
        sender->batch_size++;
    } else {
        fail_batch(qp, ENOMEM);
    }
    struct work *work = last_work(qp);
    *work = (struct work){.sender = sender, .id = qp->wr_id, .sequence = ++sender->next_sequence, .opcode = opcode};
    return work;
}

static struct work *add_rdma(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode, uint32_t key, uint64_t address) {
    struct work *work = add_work(qp, opcode);
    work->remote_key = key;
    work->remote_address = address;
    return work;
}

static void wr_start(struct ibv_qp_ex *qp) {
    ((struct sender *)qp)->batch_size = 0;
    ((struct sender *)qp)->batch_error = 0;
}

static int wr_complete(struct ibv_qp_ex *qp) {
    struct sender *sender = (struct sender *)qp;
    if (sender->batch_error) {
        return sender->batch_error;
    }
    if (sender->outstanding + sender->batch_size > SEND_DEPTH) {
        return ENOMEM;
    }
    sender->outstanding += sender->batch_size;
    wire_submit(sender->batch, sender->batch_size);
    return 0;
}

static void wr_send(struct ibv_qp_ex *qp) {
    add_work(qp, IBV_WR_SEND);
}

static void wr_send_imm(struct ibv_qp_ex *qp, __be32 immediate) {
    add_work(qp, IBV_WR_SEND_WITH_IMM)->immediate = immediate;
}

static void wr_rdma_read(struct ibv_qp_ex *qp, uint32_t key, uint64_t address) {
    add_rdma(qp, IBV_WR_RDMA_READ, key, address);
}

static void wr_rdma_write(struct ibv_qp_ex *qp, uint32_t key, uint64_t address) {
    add_rdma(qp, IBV_WR_RDMA_WRITE, key, address);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, __be32 immediate) {
    add_rdma(qp, IBV_WR_RDMA_WRITE_WITH_IMM, key, address)->immediate = immediate;
}

static void wr_set_ud_addr(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t remote_qp, uint32_t qkey) {
    last_work(qp)->to = destination_of(ah, remote_qp, qkey);
}

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *sges) {
    if (count > SEND_SGES) {
        fail_batch(qp, EINVAL);
        return;
    }
    last_work(qp)->count = (int)count;
    memcpy(last_work(qp)->sges, sges, count * sizeof *sges);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_data_buf *buffers) {
    struct work *work = last_work(qp);
    for (size_t i = 0; i < count; i++) {
        if (buffers[i].length > INLINE_BYTES - work->inline_length) {
            fail_batch(qp, EINVAL);
            return;
        }
        memcpy(work->inline_bytes + work->inline_length, buffers[i].addr, buffers[i].length);
        work->inline_length += (uint32_t)buffers[i].length;
    }
}

static int post_one_send(struct ibv_qp_ex *qp, const struct ibv_send_wr *request) {
    if (request->opcode != IBV_WR_SEND && request->opcode != IBV_WR_SEND_WITH_IMM) {
        return EINVAL;
    }
    wr_start(qp);
    qp->wr_id = request->wr_id;
    add_work(qp, request->opcode)->immediate = request->imm_data;
    wr_set_ud_addr(qp, request->wr.ud.ah, request->wr.ud.remote_qpn, request->wr.ud.remote_qkey);
    if (request->send_flags & IBV_SEND_INLINE) {
        for (int i = 0; i < request->num_sge; i++) {
            struct ibv_data_buf buffer = {(void *)request->sg_list[i].addr, request->sg_list[i].length};
            wr_set_inline_data_list(qp, 1, &buffer);
        }
    } else {
        wr_set_sge_list(qp, (size_t)request->num_sge, request->sg_list);
    }
    return wr_complete(qp);
}

int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad) {
    for (; request; request = request->next) {
        int error = post_one_send((struct ibv_qp_ex *)qp, request);
        if (error) {
            *bad = request;
            return error;
        }
    }
    return 0;
}

int post_receive(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) {
    struct host *host = own_host();
    struct queue_pair *pair = &host->qps[qp->qp_num];
    int error = 0;
    lock_host(host);
    for (; request; request = request->next) {
        if (request->num_sge > RECEIVE_SGES || pair->posted - pair->consumed == RECEIVE_DEPTH) {
            error = request->num_sge > RECEIVE_SGES ? EINVAL : ENOMEM;
            *bad = request;
            break;
        }
        struct receive *receive = &pair->receives[pair->posted++ % RECEIVE_DEPTH];
        receive->id = request->wr_id;
        receive->count = request->num_sge;
        memcpy(receive->sges, request->sg_list, (size_t)request->num_sge * sizeof *request->sg_list);
    }
    unlock_host(host);
    return error;
}

/* Takes the lowest free number, so that a packet for a closed endpoint meets its successor, as on hardware. */
static uint32_t take_number(int card, const struct ibv_qp_init_attr_ex *attributes) {
    struct host *host = own_host();
    uint32_t number = 0;
    lock_host(host);
    while (number < MAX_QPS && host->qps[number].used) {
        number++;
    }
    if (number < MAX_QPS) {
        host->qps[number] = (struct queue_pair){
            .used = true, .card = card, .pd = attributes->pd->handle, .receive_cq = attributes->recv_cq->handle};
    }
    unlock_host(host);
    return number;
}

EXPORT struct ibv_qp *efadv_create_qp_ex(
    struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes, struct efadv_qp_init_attr *, uint32_t) {
    if (attributes->cap.max_send_wr > SEND_DEPTH || attributes->cap.max_recv_wr > RECEIVE_DEPTH * RECEIVE_SGES) {
        errno = EINVAL;
        return NULL;
    }
    if (controls[CARDS_BROKEN] >> card_of(context) & 1) {
        errno = EIO;
        return NULL;
    }
    struct sender *sender = calloc(1, sizeof *sender);
    uint32_t number = sender ? take_number(card_of(context), attributes) : MAX_QPS;
    if (number == MAX_QPS) {
        free(sender);
        errno = ENOMEM;
        return NULL;
    }
    sender->rnr_retry = RETRY_FOREVER;
    sender->verbs = (struct ibv_qp_ex){
        .qp_base = {.context = context,
                    .qp_context = attributes->qp_context,
                    .pd = attributes->pd,
                    .send_cq = attributes->send_cq,
                    .recv_cq = attributes->recv_cq,
                    .qp_num = number,
                    .qp_type = attributes->qp_type},
        .wr_start = wr_start,
        .wr_complete = wr_complete,
        .wr_send = wr_send,
        .wr_send_imm = wr_send_imm,
        .wr_rdma_read = wr_rdma_read,
        .wr_rdma_write = wr_rdma_write,
        .wr_rdma_write_imm = wr_rdma_write_imm,
        .wr_set_ud_addr = wr_set_ud_addr,
        .wr_set_sge_list = wr_set_sge_list,
        .wr_set_inline_data_list = wr_set_inline_data_list,
    };
    senders[number] = sender;
    counters[QUEUE_PAIRS]++;
    return &sender->verbs.qp_base;
}

EXPORT struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp) {
    return (struct ibv_qp_ex *)qp;
}

EXPORT int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask) {
    struct host *host = own_host();
    lock_host(host);
    if (mask & IBV_QP_QKEY) {
        host->qps[qp->qp_num].qkey = attributes->qkey;
    }
    if (mask & IBV_QP_STATE) {
        qp->state = attributes->qp_state;
        host->qps[qp->qp_num].ready = qp->state == IBV_QPS_RTR || qp->state == IBV_QPS_RTS;
    }
    if (mask & IBV_QP_RNR_RETRY) {
        ((struct sender *)qp)->rnr_retry = attributes->rnr_retry;
    }
    unlock_host(host);
    return 0;
}

/* Work that has not left yet is lost. */
EXPORT int ibv_destroy_qp(struct ibv_qp *qp) {
    wire_forget((struct sender *)qp);
    struct host *host = own_host();
    lock_host(host);
    host->qps[qp->qp_num].used = host->qps[qp->qp_num].ready = false;
    purge_completions(qp->send_cq->handle, qp->qp_num);
    purge_completions(qp->recv_cq->handle, qp->qp_num);
    unlock_host(host);
    counters[QUEUE_PAIRS]--;
    free(qp);
    return 0;
}
