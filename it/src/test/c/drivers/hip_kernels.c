/* The function of libamdhip64.so that queues a program's own work. */
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include "host_function.h"

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *argument) {
    OBEY_ORDER();
    if (!stream) {
        return hipErrorInvalidHandle;
    }
    queue_host_function((struct stream *)stream, (struct host_function){function, argument});
    return hipSuccess;
}
