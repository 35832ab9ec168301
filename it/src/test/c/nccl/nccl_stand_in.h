/*
 * libnccl.so.2 and librccl.so.1, on the simulated devices. The ranks of a communicator, in one process or in several,
 * meet in a file that the id names. Only nonblocking communicators are served.
 *
 * Nothing happens at once. A call is in progress for some polls, then its kernel is queued, and that runs when an
 * event of its stream is polled. A kernel waits for its peers until it is aborted. Whatever the real library leaves
 * undefined, or could deadlock on, fails the call and counts as a violation.
 */
#pragma once

#include <nccl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "../drivers/stand_in.h"

enum { MAX_RANKS = 8, MAX_INPUT_BYTES = 1 << 27 };

enum kind { ALL_REDUCE, REDUCE, REDUCE_SCATTER, ALL_GATHER, BROADCAST, SENDS };

/* What the ranks must agree on. */
struct call {
    size_t count;
    enum kind kind;
    ncclDataType_t type;
    ncclRedOp_t op;
    int root;
};

/* The shared file. */
struct clique {
    struct member {
        atomic_bool joined;
        char gpu[16];
        atomic_long posted, consumed; /* how many operations it has given its input to, and has finished */
        struct call call;
    } members[MAX_RANKS];
    _Alignas(16) char inputs[MAX_RANKS][MAX_INPUT_BYTES];
};

struct operation {
    ncclComm_t comm;
    struct call call;
    struct stream *stream;
    long number; /* from 1 */
    bool posted;
    /* The buffers as the device sees them. Grouped sends have one for each peer, and the others only the first. */
    char *in[MAX_RANKS], *out[MAX_RANKS];
};

/* It is never freed, so that a use after the abort shows. */
struct ncclComm {
    ncclUniqueId id;
    struct clique *clique;
    int rank, size, device;
    pthread_t thread;
    bool connected;
    atomic_bool aborted;
    _Atomic ncclResult_t error;
    long issued;
    struct operation *unqueued;
    int polls;
    atomic_int unfinished;
    struct ncclComm *next;
};

/* For tests: what the library has counted. */
enum count { OPERATIONS, COMMUNICATORS, KERNELS, VIOLATIONS, COUNTS };
extern atomic_long counts[COUNTS] __attribute__((visibility("hidden")));
long stand_in_nccl_count(long count);

/* For tests: gives a fault to the ranks in a mask, or with 0 to none. */
enum fault { NO_ID, REFUSED_INIT, ENDLESS_INIT, HELD_KERNEL, NETWORK_ERROR, SHARED_GPUS, FAULTS };
void stand_in_nccl_fault(long fault, long ranks);

#pragma GCC visibility push(hidden)
bool has_fault(enum fault fault, int rank);
ncclResult_t violation(const char *what);
size_t width_of(ncclDataType_t type);

/* Takes a kernel as far as it can go, and returns whether it has ended. */
bool run_kernel(void *operation);
#pragma GCC visibility pop
