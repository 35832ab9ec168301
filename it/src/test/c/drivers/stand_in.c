#include "stand_in.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ORDERS = 64, SYNCED_SLOTS = 4096, LATE_QUERIES = 2 };

struct event {
    struct stream *stream;
    long follows; /* how much of the stream's work */
    int queries;
};

/* One entry of a stream. It first waits for whatever it names, and then does whatever it names. */
struct work {
    struct work *next;
    struct event after;
    long releases; /* how often stand_in_run must have been called */
    bool (*is_over)(void *data);
    bool (*run)(void *data);
    void *data;
    void *to;
    const void *from; /* null for a fill */
    size_t length;
    int byte;
};

struct stream {
    int device;
    bool blocking, destroyed;
    atomic_bool failed;
    atomic_long polls, holds;
    const char *last_target; /* of stand_in_default_copy */
    struct work *first, *last;
    long queued, ended, releases;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char *name;
    int status;
} orders[MAX_ORDERS];
static atomic_long tallies[TALLIES], events, streams;
static struct stream default_streams[ROCM + 1][MAX_DEVICES];
static _Atomic uint64_t synced_allocations[SYNCED_SLOTS]; /* ids, each in the slot of its remainder */
static atomic_bool synced_contexts[MAX_DEVICES];

static int slot_of(const char *name) {
    int slot = 0;
    while (orders[slot].name && strcmp(orders[slot].name, name) != 0) {
        slot++;
    }
    return slot;
}

void stand_in_order(const char *name, long status) {
    pthread_mutex_lock(&lock);
    int slot = slot_of(name);
    if (slot == MAX_ORDERS - 1) {
        abort();
    }
    orders[slot].name = orders[slot].name ?: strdup(name);
    orders[slot].status = (int)status;
    pthread_mutex_unlock(&lock);
}

int stand_in_ordered(const char *name) {
    pthread_mutex_lock(&lock);
    int status = orders[slot_of(name)].status;
    pthread_mutex_unlock(&lock);
    return status;
}

/* A new process takes one order from STAND_IN_ORDER, as NAME=STATUS. */
__attribute__((constructor)) static void read_order(void) {
    char name[64];
    int status;
    if (sscanf(getenv("STAND_IN_ORDER") ?: "", "%63[^=]=%d", name, &status) == 2) {
        stand_in_order(name, status);
    }
}

static const char *listed_gpus(void) {
    return getenv("STAND_IN_GPUS") ?: "0,1";
}

int stand_in_gpus(void) {
    return (int)(strlen(listed_gpus()) + 1) / 2;
}

/* In capitals, as CUDA writes it. */
void stand_in_pci_address(char *text, int length, int device) {
    snprintf(text, (size_t)length, "0000:%X7:00.0", listed_gpus()[2 * device] - '0' + 4);
}

long stand_in_tally(long tally, long change) {
    return tallies[tally] += change;
}

void *stand_in_allocate(long vendor, long device, long kind, long flavour, size_t length) {
    struct simulated_allocation allocation = {
        .length = length, .iface = (int)vendor, .device = (int)device, .kind = kind, .flavour = (int)flavour};
    if (!simulated_allocate(&allocation)) {
        return NULL;
    }
    memset(simulated_alias(allocation.base), 0xdb, length); /* a device's memory is not zeroed */
    tallies[ALLOCATIONS]++;
    return allocation.base;
}

bool stand_in_free(void *base) {
    bool freed = simulated_free(base);
    tallies[ALLOCATIONS] -= freed;
    return freed;
}

bool stand_in_find(enum vendor vendor, const void *address, struct simulated_allocation *found) {
    return simulated_find(address, found) && found->iface == (int)vendor;
}

static void *reach(enum vendor vendor, const void *address, size_t length, bool *pageable) {
    struct simulated_allocation allocation;
    if (!simulated_find(address, &allocation)) {
        *pageable = true;
        return (void *)address;
    }
    bool ours = allocation.iface == (int)vendor || allocation.kind != SIMULATED_DEVICE_ONLY;
    bool inside = length <= (size_t)(allocation.base + allocation.length - (char *)address);
    return ours && inside ? simulated_alias(address) : NULL;
}

static void append(struct stream *stream, struct work given) {
    struct work *work = malloc(sizeof *work);
    *work = given;
    pthread_mutex_lock(&streams_lock);
    if (stream->destroyed) {
        abort();
    }
    if (stream->blocking && !work->after.stream) {
        struct stream *first = &default_streams[ROCM][stream->device];
        work->after = (struct event){first, first->queued, 0};
    }
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->queued++;
    pthread_mutex_unlock(&streams_lock);
}

/* Runs a stream until that much of its work has ended, or returns false where it is held. Needs streams_lock. */
static bool advance(struct stream *stream, long until) {
    for (; stream->ended < until; stream->ended++) {
        struct work *work = stream->first;
        if (work->releases > stream->releases || (work->after.stream && !advance(work->after.stream, work->after.follows))
            || (work->is_over && !work->is_over(work->data))) {
            return false;
        }
        if (work->run && !work->run(work->data)) {
            stream->failed = true;
        }
        if (work->length > 0 && work->from) {
            memcpy(work->to, work->from, stand_in_ordered("garbled-copies") ? work->length - 1 : work->length);
        } else if (work->length > 0) {
            memset(work->to, work->byte, work->length);
        }
        stream->first = work->next;
        free(work);
    }
    return true;
}

/* Returns -1 for the host's memory. */
static int holder_of(const void *address) {
    struct simulated_allocation allocation;
    return simulated_find(address, &allocation) && allocation.kind != SIMULATED_PINNED ? allocation.device : -1;
}

static void count_bytes(const void *to, const void *from, size_t length) {
    int target = holder_of(to), source = holder_of(from);
    if (target != source) {
        tallies[target < 0 ? BYTES_TO_HOST : source < 0 ? BYTES_TO_DEVICE : BYTES_BETWEEN_DEVICES] += (long)length;
    }
}

void stand_in_queue_work(struct stream *stream, bool (*run)(void *data), void *data) {
    append(stream, (struct work){.run = run, .data = data});
}

void stand_in_queue_wait(struct stream *stream, bool (*is_over)(void *data), void *data) {
    append(stream, (struct work){.is_over = is_over, .data = data});
}

bool stand_in_has_failed(const struct event *event) {
    return event->stream && event->stream->failed;
}

bool stand_in_queue_copy(struct stream *stream, enum vendor vendor, void *to, const void *from, size_t length) {
    bool pageable = false;
    void *target = reach(vendor, to, length, &pageable), *source = reach(vendor, from, length, &pageable);
    if (!target || !source) {
        return false;
    }
    tallies[COPIES]++;
    tallies[PAGEABLE_COPIES] += pageable;
    count_bytes(to, from, length);
    if (!stream) {
        return memcpy(target, source, length);
    }
    append(stream, (struct work){.to = target, .from = source, .length = length});
    return true;
}

struct event *stand_in_event(void) {
    events++;
    return calloc(1, sizeof(struct event));
}

long stand_in_events(void) {
    return events;
}

void stand_in_record(struct event *event, struct stream *stream) {
    pthread_mutex_lock(&streams_lock);
    if (stream->destroyed) {
        abort();
    }
    *event = (struct event){stream, stream->queued, 0};
    pthread_mutex_unlock(&streams_lock);
}

void stand_in_wait_event(struct stream *stream, const struct event *event) {
    pthread_mutex_lock(&streams_lock);
    struct event now = *event;
    pthread_mutex_unlock(&streams_lock);
    append(stream, (struct work){.after = now});
}

bool stand_in_query(struct event *event) {
    pthread_mutex_lock(&streams_lock);
    struct stream *stream = event->stream;
    int late = stand_in_ordered("blocking-queries") ? 0 : LATE_QUERIES;
    bool occurred = !stand_in_ordered("stalled-events")
                    && (!stream || stream->ended >= event->follows
                        || (++event->queries > late && advance(stream, event->follows)));
    if (stream && !occurred) {
        stream->polls++;
    }
    pthread_mutex_unlock(&streams_lock);
    return occurred;
}

int stand_in_export(const struct simulated_allocation *allocation, size_t start) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", allocation->fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    lseek(fd, (off_t)start, SEEK_SET);
    return fd;
}

struct stream *stand_in_stream(long device) {
    struct stream *stream = calloc(1, sizeof *stream);
    stream->device = (int)device;
    streams++;
    return stream;
}

__attribute__((constructor)) static void number_default_streams(void) {
    for (int device = 0; device < MAX_DEVICES; device++) {
        default_streams[CUDA][device].device = default_streams[ROCM][device].device = device;
    }
}

struct stream *stand_in_default_stream(long vendor, long device) {
    return &default_streams[vendor][device];
}

/* Its events still point to it, so it is not freed. */
void stand_in_destroy_stream(struct stream *stream) {
    pthread_mutex_lock(&streams_lock);
    if (stream->destroyed) {
        abort();
    }
    stream->destroyed = true;
    streams--;
    pthread_mutex_unlock(&streams_lock);
}

long stand_in_streams(void) {
    return streams;
}

int stand_in_device_of(const struct stream *stream) {
    return stream->device;
}

bool stand_in_is_idle(struct stream *stream) {
    pthread_mutex_lock(&streams_lock);
    bool idle = advance(stream, stream->queued);
    stream->polls += !idle;
    pthread_mutex_unlock(&streams_lock);
    return idle;
}

long stand_in_polls(const struct stream *stream) {
    return stream->polls;
}

void stand_in_hold(struct stream *stream) {
    append(stream, (struct work){.releases = ++stream->holds});
}

void stand_in_queue_fill(struct stream *stream, void *address, size_t length, long byte) {
    append(stream, (struct work){
                       .releases = ++stream->holds, .to = simulated_alias(address), .length = length, .byte = (int)byte});
}

void stand_in_run(struct stream *stream) {
    pthread_mutex_lock(&streams_lock);
    if (++stream->releases > stream->holds) {
        abort();
    }
    advance(stream, stream->queued);
    pthread_mutex_unlock(&streams_lock);
}

struct stream *stand_in_blocking_stream(long device) {
    struct stream *stream = stand_in_stream(device);
    stream->blocking = true;
    return stream;
}

void stand_in_drain_default_stream(enum vendor vendor, int device) {
    while (!stand_in_is_idle(&default_streams[vendor][device])) {
        usleep(100);
    }
}

void stand_in_default_copy(void *address, size_t length, long byte) {
    struct simulated_allocation to;
    if (!simulated_find(address, &to) || to.iface > ROCM) {
        abort();
    }
    stand_in_drain_default_stream(to.iface, to.device);
    struct stream *stream = &default_streams[to.iface][to.device];
    stream->last_target = address;
    append(stream, (struct work){.to = simulated_alias(address), .length = length, .byte = (int)byte});
    if (to.iface == CUDA && (synced_contexts[to.device] || synced_allocations[to.id % SYNCED_SLOTS] == to.id)) {
        stand_in_drain_default_stream(CUDA, to.device);
    }
}

void stand_in_sync_allocation(const struct simulated_allocation *allocation) {
    synced_allocations[allocation->id % SYNCED_SLOTS] = allocation->id;
    const char *target = default_streams[CUDA][allocation->device].last_target;
    if (target >= allocation->base && target < allocation->base + allocation->length) {
        stand_in_is_idle(&default_streams[CUDA][allocation->device]);
    }
}

void stand_in_sync_context(int device) {
    synced_contexts[device] = true;
}
