/* The functions of libcuda.so.1 by which a process reaches the memory of other processes and devices. */
#include "cuda_stand_in.h"

bool cuda_can_access(int device, const struct simulated_allocation *allocation) {
    return allocation->kind != SIMULATED_DEVICE_ONLY || allocation->device == device;
}
