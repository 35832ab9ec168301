/* The library's functions, and the checks of their arguments. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "nccl_stand_in.h"

#ifdef RCCL
#define VENDOR ROCM
#define GET_DEVICE hipGetDevice
#else
#define VENDOR CUDA
#define GET_DEVICE cuCtxGetDevice
#endif
int GET_DEVICE(int *device);

enum { LATE_POLLS = 2, END_OF_ID = 0x5a };

#define REQUIRE(condition)                                                                                             \
    if (!(condition)) return violation(#condition)

#define TRY(call)                                                                                                      \
    for (ncclResult_t status = (call); status != ncclSuccess;) return status

atomic_long counts[COUNTS];
static atomic_long faults[FAULTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ncclComm_t communicators;
static _Atomic(const char *) last_warning = "";

static _Thread_local bool in_group;
static _Thread_local struct operation group;

long stand_in_nccl_count(long count) {
    return counts[count];
}

void stand_in_nccl_fault(long fault, long ranks) {
    faults[fault] = ranks;
}

bool has_fault(enum fault fault, int rank) {
    return faults[fault] >> rank & 1;
}

static ncclResult_t warn(ncclResult_t status, const char *warning) {
    last_warning = warning;
    return status;
}

ncclResult_t violation(const char *what) {
    fprintf(stderr, "NCCL's stand-in requires: %s\n", what);
    counts[VIOLATIONS]++;
    return warn(ncclInvalidUsage, what);
}

const char *ncclGetLastError(ncclComm_t comm) {
    (void)comm;
    return last_warning;
}

const char *ncclGetErrorString(ncclResult_t status) {
    return status == ncclSystemError   ? "unhandled system error"
           : status == ncclRemoteError ? "remote process exited or there was a network error"
                                       : "invalid usage";
}

static int current_device(void) {
    int device;
    return GET_DEVICE(&device) == 0 ? device : -1;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    static atomic_long made;
    int fd = has_fault(NO_ID, 0) ? -1 : memfd_create("nccl", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, sizeof(struct clique)) != 0) {
        return warn(ncclSystemError, "Bootstrap : no socket interface found");
    }
    *id = (ncclUniqueId){0};
    snprintf(id->internal, sizeof id->internal, "%d %d %ld", getpid(), fd, ++made);
    id->internal[NCCL_UNIQUE_ID_BYTES - 1] = END_OF_ID;
    return ncclSuccess;
}

static ncclResult_t join(ncclComm_t comm) {
    int pid, fd;
    char path[64];
    REQUIRE(sscanf(comm->id.internal, "%d %d", &pid, &fd) == 2);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
    fd = has_fault(REFUSED_INIT, comm->rank) ? -1 : open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0) {
        return warn(ncclSystemError, "socketStartConnect: Connect failed");
    }
    comm->clique = mmap(NULL, sizeof(struct clique), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    close(fd);
    struct member *own = &comm->clique->members[comm->rank];
    REQUIRE(comm->clique != MAP_FAILED && !own->joined);
    stand_in_pci_address(own->gpu, sizeof own->gpu, comm->device);
    own->joined = !has_fault(ENDLESS_INIT, comm->rank);
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *result, int size, ncclUniqueId id, int rank, ncclConfig_t *config) {
    REQUIRE(id.internal[NCCL_UNIQUE_ID_BYTES - 1] == END_OF_ID && rank >= 0 && rank < size && size <= MAX_RANKS);
    REQUIRE(config && config->magic == ((ncclConfig_t)NCCL_CONFIG_INITIALIZER).magic && config->blocking == 0);
    /* From 2.17 on, the real library would read the fields that follow. */
    REQUIRE(config->version >= NCCL_VERSION(2, 14, 0) && config->version < NCCL_VERSION(2, 17, 0));
    REQUIRE(config->size > offsetof(ncclConfig_t, blocking) && config->size <= offsetof(ncclConfig_t, minCTAs));
    REQUIRE(current_device() >= 0 && !in_group);
    ncclComm_t comm = *result = malloc(sizeof *comm);
    *comm = (struct ncclComm){.id = id, .rank = rank, .size = size, .device = current_device()};
    comm->thread = pthread_self();
    comm->error = join(comm);
    counts[COMMUNICATORS]++;
    pthread_mutex_lock(&lock);
    comm->next = communicators;
    communicators = comm;
    pthread_mutex_unlock(&lock);
    return ncclInProgress;
}

/* The real library allows other threads too, but only one at a time, which this is a sure way to check. */
static ncclResult_t check_caller(ncclComm_t comm) {
    REQUIRE(comm && !comm->aborted && pthread_equal(comm->thread, pthread_self()));
    REQUIRE(current_device() == comm->device);
    return ncclSuccess;
}

static ncclResult_t try_connect(ncclComm_t comm) {
    struct member *members = comm->clique->members;
    for (int rank = 0; rank < comm->size; rank++) {
        if (!members[rank].joined) {
            return ncclInProgress;
        }
    }
    int fd;
    if (comm->rank == 0 && sscanf(comm->id.internal, "%*d %d", &fd) == 1) {
        close(fd);
    }
    for (int rank = 0; rank < comm->size && !has_fault(SHARED_GPUS, comm->rank); rank++) {
        for (int other = 0; other < rank; other++) {
            if (strcmp(members[rank].gpu, members[other].gpu) == 0) {
                return comm->error = warn(ncclInvalidUsage, "Duplicate GPU detected");
            }
        }
    }
    comm->connected = true;
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
    TRY(check_caller(comm));
    if (comm->unqueued && ++comm->polls > LATE_POLLS) {
        counts[KERNELS]++;
        stand_in_queue_wait(comm->unqueued->stream, run_kernel, comm->unqueued);
        comm->unqueued = NULL;
    } else if (comm->unfinished && !comm->unqueued && has_fault(NETWORK_ERROR, comm->rank)) {
        comm->error = warn(ncclRemoteError, "socketProgress: Connection closed by remote peer");
    }
    *state = comm->error        ? comm->error
             : !comm->connected ? try_connect(comm)
             : comm->unqueued   ? ncclInProgress
                                : ncclSuccess;
    return ncclSuccess;
}

/* This does not wait for a kernel, as the real one does not while other ranks of the process have yet to abort. */
ncclResult_t ncclCommAbort(ncclComm_t comm) {
    TRY(check_caller(comm));
    REQUIRE(!in_group);
    comm->aborted = true;
    if (comm->unqueued) {
        free(comm->unqueued);
        comm->unfinished--;
    }
    if (comm->clique && !comm->unfinished) {
        munmap(comm->clique, sizeof(struct clique));
    }
    counts[COMMUNICATORS]--;
    return ncclSuccess;
}

/* Whether the device may run an operation of another communicator, which another device could take in turn. */
static bool has_rival(ncclComm_t comm) {
    bool found = false;
    for (ncclComm_t other = communicators; other; other = other->next) {
        found |= other->device == comm->device && other->unfinished && memcmp(&other->id, &comm->id, sizeof comm->id);
    }
    return found;
}

static ncclResult_t issue(const struct operation *operation) {
    ncclComm_t comm = operation->comm;
    REQUIRE(comm->connected && !comm->error && !comm->unqueued);
    REQUIRE(operation->stream && stand_in_device_of(operation->stream) == comm->device);
    pthread_mutex_lock(&lock);
    bool alone_on_device = !has_rival(comm);
    comm->unfinished += alone_on_device;
    pthread_mutex_unlock(&lock);
    REQUIRE(alone_on_device);
    comm->unqueued = memcpy(malloc(sizeof *operation), operation, sizeof *operation);
    comm->unqueued->number = ++comm->issued;
    comm->polls = 0;
    return ncclInProgress;
}

static ncclResult_t reach(ncclComm_t comm, const void *address, size_t count, ncclDataType_t type, char **alias) {
    struct simulated_allocation allocation;
    size_t width = width_of(type);
    REQUIRE(width > 0 && (uintptr_t)address % width == 0 && count * width <= MAX_INPUT_BYTES);
    REQUIRE(stand_in_find(VENDOR, address, &allocation) && allocation.kind != SIMULATED_PINNED);
    REQUIRE(allocation.device == comm->device);
    REQUIRE((const char *)address + count * width <= allocation.base + allocation.length);
    *alias = simulated_alias(address);
    return ncclSuccess;
}

static bool are_apart(const char *one, size_t one_bytes, const char *other, size_t other_bytes) {
    return one + one_bytes <= other || other + other_bytes <= one;
}

static ncclResult_t collective(struct call call, const void *in, void *out, ncclComm_t comm, cudaStream_t stream) {
    TRY(check_caller(comm));
    REQUIRE(!in_group && call.root >= 0 && call.root < comm->size && (unsigned)call.op < ncclNumOps);
    struct operation operation = {.comm = comm, .call = call, .stream = (struct stream *)stream};
    size_t ins = call.kind == REDUCE_SCATTER ? comm->size : 1, outs = call.kind == ALL_GATHER ? comm->size : 1;
    TRY(reach(comm, in, ins * call.count, call.type, operation.in));
    TRY(reach(comm, out, outs * call.count, call.type, operation.out));
    size_t block = call.count * width_of(call.type), own = (size_t)comm->rank * block;
    bool in_place = (const char *)in + (ins > 1 ? own : 0) == (char *)out + (outs > 1 ? own : 0);
    REQUIRE(in_place || are_apart(in, ins * block, out, outs * block));
    return issue(&operation);
}

ncclResult_t ncclAllReduce(const void *in, void *out, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
    return collective((struct call){count, ALL_REDUCE, type, op, 0}, in, out, comm, stream);
}

ncclResult_t ncclReduce(const void *in, void *out, size_t count, ncclDataType_t type, ncclRedOp_t op, int root,
                        ncclComm_t comm, cudaStream_t stream) {
    return collective((struct call){count, REDUCE, type, op, root}, in, out, comm, stream);
}

ncclResult_t ncclReduceScatter(const void *in, void *out, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t comm, cudaStream_t stream) {
    return collective((struct call){count, REDUCE_SCATTER, type, op, 0}, in, out, comm, stream);
}

ncclResult_t ncclAllGather(const void *in, void *out, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
    return collective((struct call){count, ALL_GATHER, type, 0, 0}, in, out, comm, stream);
}

ncclResult_t ncclBroadcast(const void *in, void *out, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                           cudaStream_t stream) {
    return collective((struct call){count, BROADCAST, type, 0, root}, in, out, comm, stream);
}

ncclResult_t ncclGroupStart(void) {
    REQUIRE(!in_group);
    in_group = true;
    group = (struct operation){0};
    return ncclSuccess;
}

/* A group must have one send and one receive for each rank, all of one length. Outside a group, a send would block. */
static ncclResult_t add_to_group(char **blocks, const void *address, size_t count, ncclDataType_t type, int peer,
                                 ncclComm_t comm, cudaStream_t stream) {
    TRY(check_caller(comm));
    REQUIRE(in_group && peer >= 0 && peer < comm->size && !blocks[peer]);
    if (!group.comm) {
        group = (struct operation){.comm = comm, .call = {count, SENDS, type, 0, 0}, .stream = (struct stream *)stream};
    }
    REQUIRE(group.comm == comm && group.stream == (struct stream *)stream);
    REQUIRE(group.call.count == count && group.call.type == type);
    return reach(comm, address, count, type, &blocks[peer]);
}

ncclResult_t ncclSend(const void *in, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
    return add_to_group(group.in, in, count, type, peer, comm, stream);
}

ncclResult_t ncclRecv(void *out, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream) {
    return add_to_group(group.out, out, count, type, peer, comm, stream);
}

ncclResult_t ncclGroupEnd(void) {
    REQUIRE(in_group);
    in_group = false;
    size_t block = group.call.count * width_of(group.call.type);
    REQUIRE(group.comm && block * (size_t)group.comm->size <= MAX_INPUT_BYTES);
    for (int to = 0; to < group.comm->size; to++) {
        for (int from = 0; from < group.comm->size; from++) {
            REQUIRE(group.in[to] && group.out[from] && are_apart(group.in[to], block, group.out[from], block));
        }
    }
    return issue(&group);
}
