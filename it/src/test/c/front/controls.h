/* What tests call. The state is one for each front, and so for all of a process's ranks that use it. */
#pragma once

#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

/* The ways to register memory. HOST is any registration of FI_HMEM_SYSTEM by address. */
enum front_way { FRONT_HOST, FRONT_ADDRESS, FRONT_DMABUF, FRONT_WAYS };

/* Empties the journal and withdraws the orders below. */
EXPORTED void front_reset(void);

/* Has such registrations fail with this positive error number, or with 0 work again. */
EXPORTED void front_refuse_registration(enum front_way way, int error);

/* Has fi_getinfo find nothing with FI_HMEM. */
EXPORTED void front_refuse_hmem(void);

/* Has efa find that its card cannot reach CUDA's memory. */
EXPORTED void front_refuse_peer_access(void);

/* Gives every provider the inject fault that efa had before 2.0. Such an efa has it unasked. */
EXPORTED void front_spread_inject_fault(void);

/* A copy of the journal, for the caller to free: one event to a line. */
EXPORTED char *front_journal(void);
