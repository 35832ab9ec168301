package io.jmpi.mtl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.mtl.progress.Awaitable;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a call from touching its buffers before an event on the program's stream. The engine's polls open it, whether
 * the work before the event has succeeded or not. Thread-safe.
 */
public final class Gate implements Awaitable, AutoCloseable {
    final DeviceEvent event;

    /** The send or receive that it holds back, if it is one of those. */
    final @Nullable Operation operation;

    /** Runs under the engine's lock when it opens. */
    @Nullable
    Runnable whenOpen;

    private volatile boolean open;
    private volatile boolean closed;
    private volatile @Nullable AcceleratorException failure;

    Gate(DeviceEvent event, @Nullable Operation operation) {
        this.event = event;
        this.operation = operation;
    }

    @Override
    public boolean isDone() {
        return open;
    }

    /** Another thread's poll may open it. */
    @Override
    public boolean changesByItself() {
        return true;
    }

    /** Why the work before the event has failed, or null. */
    public @Nullable AcceleratorException failure() {
        return failure;
    }

    /** Ends the polling of the event, because nothing waits for it any more. */
    @Override
    public void close() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    /** Asks the driver, and returns whether the gate is open now. */
    boolean tryOpen() {
        try {
            open = event.isDone();
        } catch (AcceleratorException e) {
            failure = e;
            open = true;
        }
        return open;
    }
}
