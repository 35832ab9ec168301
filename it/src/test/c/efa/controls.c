/*
 * What tests turn and read. A control starts from the variable SIMULATED_EFA_<NAME>:
 *
 *   CARDS       how many cards the host has, up to 32; default 2. Read as libfabric starts
 *   CARDS_DOWN  a mask of the cards whose link is down. Read as libfabric starts
 *   OLD_KERNEL  1: registered pages are not safe across fork, as before Linux 5.13. Read as libfabric starts
 *   REORDER     0: work is done as it is posted. By default it is done later, and shuffled
 *   TRAFFIC     1: what this host sends vanishes without a completion. 2: it fails as unreachable
 *   MEMLOCK     1: registrations count against RLIMIT_MEMLOCK, as for a process without CAP_IPC_LOCK
 *   ERROR_MILLIS  how long a card tries a peer that does not answer, before it reports the error; default 0
 *   COMPLETION_MILLIS  the least time from a delivery to its completion at the sender; default 0
 *   READS_ONLY  1: a card with RDMA cannot write, like those of a p4d. Read as libfabric starts
 *   WATCHED_START, WATCHED_END  the counter WATCHED_BYTES adds up what cards move from and to these addresses
 */
#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

atomic_long controls[CONTROLS] = {[CARDS] = 2, [REORDER] = 1};
atomic_long counters[COUNTERS];

static const char *const control_names[CONTROLS] = {
    [CARDS] = "CARDS",     [CARDS_DOWN] = "CARDS_DOWN", [OLD_KERNEL] = "OLD_KERNEL",
    [REORDER] = "REORDER", [TRAFFIC] = "TRAFFIC",       [MEMLOCK] = "MEMLOCK",
    [ERROR_MILLIS] = "ERROR_MILLIS",   [COMPLETION_MILLIS] = "COMPLETION_MILLIS", [READS_ONLY] = "READS_ONLY",
    [WATCHED_START] = "WATCHED_START", [WATCHED_END] = "WATCHED_END",
};

static const char *const counter_names[COUNTERS] = {
    [SENDS] = "SENDS",         [READS] = "READS",           [WRITES] = "WRITES",           [OVERTAKEN] = "OVERTAKEN",
    [NOT_READY] = "NOT_READY", [KEY_FAULTS] = "KEY_FAULTS", [QUEUE_PAIRS] = "QUEUE_PAIRS", [REGIONS] = "REGIONS",
    [DMABUFS] = "DMABUFS",     [REGISTRATIONS] = "REGISTRATIONS", [WATCHED_BYTES] = "WATCHED_BYTES",
};

static int index_of(const char *name, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0) {
            return i;
        }
    }
    die("no such control or counter");
}

__attribute__((constructor)) static void read_variables(void) {
    for (int i = 0; i < CONTROLS; i++) {
        char name[64];
        snprintf(name, sizeof name, "SIMULATED_EFA_%s", control_names[i]);
        const char *value = getenv(name);
        if (value) {
            controls[i] = atol(value);
        }
    }
    /* The provider gives up on a card unless it can read this file. */
    if (access("/sys/class/infiniband_verbs/abi_version", R_OK) != 0) {
        setenv("SYSFS_PATH", SYSFS, 0);
    }
}

EXPORT void simulated_efa_set(const char *control, long value) {
    controls[index_of(control, control_names, CONTROLS)] = value;
}

EXPORT long simulated_efa_count(const char *counter) {
    return counters[index_of(counter, counter_names, COUNTERS)];
}

EXPORT long simulated_efa_bytes(long card, long inbound) {
    const struct card_counters *of_card = &own_host()->cards[card];
    return inbound ? of_card->bytes_in : of_card->bytes_out;
}

/* The longest chain of trips over the network whose end the card's owner has seen. */
EXPORT long simulated_efa_crossings(long card, long reset) {
    atomic_long *crossings = &own_host()->cards[card].crossings;
    return reset ? atomic_exchange(crossings, 0) : *crossings;
}

/* How many queue pairs are open on a card. */
EXPORT long simulated_efa_load(long card) {
    struct host *host = own_host();
    long load = 0;
    lock_host(host);
    for (int i = 0; i < MAX_QPS; i++) {
        load += host->qps[i].used && host->qps[i].card == card;
    }
    unlock_host(host);
    return load;
}
