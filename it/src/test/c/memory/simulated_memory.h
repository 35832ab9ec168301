/*
 * The memory of all simulated accelerators in a process. The stand-in drivers allocate from it, and the library in
 * front of libfabric checks registrations against it. Thread-safe.
 *
 * An allocation is a memfd, which serves as its dmabuf. It is mapped twice: at its address, where the CPU faults on
 * device-only memory, and at an alias, which stands for the device's own access.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The same in every process, so that a peer's alias can be worked out too. */
#define SIMULATED_ALIAS_DISTANCE ((size_t)1 << 36)

enum simulated_kind { SIMULATED_PINNED, SIMULATED_DEVICE_ONLY, SIMULATED_UNIFIED };

struct simulated_allocation {
    char *base;
    size_t length;
    int iface; /* the vendor, as libfabric's enum fi_hmem_iface numbers it */
    int device;
    enum simulated_kind kind;
    int flavour; /* for the driver's own use */
    uint64_t id; /* never reused, though addresses are */
    int fd;      /* holds the bytes from offset 0; export a dup of it */
};

/* Takes the lowest free address, and fills in base, id and fd. Returns false if there is no room. */
bool simulated_allocate(struct simulated_allocation *allocation);

/* As simulated_allocate, for the bytes of another process's allocation. It takes over the fd that the caller gives. */
bool simulated_import(struct simulated_allocation *allocation);

/* Says which device holds the allocation that starts at base. */
void simulated_assign(const void *base, int device);

/* Returns false if no allocation starts at base. */
bool simulated_free(void *base);

/* Returns false if no allocation holds this address. */
bool simulated_find(const void *address, struct simulated_allocation *found);

/* The ways in which the kernel lets a NIC pin a device's memory. */
enum simulated_pin { SIMULATED_BY_ADDRESS, SIMULATED_BY_DMABUF, SIMULATED_PINS };

/* Counts a pin, or returns false if that way is refused. */
bool simulated_pin(enum simulated_pin way);

/* For tests: how many pins there have been, and whether the kernel lacks that way from now on. */
long simulated_pins(long way);
void simulated_refuse_pins(long way, long refused);

static inline void *simulated_alias(const void *address) {
    return (void *)((uintptr_t)address + SIMULATED_ALIAS_DISTANCE);
}
