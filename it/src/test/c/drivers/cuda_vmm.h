/*
 * The VMM calls of libcuda.so.1. A reservation is one simulated allocation, over which the mappings are laid. What
 * stand_in_allocate makes in a flavour of the VMM calls stands for a single mapping that has no descriptor.
 */
#pragma once

#include "stand_in.h"

bool vmm_is_reservation(const struct simulated_allocation *allocation);

/* Whether a device has been given access to all that is mapped in a reservation. */
bool vmm_has_access(int device, const struct simulated_allocation *reservation);

/* The mapping that holds an address, or else the allocation itself. Its id is 0 where a reservation has no mapping. */
struct simulated_allocation vmm_mapping_at(const struct simulated_allocation *allocation, uintptr_t address);
