/* Address handles. Those of one protection domain for one GID share a number, by which receives name their source. */
#include "device.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct handle {
    struct ibv_ah verbs;
    struct host *host;
    struct card_address address;
};

static uint32_t take_slot(struct host *host, uint32_t pd, struct card_address peer) {
    uint32_t slot = find_ah(host, pd, peer);
    if (slot == UNKNOWN_AH) {
        for (slot = 0; slot < MAX_AHS && host->ahs[slot].users > 0; slot++) {}
        if (slot == MAX_AHS) {
            return UNKNOWN_AH;
        }
        host->ahs[slot] = (struct address_handle){.pd = pd, .peer = peer};
        host->ah_count += slot == host->ah_count;
    }
    host->ahs[slot].users++;
    return slot;
}

EXPORT struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attributes) {
    struct handle *handle = malloc(sizeof *handle);
    if (!handle) {
        return NULL;
    }
    memcpy(&handle->address, &attributes->grh.dgid, sizeof handle->address);
    handle->host = find_host(handle->address);

    struct host *own = own_host();
    lock_host(own);
    uint32_t slot = take_slot(own, pd->handle, handle->address);
    unlock_host(own);
    if (slot == UNKNOWN_AH) {
        free(handle);
        errno = ENOMEM;
        return NULL;
    }
    handle->verbs = (struct ibv_ah){pd->context, pd, slot};
    return &handle->verbs;
}

EXPORT int ibv_destroy_ah(struct ibv_ah *ah) {
    struct host *own = own_host();
    lock_host(own);
    own->ahs[ah->handle].users--;
    unlock_host(own);
    free(ah);
    return 0;
}

EXPORT int efadv_query_ah(struct ibv_ah *ah, struct efadv_ah_attr *attributes, uint32_t size) {
    memset(attributes, 0, size);
    attributes->ahn = (uint16_t)ah->handle;
    return 0;
}

struct destination destination_of(struct ibv_ah *ah, uint32_t qp, uint32_t qkey) {
    const struct handle *handle = (struct handle *)ah;
    return (struct destination){handle->host, handle->address, qp, qkey};
}
