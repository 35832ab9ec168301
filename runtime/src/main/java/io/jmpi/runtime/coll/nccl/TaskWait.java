package io.jmpi.runtime.coll.nccl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.runtime.comm.Waiter;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A wait for something that a device or NCCL's thread brings about. Unlike an event, it never throws. */
record TaskWait(BooleanSupplier condition) implements Waiter.Transfer {
    /** Waits until the work has ended, well or badly. */
    static TaskWait of(DeviceEvent work) {
        return new TaskWait(() -> hasEnded(work));
    }

    /** Waits for at most that long. */
    static TaskWait within(long nanos, BooleanSupplier condition) {
        long start = System.nanoTime();
        return new TaskWait(() -> condition.getAsBoolean() || System.nanoTime() - start >= nanos);
    }

    static boolean hasEnded(DeviceEvent work) {
        try {
            return work.isDone();
        } catch (AcceleratorException failed) {
            return true;
        }
    }

    /** Null unless the work has ended badly. */
    static @Nullable AcceleratorException failureOf(DeviceEvent work) {
        try {
            var _ = work.isDone();
            return null;
        } catch (AcceleratorException failure) {
            return failure;
        }
    }

    @Override
    public boolean isDone() {
        return condition.getAsBoolean();
    }

    @Override
    public boolean changesByItself() {
        return true;
    }
}
