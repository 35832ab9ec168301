/*
 * A simulated Elastic Fabric Adapter, below the verbs that libfabric's efa provider calls.
 *
 * Each process is a host with cards of its own. A host's tables lie in a memfd that its GIDs name, so peers can map
 * them. A sender does all the work of both cards: it checks the keys, copies with process_vm_writev, and queues the
 * completions. The limits are small, so that small tests fill the queues.
 *
 * Lock order: the wire's lock, then the lock of one host at a time.
 */
#pragma once

#include <infiniband/efadv.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#define EXPORT __attribute__((visibility("default")))

enum {
    MAX_CARDS = 32,
    MAX_QPS = 256,
    MAX_CQS = 256,
    MAX_AHS = 4096,
    MAX_MRS = 1 << 16,
    SEND_DEPTH = 256,
    RECEIVE_DEPTH = 256,
    CQ_DEPTH = 2048,
    SEND_SGES = 2,
    RECEIVE_SGES = 3,
    INLINE_BYTES = 32,
    MTU = 8928,
    MAX_RDMA_BYTES = 1 << 30,
    UNKNOWN_AH = 0xffff,
    RETRY_FOREVER = 7,
};

/* The vendor errors of the real device, on which the provider acts. */
enum status {
    OK = 0,
    UNSUPPORTED_OPERATION = 3,
    BAD_LOCAL_KEY = 5,
    TOO_LONG = 6,
    BAD_REMOTE_KEY = 7,
    REMOTE_ABORT = 8,
    BAD_DESTINATION = 9,
    RECEIVER_NOT_READY = 10,
    RECEIVE_TOO_SHORT = 11,
    UNRESPONSIVE = 13,
    UNKNOWN_PEER = 14,
    UNREACHABLE = 15,
};

/* What a test can change. See controls.c. */
enum control {
    CARDS,
    REORDER,
    TRAFFIC,
    MEMLOCK,
    OLD_KERNEL,
    CARDS_DOWN,
    CARDS_BROKEN,
    ERROR_MILLIS,
    COMPLETION_MILLIS,
    READS_ONLY,
    WATCHED_START,
    WATCHED_END,
    CONTROLS,
};

enum traffic { PASSES, VANISHES, BOUNCES };

/* What a test can count, for this host. */
enum counter {
    SENDS,
    READS,
    WRITES,
    OVERTAKEN,
    NOT_READY,
    KEY_FAULTS,
    REGISTRATIONS,
    WATCHED_BYTES,
    QUEUE_PAIRS,
    REGIONS,
    DMABUFS,
    COUNTERS,
};

extern const bool has_rdma;
extern atomic_long controls[CONTROLS];
extern atomic_long counters[COUNTERS];

/* The bytes of a GID. */
struct card_address {
    uint8_t prefix[2];
    uint16_t card;
    int32_t pid;
    int32_t fd;
    uint32_t nonce;
};

struct region {
    uint32_t key; /* 0 if the slot is free */
    uint32_t pd;
    unsigned access;
    uint64_t iova;
    uint64_t length;
    uint64_t backing; /* where the host's process has these bytes */
};

struct address_handle {
    uint32_t users; /* 0 if the slot is free */
    uint32_t pd;
    struct card_address peer;
};

struct receive {
    uint64_t id;
    int count;
    struct ibv_sge sges[RECEIVE_SGES];
};

struct queue_pair {
    bool used;
    bool ready;
    int card;
    uint32_t pd;
    uint32_t qkey;
    uint32_t receive_cq;
    uint32_t posted, consumed; /* these count receives, and wrap */
    struct receive receives[RECEIVE_DEPTH];
};

struct completion {
    uint64_t id;
    enum ibv_wc_opcode opcode;
    enum status status;
    uint32_t qp;
    uint32_t length;
    uint32_t source_qp;
    uint32_t source_ah;
    struct card_address source;
    unsigned flags;
    __be32 immediate;
    int card;
    long crossings; /* how many trips over the network, one after another, have led to it */
};

struct completion_queue {
    bool used;
    atomic_uint pushed, popped;
    struct completion entries[CQ_DEPTH];
};

/* What a test can count for each card. */
struct card_counters {
    atomic_long bytes_out, bytes_in;
    atomic_long crossings; /* the most of any completion that has been polled */
};

struct host {
    pthread_mutex_t lock; /* robust, since tests kill processes */
    struct card_address address;
    uint32_t ah_count; /* slots from here on were never used */
    struct card_counters cards[MAX_CARDS];
    struct address_handle ahs[MAX_AHS];
    struct region regions[MAX_MRS];
    struct queue_pair qps[MAX_QPS];
    struct completion_queue cqs[MAX_CQS];
};

/* host.c */
struct host *own_host(void);
struct host *find_host(struct card_address address); /* NULL if it is gone */
struct card_address address_of_card(int card);
void lock_host(struct host *host);
void unlock_host(struct host *host);
_Noreturn void die(const char *reason);

/* These need the host's lock. */
uint32_t find_ah(const struct host *host, uint32_t pd, struct card_address peer);
void push_completion(struct host *host, uint32_t cq, const struct completion *completion);
bool translate(const struct host *host, uint32_t pd, struct ibv_sge range, unsigned access, struct iovec *bytes);

/* discovery.c */
int card_of(const struct ibv_context *context);

struct destination {
    struct host *host;
    struct card_address address;
    uint32_t qp;
    uint32_t qkey;
};

/* One send, read or write that has been posted. */
struct work {
    struct sender *sender;
    uint64_t id;
    uint64_t sequence;
    long posted_at; /* in milliseconds */
    long crossings; /* of its card, when it was posted */
    bool delivered; /* and only its completion is still to come */
    long delivered_at;
    enum status status;
    enum ibv_wr_opcode opcode;
    struct destination to;
    int count; /* of sges; with none, the payload is inline */
    struct ibv_sge sges[SEND_SGES];
    uint32_t inline_length;
    char inline_bytes[INLINE_BYTES];
    uint32_t remote_key;
    uint64_t remote_address;
    __be32 immediate;
};

/* The half of a queue pair that peers never see. */
struct sender {
    struct ibv_qp_ex verbs;
    uint8_t rnr_retry;
    uint64_t next_sequence;
    uint64_t newest_delivered;
    atomic_int outstanding; /* posted, and its completion not yet polled */
    int batch_error;
    int batch_size;
    struct work batch[SEND_DEPTH];
};

/* address_handles.c */
struct destination destination_of(struct ibv_ah *ah, uint32_t qp, uint32_t qkey);

/* queue_pairs.c */
int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad);
int post_receive(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad);
void on_send_polled(uint32_t qp);

/* completion_queues.c: needs the host's lock. */
void purge_completions(uint32_t cq, uint32_t qp);

/* wire.c */
extern pthread_mutex_t wire_lock;
void wire_submit(const struct work *batch, int size);
long wire_millis(void);
void wire_progress(void);
void wire_forget(const struct sender *sender);

/* delivery.c: these need the wire's lock. */
void try_deliver(struct work *work);
void complete(const struct work *work);
