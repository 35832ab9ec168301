/*
 * What the stand-in drivers share, and what tests call. Each vendor has two devices, whose memory is that of
 * simulated_memory.h. A stand-in is strict where the real driver would go wrong quietly: it fails the call.
 */
#pragma once

#include "../memory/simulated_memory.h"

enum { DEVICES = 2, MAX_DEVICES = 8 };

/*
 * CUDA and ROCm can be given other GPUs. STAND_IN_GPUS lists some of the eight of efa/sysfs.mk's p5 by number, in the
 * order in which the driver sees them, as CUDA_VISIBLE_DEVICES does. By default it is 0,1.
 */
int stand_in_gpus(void);
void stand_in_pci_address(char *text, int length, int device);

/* As libfabric's enum fi_hmem_iface numbers them. */
enum vendor { CUDA = 1, ROCM, LEVEL_ZERO, NEURON, SYNAPSE_AI };

/*
 * How memory came to be. All but the first claim to CUDA's first question to be the host's. The last belongs to the
 * copy of HIP that a framework brings, and no other copy knows it.
 */
enum flavour { PLAIN, VMM_ON_DEVICE, VMM_ON_HOST_NUMA, POOLED, OF_FRAMEWORK };

/* ROCm's VMM memory consists of adjacent mappings of this size, each of which HIP takes for an allocation. */
enum { VMM_MAPPING_BYTES = 100 * 1024 };

struct stream;
struct event;

/* Has a function return this status, or with 0 work again. Other names switch behaviour: see their users. */
void stand_in_order(const char *name, long status);
int stand_in_ordered(const char *name);

#define OBEY_ORDER()                                                                                                   \
    stand_in_tally(CALLS, 1);                                                                                          \
    if (stand_in_ordered(__func__)) return stand_in_ordered(__func__)

/* Returns NULL if there is no room. */
void *stand_in_allocate(long vendor, long device, long kind, long flavour, size_t length);
bool stand_in_free(void *base);
bool stand_in_find(enum vendor vendor, const void *address, struct simulated_allocation *found);

/*
 * Queues a copy by a device of that vendor. It takes place only when a later event of the stream is found to have
 * occurred, so a caller that does not wait gets wrong data. Without a stream it takes place at once. Returns false for
 * a range that the device cannot reach.
 */
bool stand_in_queue_copy(struct stream *stream, enum vendor vendor, void *to, const void *from, size_t length);

/* Queues any other work, such as a kernel, which takes place as late as a copy does. It returns whether it went well. */
void stand_in_queue_work(struct stream *stream, bool (*run)(void *data), void *data);

/* Holds the later work of a stream back until a condition is true. That is asked at each poll, and must not block. */
void stand_in_queue_wait(struct stream *stream, bool (*is_over)(void *data), void *data);

struct event *stand_in_event(void);

/* How many events this process has made. */
long stand_in_events(void);

/* Makes an event follow the work that is now on a stream. */
void stand_in_record(struct event *event, struct stream *stream);

/* Has the later work of a stream wait for what an event follows now. */
void stand_in_wait_event(struct stream *stream, const struct event *event);

/* Whether some work of the event's stream has failed. As on a real device, that lasts. */
bool stand_in_has_failed(const struct event *event);

/*
 * Runs the work that an event follows, as far as nothing holds it back, and returns whether all of it has ended. The
 * first two queries of an event run nothing. It is false for as long as the order "stalled-events" stands.
 */
bool stand_in_query(struct event *event);

/* A new descriptor of an allocation, whose file position says where in the allocation the dmabuf starts. */
int stand_in_export(const struct simulated_allocation *allocation, size_t start);

struct stream *stand_in_stream(long device);
struct stream *stand_in_default_stream(long vendor, long device);

/* The work that is on the stream still runs, but any more ends the process. */
void stand_in_destroy_stream(struct stream *stream);

/* How many streams have been made and not destroyed. */
long stand_in_streams(void);

int stand_in_device_of(const struct stream *stream);

/* Runs the work of a stream as far as nothing holds it back, and returns whether none is left. */
bool stand_in_is_idle(struct stream *stream);

/* Queues a kernel that does nothing, and ends only when stand_in_run lets it. */
void stand_in_hold(struct stream *stream);

/* As stand_in_hold, for a kernel that then fills memory with a byte. */
void stand_in_queue_fill(struct stream *stream, void *address, size_t length, long byte);

/* Lets the oldest held kernel of a stream end, and runs the stream up to the next. */
void stand_in_run(struct stream *stream);

/* How often a stream or one of its events has been found busy. */
long stand_in_polls(const struct stream *stream);

/*
 * Fills memory with a byte, as cudaMemcpy or hipMemcpy would. The call returns while the bytes are still under way on
 * the device's default stream, unless CUDA has been told to synchronize such copies. It first waits for that stream.
 */
void stand_in_default_copy(void *address, size_t length, long byte);

/* Waits for the work on a device's default stream. */
void stand_in_drain_default_stream(enum vendor vendor, int device);

/* Turns SYNC_MEMOPS on for an allocation, which also waits for its copy, or for a whole context, which does not. */
void stand_in_sync_allocation(const struct simulated_allocation *allocation);
void stand_in_sync_context(int device);

/* A stream that waits for ROCm's default stream. Those of stand_in_stream do not. */
struct stream *stand_in_blocking_stream(long device);

enum tally {
    ALLOCATIONS,
    HANDLES,
    COPIES,
    PAGEABLE_COPIES,
    CALLS,
    LAUNCHES,
    OPENED_HANDLES,
    BYTES_TO_HOST,
    BYTES_TO_DEVICE,
    BYTES_BETWEEN_DEVICES,
    TALLIES
};

/* Adds to a tally, and returns it. */
long stand_in_tally(long tally, long change);
