/*
 * A ping-pong of small messages straight on libfabric, with no matching, ordering or flow control: the floor under any
 * library on that provider. It forks into two processes, and binds each to one of the given processors.
 *
 *   fabric_twin PROVIDER CPU CPU --turns FOLDER
 */
#define _GNU_SOURCE
#include "turns.h"
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 10000, ITERATIONS = 100000, POSTED = 16, MAX_SIZE = 64, NAME_BYTES = 256 };

#define CHECK(call) require((call) == 0, #call " failed")

static struct fid_ep *endpoint;
static struct fid_cq *queue;
static fi_addr_t peer;
static char outgoing[MAX_SIZE];

static struct slot {
    struct fi_context2 context;
    char bytes[MAX_SIZE];
} slots[POSTED], *spent;

static void post(struct slot *slot)
{
    CHECK(fi_recv(endpoint, slot->bytes, MAX_SIZE, NULL, FI_ADDR_UNSPEC, slot));
}

static void connect_through(int socket, const char *provider)
{
    struct fi_info *hints = fi_dupinfo(NULL), *info;
    hints->caps = FI_MSG;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->fabric_attr->prov_name = strdup(provider);
    CHECK(fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &info));

    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    CHECK(fi_fabric(info->fabric_attr, &fabric, NULL));
    CHECK(fi_domain(fabric, info, &domain, NULL));
    CHECK(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_CONTEXT}, &queue, NULL));
    CHECK(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &addresses, NULL));
    CHECK(fi_endpoint(domain, info, &endpoint, NULL));
    CHECK(fi_ep_bind(endpoint, &queue->fid, FI_SEND | FI_RECV));
    CHECK(fi_ep_bind(endpoint, &addresses->fid, 0));
    CHECK(fi_enable(endpoint));

    char name[NAME_BYTES] = {0};
    CHECK(fi_getname(&endpoint->fid, name, &(size_t){sizeof name}));
    require(send(socket, name, sizeof name, 0) > 0 && recv(socket, name, sizeof name, MSG_WAITALL) > 0, "no peer");
    require(fi_av_insert(addresses, name, 1, &peer, 0, NULL) == 1, "fi_av_insert failed");
    for (int i = 0; i < POSTED; i++) {
        post(&slots[i]);
    }
}

static void send_one(int size)
{
    while (fi_inject(endpoint, outgoing, size, peer) != 0) {
        fi_cq_read(queue, NULL, 0);
    }
}

/* The last buffer is posted again only now, off the path from its arrival to the reply. */
static void receive_one(void)
{
    if (spent != NULL) {
        post(spent);
    }
    struct fi_cq_entry entry;
    while (fi_cq_read(queue, &entry, 1) != 1) {
    }
    spent = entry.op_context;
}

static double repeat(int rank, int size, int iterations)
{
    double start = seconds_now();
    for (int i = 0; i < iterations; i++) {
        if (rank == 0) {
            send_one(size);
            receive_one();
        } else {
            receive_one();
            send_one(size);
        }
    }
    return (seconds_now() - start) / iterations / 2;
}

int main(int argc, char **argv)
{
    require(argc == 6, "usage: fabric_twin PROVIDER CPU CPU --turns FOLDER");
    int sockets[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    int rank = fork() == 0;
    cpu_set_t cpus = {0};
    CPU_SET(atoi(argv[2 + rank]), &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus));
    connect_through(sockets[rank], argv[1]);

    FILE *turns = open_turns(argv[5], rank);
    setlinebuf(stdout);
    if (rank == 0) {
        puts("benchmark,size,latency_us");
    }
    for (int size; (size = next_turn(turns)) > 0;) {
        require(size <= MAX_SIZE, "the size is too large to inject");
        repeat(rank, size, SKIPPED);
        double seconds = repeat(rank, size, ITERATIONS);
        if (rank == 0) {
            printf("latency,%d,%.4f\n", size, seconds * 1e6);
        }
    }
    wait(NULL);
    return fi_close(&endpoint->fid);
}
