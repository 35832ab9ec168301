/* Runs a kernel, one block at a time. */
#pragma GCC optimize("O2")

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx.h"

/* What a register holds before it is written. */
#define UNDEFINED_VALUE UINT64_C(0xdbdbdbdbdbdbdbdb)

struct machine {
    const struct ptx_launch *launch;
    unsigned threads;
    uint64_t *values;
    struct ptx_region global; /* the last one used; its length is 0 if there is none */
    struct ptx_region parameters;
    struct ptx_lanes running, guarded;
};

static uint64_t *row(const struct machine *m, int index) {
    return m->values + (size_t)index * m->threads;
}

static bool fault(const struct machine *m, const struct ptx_instruction *at, const char *problem, uint64_t address) {
    fprintf(stderr, "stand-in: kernel %s, line %d, block %" PRIu64 ": %s (%#" PRIx64 ")\n", m->launch->kernel->name,
            at->line, row(m, PTX_BLOCK_INDEX)[0], problem, address);
    return false;
}

static void leave_region(struct machine *m) {
    if (m->global.length > 0) {
        m->launch->leave(m->launch, &m->global);
    }
    m->global = (struct ptx_region){0};
}

static inline bool holds(const struct ptx_region *region, uint64_t address, uint64_t size) {
    uint64_t offset = address - region->base;
    return offset < region->length && size <= region->length - offset;
}

static bool enter_region(struct machine *m, uint64_t address, uint64_t size) {
    leave_region(m);
    return m->launch->enter(m->launch, address, &m->global) && holds(&m->global, address, size);
}

/* Inlined for each size, so that the copies become single moves. The host is little-endian, as a GPU is. */
static inline __attribute__((always_inline)) bool
access_words(struct machine *m, const struct ptx_instruction *access, const struct ptx_lanes *lanes, size_t bytes) {
    bool stores = access->kind == PTX_STORE, global = access->kind != PTX_LOAD_PARAMETER;
    struct ptx_region *region = global ? &m->global : &m->parameters;
    long *moved = stores ? &region->written : &region->read;
    int length = access->length;
    uint64_t size = bytes * (size_t)length, offset = access->offset;
    const uint64_t *base = row(m, access->base);
    uint64_t *data[PTX_MAX_VECTOR];
    for (int k = 0; k < PTX_MAX_VECTOR; k++) {
        data[k] = row(m, access->registers[k]);
    }
    for (int i = 0, count = lanes->count; i < count; i++) {
        int t = lanes->thread[i];
        uint64_t address = base[t] + offset;
        if (address & (size - 1)) {
            return fault(m, access, "misaligned address", address);
        }
        if (!holds(region, address, size) && !(global && enter_region(m, address, size))) {
            return fault(m, access, "illegal address", address);
        }
        char *memory = region->bytes + (address - region->base);
        *moved += (long)size;
        for (int k = 0; k < length; k++, memory += bytes) {
            if (stores) {
                __builtin_memcpy(memory, &data[k][t], bytes);
            } else {
                uint64_t value = 0;
                __builtin_memcpy(&value, memory, bytes);
                data[k][t] = value;
            }
        }
    }
    return true;
}

static bool access_memory(struct machine *m, const struct ptx_instruction *access, const struct ptx_lanes *lanes) {
    switch (access->bytes) {
    case 1: return access_words(m, access, lanes, 1);
    case 2: return access_words(m, access, lanes, 2);
    case 4: return access_words(m, access, lanes, 4);
    default: return access_words(m, access, lanes, 8);
    }
}

/* Leaves in chosen, which may be the running threads themselves, those of them whose predicate has that value. */
static void choose(const struct machine *m, int predicate, bool value, struct ptx_lanes *chosen) {
    const uint64_t *values = row(m, predicate);
    int count = 0;
    for (int i = 0, running = m->running.count; i < running; i++) {
        uint16_t t = m->running.thread[i];
        chosen->thread[count] = t;
        count += (values[t] != 0) == value;
    }
    chosen->count = count;
}

static bool run_block(struct machine *m, unsigned block) {
    const struct ptx_kernel *kernel = m->launch->kernel;
    m->running.count = (int)m->threads;
    for (unsigned t = 0; t < m->threads; t++) {
        m->running.thread[t] = (uint16_t)t;
        row(m, PTX_THREAD_INDEX)[t] = t;
        row(m, PTX_BLOCK_INDEX)[t] = block;
    }
    for (int next = 0; next < kernel->instruction_count;) {
        const struct ptx_instruction *in = &kernel->instructions[next++];
        const struct ptx_lanes *lanes = &m->running;
        if (in->guard != PTX_NO_GUARD) {
            choose(m, in->guard, !in->negated, &m->guarded);
            lanes = &m->guarded;
        }
        if (lanes->count == 0) {
            continue;
        }
        bool all = lanes->count == m->running.count;
        switch (in->kind) {
        case PTX_COMPUTE:
            in->compute(lanes, row(m, in->registers[0]), row(m, in->registers[1]), row(m, in->registers[2]),
                        row(m, in->registers[3]));
            break;
        case PTX_LOAD_PARAMETER:
        case PTX_LOAD:
        case PTX_STORE:
            if (!access_memory(m, in, lanes)) {
                return false;
            }
            break;
        case PTX_BRANCH:
            if (!all) {
                return fault(m, in, "the threads disagree on a uniform branch", 0);
            }
            next = in->target;
            break;
        case PTX_RETURN:
            if (all) {
                return true;
            }
            choose(m, in->guard, in->negated, &m->running);
            break;
        case PTX_TRAP: return fault(m, in, "trap", 0);
        }
    }
    return true;
}

bool ptx_run(const struct ptx_launch *launch) {
    const struct ptx_kernel *kernel = launch->kernel;
    struct machine m = {
        .launch = launch,
        .threads = kernel->threads,
        .values = malloc((size_t)kernel->register_count * kernel->threads * sizeof(uint64_t)),
        .parameters = {.length = kernel->parameter_bytes, .bytes = (char *)launch->parameters},
    };
    for (int i = 0; i < kernel->register_count; i++) {
        uint64_t value = kernel->registers[i].constant ? kernel->registers[i].value : UNDEFINED_VALUE;
        for (unsigned t = 0; t < m.threads; t++) {
            row(&m, i)[t] = value;
        }
    }
    /* A GPU promises no order of the blocks, so this takes the unexpected one. */
    bool well = true;
    for (unsigned block = launch->blocks; well && block-- > 0;) {
        well = run_block(&m, block);
    }
    leave_region(&m);
    free(m.values);
    return well;
}
