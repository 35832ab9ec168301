package io.jmpi.runtime.coll.schedule;

import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.plan.Step;
import org.jspecify.annotations.Nullable;

/** Runs the copies and combinations of one run whose buffers lie on a device, and never waits for that device. */
interface DeviceSteps {
    /** Begins a step. If this returns false, nothing else may begin until {@link #finish} has returned true. */
    boolean start(Step step);

    /** Goes on, and returns true once all the steps that have begun have ended. It throws if one has failed. */
    boolean finish();

    /** What {@link #finish} or {@link #drain} waits for, or null if nothing is under way. */
    @Nullable
    Awaitable awaited();

    /** Starts nothing more, and returns true once the device no longer touches the run's memory. */
    boolean drain();

    /** Gives back what the run took. */
    void release();
}
