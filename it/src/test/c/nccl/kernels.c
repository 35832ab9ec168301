/* The device's part of an operation. Each rank posts its input in the shared file, and reads what it needs of all. */
#include <stdlib.h>
#include <string.h>

#include "nccl_stand_in.h"

enum { GARBAGE = 0x4b };

size_t width_of(ncclDataType_t type) {
    switch (type) {
    case ncclInt8:
    case ncclUint8: return 1;
    case ncclFloat16:
    case ncclBfloat16: return 2;
    case ncclInt32:
    case ncclUint32:
    case ncclFloat32: return 4;
    case ncclInt64:
    case ncclUint64:
    case ncclFloat64: return 8;
    default: return 0;
    }
}

static float from_bfloat16(uint16_t value) {
    return (union { uint32_t bits; float value; }){(uint32_t)value << 16}.value;
}

static uint16_t to_bfloat16(float value) {
    uint32_t bits = (union { float value; uint32_t bits; }){value}.bits;
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/*
 * As the real library does, this rounds each partial result to the type, averages by scaling each input first, and
 * drops a NaN in MIN and MAX. Sums and products are made in the type SUM, in which integers wrap.
 */
#define COMBINE(TYPE, SUM, WIDEN, NARROW)                                                                              \
    for (size_t i = 0; i < call->count; i++) {                                                                         \
        TYPE *result = (TYPE *)out + i, next = ((const TYPE *)in)[i];                                                  \
        if (call->op == ncclAvg) next = NARROW(WIDEN(next) * WIDEN(NARROW(1.0 / size)));                               \
        bool takes_next = first || (call->op == ncclMin && WIDEN(next) < WIDEN(*result))                               \
                          || (call->op == ncclMax && WIDEN(next) > WIDEN(*result));                                    \
        if (takes_next) *result = next;                                                                                \
        else if (call->op == ncclProd) *result = NARROW((SUM)WIDEN(*result) * (SUM)WIDEN(next));                       \
        else if (call->op == ncclSum || call->op == ncclAvg) *result = NARROW((SUM)WIDEN(*result) + (SUM)WIDEN(next)); \
    }                                                                                                                  \
    return

static void combine(const struct call *call, char *out, const char *in, bool first, int size) {
    switch (call->type) {
    case ncclInt8: COMBINE(int8_t, uint64_t, , (int8_t));
    case ncclUint8: COMBINE(uint8_t, uint64_t, , (uint8_t));
    case ncclInt32: COMBINE(int32_t, uint64_t, , (int32_t));
    case ncclUint32: COMBINE(uint32_t, uint64_t, , (uint32_t));
    case ncclInt64: COMBINE(int64_t, uint64_t, , (int64_t));
    case ncclUint64: COMBINE(uint64_t, uint64_t, , (uint64_t));
    case ncclFloat16: COMBINE(_Float16, float, (float), (_Float16));
    case ncclBfloat16: COMBINE(uint16_t, float, from_bfloat16, to_bfloat16);
    case ncclFloat32: COMBINE(float, float, , (float));
    case ncclFloat64: COMBINE(double, double, , (double));
    default: abort();
    }
}

static void post(struct operation *operation, size_t block) {
    ncclComm_t comm = operation->comm;
    enum kind kind = operation->call.kind;
    for (int part = 0; part < (kind == REDUCE_SCATTER || kind == SENDS ? comm->size : 1); part++) {
        char *to = comm->clique->inputs[comm->rank] + part * block;
        if (comm->aborted) {
            memset(to, GARBAGE, block);
        } else {
            memcpy(to, kind == SENDS ? operation->in[part] : operation->in[0] + part * block, block);
        }
    }
    comm->clique->members[comm->rank].call = operation->call;
    comm->clique->members[comm->rank].posted = operation->number;
    operation->posted = true;
}

static void consume(const struct operation *operation, size_t block) {
    ncclComm_t comm = operation->comm;
    const struct call *call = &operation->call;
    char *out = operation->out[0];
    for (int from = 0; from < comm->size; from++) {
        const char *in = comm->clique->inputs[from], *own_block = in + comm->rank * block;
        if (call->kind == SENDS) {
            memcpy(operation->out[from], own_block, block);
        } else if (call->kind == ALL_GATHER) {
            memcpy(out + from * block, in, block);
        } else if (call->kind == BROADCAST && from == call->root) {
            memcpy(out, in, block);
        } else if (call->kind != BROADCAST && (call->kind != REDUCE || comm->rank == call->root)) {
            combine(call, out, call->kind == REDUCE_SCATTER ? own_block : in, from == 0, comm->size);
        }
    }
}

static bool end(struct operation *operation) {
    operation->comm->unfinished--;
    counts[KERNELS]--;
    free(operation);
    return true;
}

/* A kernel that is aborted still signals its peers, as a real one does. They then end with wrong data. */
bool run_kernel(void *data) {
    struct operation *operation = data;
    ncclComm_t comm = operation->comm;
    struct member *members = comm->clique->members;
    size_t block = operation->call.count * width_of(operation->call.type);
    bool has_room = true, all_posted = true;
    for (int rank = 0; rank < comm->size; rank++) {
        has_room &= members[rank].consumed >= operation->number - 1;
    }
    bool stuck = has_fault(HELD_KERNEL, comm->rank) || has_fault(NETWORK_ERROR, comm->rank);
    if (!operation->posted && has_room && (comm->aborted || !stuck)) {
        post(operation, block);
    }
    if (comm->aborted) {
        return end(operation);
    }
    for (int rank = 0; rank < comm->size; rank++) {
        all_posted &= members[rank].posted >= operation->number;
    }
    if (!all_posted || comm->error) {
        return false;
    }
    for (int rank = 0; rank < comm->size; rank++) {
        if (memcmp(&members[rank].call, &operation->call, sizeof(struct call)) != 0) {
            comm->error = violation("the same calls in the same order at all ranks");
            return false;
        }
    }
    consume(operation, block);
    members[comm->rank].consumed = operation->number;
    counts[OPERATIONS]++;
    return end(operation);
}
