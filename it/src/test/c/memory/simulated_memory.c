#include "simulated_memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define RESERVED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

struct entry {
    struct simulated_allocation allocation;
    struct entry *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *arena;           /* the addresses, followed by their aliases */
static struct entry *entries; /* in order of address */
static uint64_t last_id;
static atomic_long pins[SIMULATED_PINS];
static atomic_bool refused_pins[SIMULATED_PINS];

static size_t whole_pages(size_t length) {
    return (length + PAGE - 1) / PAGE * PAGE;
}

/* An unmapped page follows each allocation, so that an overrun faults. */
static size_t footprint(size_t length) {
    return whole_pages(length) + PAGE;
}

static bool reserve_arena(void) {
    if (!arena) {
        void *reserved = mmap(NULL, 2 * SIMULATED_ALIAS_DISTANCE, PROT_NONE, RESERVED, -1, 0);
        arena = reserved == MAP_FAILED ? NULL : reserved;
    }
    return arena != NULL;
}

/* Returns the link before which the first gap that fits lies, or NULL. */
static struct entry **find_gap(size_t length, char **gap) {
    struct entry **link = &entries;
    *gap = arena;
    for (; *link && *gap + footprint(length) > (*link)->allocation.base; link = &(*link)->next) {
        *gap = (*link)->allocation.base + footprint((*link)->allocation.length);
    }
    return *gap + footprint(length) <= arena + SIMULATED_ALIAS_DISTANCE ? link : NULL;
}

static void unmap(const struct simulated_allocation *allocation) {
    size_t size = whole_pages(allocation->length);
    mmap(allocation->base, size, PROT_NONE, RESERVED | MAP_FIXED, -1, 0);
    mmap(simulated_alias(allocation->base), size, PROT_NONE, RESERVED | MAP_FIXED, -1, 0);
}

static bool map(struct simulated_allocation *allocation) {
    size_t size = whole_pages(allocation->length);
    int fd = allocation->fd;
    int any_access = PROT_READ | PROT_WRITE;
    int cpu_access = allocation->kind == SIMULATED_DEVICE_ONLY ? PROT_NONE : any_access;
    if (ftruncate(fd, (off_t)size) != 0
        || mmap(allocation->base, size, cpu_access, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED
        || mmap(simulated_alias(allocation->base), size, any_access, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
        unmap(allocation);
        return false;
    }
    return true;
}

bool simulated_allocate(struct simulated_allocation *allocation) {
    if (allocation->length == 0 || allocation->length >= SIMULATED_ALIAS_DISTANCE) {
        return false;
    }
    allocation->fd = memfd_create("simulated-device", MFD_CLOEXEC);
    return allocation->fd >= 0 && simulated_import(allocation);
}

bool simulated_import(struct simulated_allocation *allocation) {
    struct entry *entry = malloc(sizeof *entry);
    pthread_mutex_lock(&lock);
    struct entry **link = entry && reserve_arena() ? find_gap(allocation->length, &allocation->base) : NULL;
    bool allocated = link && map(allocation);
    if (allocated) {
        allocation->id = ++last_id;
        *entry = (struct entry){*allocation, *link};
        *link = entry;
    } else {
        close(allocation->fd);
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    return allocated;
}

void simulated_assign(const void *base, int device) {
    pthread_mutex_lock(&lock);
    for (struct entry *entry = entries; entry; entry = entry->next) {
        if (entry->allocation.base == base) {
            entry->allocation.device = device;
        }
    }
    pthread_mutex_unlock(&lock);
}

bool simulated_free(void *base) {
    pthread_mutex_lock(&lock);
    struct entry **link = &entries;
    while (*link && (*link)->allocation.base != base) {
        link = &(*link)->next;
    }
    struct entry *entry = *link;
    bool found = entry != NULL;
    if (found) {
        *link = entry->next;
        unmap(&entry->allocation);
        close(entry->allocation.fd);
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

bool simulated_find(const void *address, struct simulated_allocation *found) {
    pthread_mutex_lock(&lock);
    const struct entry *entry = entries;
    while (entry && (uintptr_t)address - (uintptr_t)entry->allocation.base >= entry->allocation.length) {
        entry = entry->next;
    }
    if (entry) {
        *found = entry->allocation;
    }
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

bool simulated_pin(enum simulated_pin way) {
    bool allowed = !refused_pins[way];
    pins[way] += allowed;
    return allowed;
}

long simulated_pins(long way) {
    return pins[way];
}

void simulated_refuse_pins(long way, long refused) {
    refused_pins[way] = refused;
}
