/* The cards and what they say of themselves. The values are plausible, not read from a card. */
#include "device.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_query_port

static struct ibv_device cards[MAX_CARDS];
static atomic_bool fork_prepared;

int card_of(const struct ibv_context *context) {
    return (int)(context->device - cards);
}

__attribute__((constructor)) static void name_cards(void) {
    for (int i = 0; i < MAX_CARDS; i++) {
        cards[i].node_type = IBV_NODE_UNSPECIFIED;
        cards[i].transport_type = IBV_TRANSPORT_UNSPECIFIED;
        snprintf(cards[i].name, sizeof cards[i].name, "efa_%d", i);
        snprintf(cards[i].ibdev_path, sizeof cards[i].ibdev_path, "%s/class/infiniband/efa_%d",
                 getenv("SYSFS_PATH") ?: SYSFS, i);
    }
}

EXPORT struct ibv_device **ibv_get_device_list(int *count) {
    int present = controls[CARDS] < MAX_CARDS ? (int)controls[CARDS] : MAX_CARDS;
    struct ibv_device **list = calloc(MAX_CARDS + 1, sizeof *list);
    /* From the last, since libfabric 1.17 would take efa_1 for efa_10 if it came first. Real names lack that trap. */
    for (int i = 0; list && i < present; i++) {
        list[i] = &cards[present - 1 - i];
    }
    if (count) {
        *count = present;
    }
    return list;
}

EXPORT void ibv_free_device_list(struct ibv_device **list) {
    free(list);
}

EXPORT const char *ibv_get_device_name(struct ibv_device *device) {
    return device->name;
}

/* Without abi_compat, the header's inline verbs take this for an old context and use only its ops. */
EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device) {
    struct ibv_context *context = calloc(1, sizeof *context);
    if (context) {
        context->device = device;
        context->ops.post_send = post_send;
        context->ops.post_recv = post_receive;
        context->cmd_fd = context->async_fd = -1;
    }
    return context;
}

EXPORT int ibv_close_device(struct ibv_context *context) {
    free(context);
    return 0;
}

EXPORT int ibv_query_device(struct ibv_context *, struct ibv_device_attr *attributes) {
    *attributes = (struct ibv_device_attr){
        .fw_ver = "0.0.0.0",
        .vendor_id = 0x1d0f,
        .vendor_part_id = !has_rdma ? 0xefa0 : controls[READS_ONLY] ? 0xefa1 : 0xefa2,
        .max_mr_size = 1ULL << 40,
        .page_size_cap = 4096,
        .max_qp = MAX_QPS,
        .max_qp_wr = SEND_DEPTH,
        .max_sge = SEND_SGES,
        .max_sge_rd = 1,
        .max_cq = MAX_CQS,
        .max_cqe = 65536,
        .max_mr = MAX_MRS,
        .max_pd = MAX_QPS,
        .max_ah = MAX_AHS,
        .phys_port_cnt = 1,
    };
    return 0;
}

EXPORT int efadv_query_device(struct ibv_context *, struct efadv_device_attr *attributes, uint32_t size) {
    uint32_t rdma = EFADV_DEVICE_ATTR_CAPS_RDMA_READ | (controls[READS_ONLY] ? 0 : EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE);
    struct efadv_device_attr all = {
        .max_sq_wr = SEND_DEPTH,
        .max_rq_wr = RECEIVE_DEPTH * RECEIVE_SGES,
        .max_sq_sge = SEND_SGES,
        .max_rq_sge = RECEIVE_SGES,
        .inline_buf_size = INLINE_BYTES,
        .inline_buf_size_ex = INLINE_BYTES,
        .device_caps = EFADV_DEVICE_ATTR_CAPS_RNR_RETRY | (has_rdma ? rdma | EFADV_DEVICE_ATTR_CAPS_CQ_WITH_SGID : 0),
        .max_rdma_size = has_rdma ? MAX_RDMA_BYTES : 0,
    };
    memset(attributes, 0, size);
    memcpy(attributes, &all, size < sizeof all ? size : sizeof all);
    return 0;
}

/* The caller's struct may be an older, shorter one, so only its early members are set. */
EXPORT int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *compatible) {
    struct ibv_port_attr *attributes = (struct ibv_port_attr *)compatible;
    attributes->state = controls[CARDS_DOWN] >> card_of(context) & 1 ? IBV_PORT_DOWN : IBV_PORT_ACTIVE;
    attributes->max_mtu = attributes->active_mtu = IBV_MTU_4096;
    attributes->gid_tbl_len = 1;
    attributes->max_msg_sz = MTU;
    attributes->active_width = 2;
    attributes->active_speed = 32;
    return port == 1 ? 0 : EINVAL;
}

EXPORT int ibv_query_gid(struct ibv_context *context, uint8_t, int, union ibv_gid *gid) {
    struct card_address address = address_of_card(card_of(context));
    memcpy(gid, &address, sizeof *gid);
    return 0;
}

EXPORT int ibv_fork_init(void) {
    fork_prepared = true;
    return 0;
}

EXPORT enum ibv_fork_status ibv_is_fork_initialized(void) {
    if (!controls[OLD_KERNEL]) {
        return IBV_FORK_UNNEEDED;
    }
    return fork_prepared ? IBV_FORK_ENABLED : IBV_FORK_DISABLED;
}

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    static atomic_uint last;
    struct ibv_pd *pd = malloc(sizeof *pd);
    if (pd) {
        *pd = (struct ibv_pd){context, ++last};
    }
    return pd;
}

EXPORT int ibv_dealloc_pd(struct ibv_pd *pd) {
    free(pd);
    return 0;
}

/* What the device lacks. Without the queries, the provider does not write the queues itself, but calls the verbs. */

EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *) {
    errno = EOPNOTSUPP;
    return NULL;
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *, int, void *, struct ibv_comp_channel *, int) {
    errno = EOPNOTSUPP;
    return NULL;
}

EXPORT int efadv_query_cq(struct ibv_cq *, struct efadv_cq_attr *, uint32_t) {
    return EOPNOTSUPP;
}

EXPORT int efadv_query_qp_wqs(struct ibv_qp *, struct efadv_wq_attr *, struct efadv_wq_attr *, uint32_t) {
    return EOPNOTSUPP;
}

EXPORT int efadv_query_mr(struct ibv_mr *, struct efadv_mr_attr *, uint32_t) {
    return EOPNOTSUPP;
}

EXPORT int ibv_query_qp_data_in_order(struct ibv_qp *, enum ibv_wr_opcode, uint32_t) {
    return 0;
}
