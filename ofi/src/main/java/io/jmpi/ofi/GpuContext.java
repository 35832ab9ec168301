package io.jmpi.ofi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.sys.Threads;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs libfabric's start, and the opening and closing of endpoints, in the context of the rank's GPU. Providers call
 * CUDA's runtime there, which gives a thread that has no context one on GPU 0, at hundreds of megabytes for each rank.
 */
final class GpuContext {
    private GpuContext() {}

    /** Runs a step that may park. A context belongs to a carrier, so a virtual thread hands the step to another. */
    static <T> T call(@Nullable Accelerator gpu, Supplier<T> step) {
        if (gpu != null && Thread.currentThread().isVirtual()) {
            FutureTask<T> task = new FutureTask<>(() -> callHere(gpu, step));
            Threads.runOnPlatformThread("jmpi-open-ofi", task, Duration.ofNanos(Long.MAX_VALUE));
            if (task.state() == FutureTask.State.SUCCESS) {
                return task.resultNow();
            }
            if (task.exceptionNow() instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) task.exceptionNow();
        }
        return callHere(gpu, step);
    }

    /** Returns the GPU to {@link #leave}. It is null if the GPU gives no context, since host memory needs none. */
    static @Nullable Accelerator enter(@Nullable Accelerator gpu) {
        try {
            if (gpu != null) {
                gpu.enterContext();
            }
            return gpu;
        } catch (AcceleratorException fullOrTaken) {
            return null;
        }
    }

    static void leave(@Nullable Accelerator entered) {
        if (entered != null) {
            entered.leaveContext();
        }
    }

    private static <T> T callHere(@Nullable Accelerator gpu, Supplier<T> step) {
        Accelerator entered = enter(gpu);
        try {
            return step.get();
        } finally {
            leave(entered);
        }
    }
}
