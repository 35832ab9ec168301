/* The tables that a host shares with its peers. */
#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof(struct card_address) == sizeof(union ibv_gid), "a card's address is its GID");

struct known_host {
    struct host *host;
    struct known_host *next;
};

static struct host *own;
static struct known_host *known;
static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;

void die(const char *reason) {
    fprintf(stderr, "simulated EFA device: %s\n", reason);
    abort();
}

static struct host *map_host(int fd) {
    void *mapped = mmap(NULL, sizeof(struct host), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static void create_own(void) {
    int fd = memfd_create("simulated-efa", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, sizeof *own) != 0 || !(own = map_host(fd))) {
        die("cannot make the host's tables");
    }
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&own->lock, &attributes);
    own->address = (struct card_address){.prefix = {0xfe, 0x80}, .pid = getpid(), .fd = fd};
    if (getrandom(&own->address.nonce, sizeof own->address.nonce, 0) < 0) {
        die("cannot draw a nonce");
    }
    /* Where Yama rules, this lets the other ranks of the job copy. Elsewhere it fails, and is not needed. */
    prctl(PR_SET_PTRACER, getppid());
}

struct host *own_host(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_own);
    return own;
}

struct card_address address_of_card(int card) {
    struct card_address address = own_host()->address;
    address.card = (uint16_t)card;
    return address;
}

static bool is_at(const struct host *host, struct card_address address) {
    return host->address.pid == address.pid && host->address.nonce == address.nonce;
}

static struct host *attach(struct card_address address) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", address.pid, address.fd);
    struct stat file;
    if (stat(path, &file) != 0 || file.st_size != sizeof(struct host)) {
        return NULL;
    }
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0) {
        return NULL;
    }
    struct host *host = map_host(fd);
    close(fd);
    if (host && !is_at(host, address)) {
        munmap(host, sizeof *host);
        return NULL;
    }
    return host;
}

struct host *find_host(struct card_address address) {
    if (is_at(own_host(), address)) {
        return own;
    }
    pthread_mutex_lock(&known_lock);
    struct known_host *entry = known;
    while (entry && !is_at(entry->host, address)) {
        entry = entry->next;
    }
    struct host *host = entry ? entry->host : attach(address);
    if (host && !entry && (entry = malloc(sizeof *entry))) {
        *entry = (struct known_host){host, known};
        known = entry;
    }
    pthread_mutex_unlock(&known_lock);
    return host;
}

/* A holder that was killed leaves the tables usable, because each change ends with the store that publishes it. */
void lock_host(struct host *host) {
    if (pthread_mutex_lock(&host->lock) == EOWNERDEAD) {
        pthread_mutex_consistent(&host->lock);
    }
}

void unlock_host(struct host *host) {
    pthread_mutex_unlock(&host->lock);
}

uint32_t find_ah(const struct host *host, uint32_t pd, struct card_address peer) {
    for (uint32_t i = 0; i < host->ah_count; i++) {
        const struct address_handle *ah = &host->ahs[i];
        if (ah->users > 0 && ah->pd == pd && memcmp(&ah->peer, &peer, sizeof peer) == 0) {
            return i;
        }
    }
    return UNKNOWN_AH;
}

void push_completion(struct host *host, uint32_t cq, const struct completion *completion) {
    struct completion_queue *queue = &host->cqs[cq];
    if (queue->pushed - queue->popped == CQ_DEPTH) {
        die("a completion queue overflowed");
    }
    queue->entries[queue->pushed % CQ_DEPTH] = *completion;
    queue->pushed++;
}

bool translate(const struct host *host, uint32_t pd, struct ibv_sge range, unsigned access, struct iovec *bytes) {
    const struct region *region = &host->regions[range.lkey % MAX_MRS];
    uint64_t offset = range.addr - region->iova;
    if (range.lkey == 0 || region->key != range.lkey || region->pd != pd || (region->access & access) != access
        || offset > region->length || range.length > region->length - offset) {
        counters[KEY_FAULTS]++;
        return false;
    }
    *bytes = (struct iovec){(void *)(region->backing + offset), range.length};
    return true;
}
