/* The functions of libcuda.so.1 that load and launch kernels. A module and its one function have the same handle. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda_stand_in.h"
#include "host_function.h"
#include "ptx.h"

struct module {
    const struct ptx_kernel *kernel;
    int device;
};

static const char *_Atomic last_text;

/* For tests: the text of the module that was loaded last. */
const char *stand_in_last_ptx(void) {
    return last_text;
}

/* The order "refused-ptx" has the compiler fail. */
CUresult cuModuleLoadDataEx(CUmodule *result, const void *image, unsigned count, CUjit_option *options, void **values) {
    BEGIN_IN_CONTEXT();
    char *log = NULL;
    size_t log_size = 0;
    for (unsigned i = 0; i < count; i++) {
        switch (options[i]) {
        case CU_JIT_ERROR_LOG_BUFFER: log = values[i]; break;
        case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: log_size = (unsigned)(uintptr_t)values[i]; break;
        default: return CUDA_ERROR_INVALID_VALUE;
        }
    }
    log_size = log ? log_size : 0;
    if (stand_in_ordered("refused-ptx")) {
        snprintf(log, log_size, "fatal: the stand-in was ordered to refuse\n");
        return CUDA_ERROR_INVALID_PTX;
    }
    const struct ptx_kernel *kernel = ptx_parse(image, log, log_size);
    if (!kernel) {
        return CUDA_ERROR_INVALID_PTX;
    }
    struct module *module = malloc(sizeof *module);
    *module = (struct module){kernel, cuda_current_device()};
    *result = (CUmodule)module;
    last_text = strdup(image);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
    BEGIN_IN_CONTEXT();
    const struct module *module = (struct module *)handle;
    if (!module || module->device != cuda_current_device()) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    *function = (CUfunction)handle;
    return strcmp(name, module->kernel->name) == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static bool enter(const struct ptx_launch *launch, uint64_t address, struct ptx_region *region) {
    struct simulated_allocation allocation;
    if (!stand_in_find(CUDA, (void *)address, &allocation) || !cuda_can_access(launch->device, &allocation)) {
        return false;
    }
    *region = (struct ptx_region){
        .base = (uintptr_t)allocation.base, .length = allocation.length, .bytes = simulated_alias(allocation.base)};
    return true;
}

static void leave(const struct ptx_launch *launch, const struct ptx_region *region) {
    struct simulated_allocation allocation;
    if (!stand_in_find(CUDA, (void *)region->base, &allocation)) {
        return;
    }
    if (allocation.kind == SIMULATED_PINNED) {
        stand_in_tally(BYTES_TO_DEVICE, region->read);
        stand_in_tally(BYTES_TO_HOST, region->written);
    } else if (allocation.device != launch->device) {
        stand_in_tally(BYTES_BETWEEN_DEVICES, region->read + region->written);
    }
}

/* The order "garbled-kernels" leaves out the last block of each. */
static bool run(void *data) {
    struct ptx_launch *launch = data;
    launch->blocks -= stand_in_ordered("garbled-kernels") != 0;
    bool well = ptx_run(launch);
    free(launch);
    return well;
}

/* The order "refused-launch" counts the launches down, and fails the one that finds it at 1. */
static bool is_refused(void) {
    int countdown = stand_in_ordered("refused-launch");
    if (countdown > 0) {
        stand_in_order("refused-launch", countdown - 1);
    }
    return countdown == 1;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters,
                        void **extra) {
    BEGIN_IN_CONTEXT();
    const struct module *module = (struct module *)function;
    int device = cuda_current_device();
    if (!module || module->device != device || !stream || stand_in_device_of((struct stream *)stream) != device) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    const struct ptx_kernel *kernel = module->kernel;
    if (blocks == 0 || blocks > INT32_MAX || grid_y != 1 || grid_z != 1 || threads != kernel->threads || threads == 0
        || threads > PTX_MAX_THREADS || block_y != 1 || block_z != 1 || shared_bytes != 0 || !parameters || extra) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (is_refused()) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    struct ptx_launch *launch = malloc(sizeof *launch);
    *launch = (struct ptx_launch){.kernel = kernel, .blocks = blocks, .device = device, .enter = enter, .leave = leave};
    for (int i = 0; i < kernel->parameter_count; i++) {
        memcpy(launch->parameters + kernel->parameters[i].offset, parameters[i], kernel->parameters[i].size);
    }
    stand_in_tally(LAUNCHES, 1);
    stand_in_queue_work((struct stream *)stream, run, launch);
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument) {
    BEGIN_IN_CONTEXT();
    if (!stream || stand_in_device_of((struct stream *)stream) != cuda_current_device()) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    queue_host_function((struct stream *)stream, (struct host_function){function, argument});
    return CUDA_SUCCESS;
}
