/* Work on a stream that calls a function of the program, as CUDA and HIP both have it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "stand_in.h"

struct host_function {
    void (*call)(void *argument);
    void *argument;
};

/* As in the real drivers, the function has a thread of its own, so that a query need not wait for it. */
struct host_call {
    struct host_function function;
    pthread_t thread;
    bool started;
    atomic_bool returned;
};

static inline void *run_host_call(void *data) {
    struct host_call *call = data;
    call->function.call(call->function.argument);
    call->returned = true;
    return NULL;
}

static inline bool is_host_call_over(void *data) {
    struct host_call *call = data;
    if (!call->started && pthread_create(&call->thread, NULL, run_host_call, call) != 0) {
        abort();
    }
    call->started = true;
    if (!call->returned && !stand_in_ordered("blocking-queries")) {
        return false;
    }
    pthread_join(call->thread, NULL);
    free(call);
    return true;
}

static inline void queue_host_function(struct stream *stream, struct host_function given) {
    struct host_call *call = calloc(1, sizeof *call);
    call->function = given;
    stand_in_queue_wait(stream, is_host_call_over, call);
}
