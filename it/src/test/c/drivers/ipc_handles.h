/* The IPC handles and the peer access that CUDA's and ROCm's stand-ins have in common. */
#pragma once

#include "stand_in.h"

enum ipc_status {
    IPC_DONE,
    IPC_INVALID,       /* the memory is of the wrong kind, is gone, or was not opened for this device */
    IPC_OWN,           /* a process cannot open its own handles */
    IPC_MAPPED,        /* this memory, or freed memory from the same addresses, is open for this device */
    IPC_OUT_OF_REACH,  /* this process does not see the GPU, or the order "no-peer-access" stands */
    IPC_ENABLED_BEFORE
};

/* Fills in the 64 bytes of a handle. The address must be the start of plain device-only memory. */
enum ipc_status ipc_get_handle(enum vendor vendor, void *handle, const void *base);

enum ipc_status ipc_open_handle(enum vendor vendor, int device, const void *handle, void **base);
enum ipc_status ipc_close_handle(int device, void *base);

/* The device for which an allocation was opened, or -1 if it is this process's own. */
int ipc_opener_of(const struct simulated_allocation *allocation);

/* A GPU's number on its host, which is the same in every process, and the reverse, which is -1 for a hidden GPU. */
int ipc_gpu_of(int device);
int ipc_device_of(int gpu);

bool ipc_can_reach(int device, int owner);
enum ipc_status ipc_enable_peer_access(enum vendor vendor, int device, int owner);
bool ipc_has_peer_access(enum vendor vendor, int device, int owner);

/* For tests: how often this process has tried to open a handle, and the most that it has had open at once. */
long stand_in_openings(void);
long stand_in_most_open(void);
