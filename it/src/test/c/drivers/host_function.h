/* Work on a stream that calls a function of the program, as CUDA and HIP both have it. */
#pragma once

#include <stdlib.h>

#include "stand_in.h"

struct host_function {
    void (*call)(void *argument);
    void *argument;
};

static inline bool run_host_function(void *data) {
    struct host_function *function = data;
    function->call(function->argument);
    free(function);
    return true;
}

static inline void queue_host_function(struct stream *stream, struct host_function given) {
    struct host_function *function = malloc(sizeof *function);
    *function = given;
    stand_in_queue_work(stream, run_host_function, function);
}
