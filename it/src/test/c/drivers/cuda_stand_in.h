/* What the files of libcuda.so.1 share. */
#pragma once

#include <cuda.h>

#include "stand_in.h"

bool cuda_started(void);

/* The device whose context the calling thread has pushed, or -1. */
int cuda_current_device(void);

/* Whether the kernels of a device may touch that allocation. */
bool cuda_can_access(int device, const struct simulated_allocation *allocation);

/* As cuda_can_access, except that a copy reaches this process's plain memory on any device, through the host. */
bool cuda_can_copy(int device, CUdeviceptr address);

#define BEGIN()                                                                                                        \
    OBEY_ORDER();                                                                                                      \
    if (!cuda_started()) return CUDA_ERROR_NOT_INITIALIZED

#define BEGIN_IN_CONTEXT()                                                                                             \
    BEGIN();                                                                                                           \
    if (cuda_current_device() < 0) return CUDA_ERROR_INVALID_CONTEXT

#define FIND(address)                                                                                                  \
    struct simulated_allocation allocation;                                                                            \
    if (!stand_in_find(CUDA, (void *)(address), &allocation)) return CUDA_ERROR_INVALID_VALUE
