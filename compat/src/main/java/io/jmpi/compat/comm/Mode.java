package io.jmpi.compat.comm;

import io.jmpi.Request;
import java.util.function.Supplier;

/** Whether a call returns a request. A collective that returns none waits until it is complete. */
public enum Mode {
    BLOCKING,
    NONBLOCKING;

    /** Calls whichever form of the runtime's call this is. */
    Pending pick(Runnable blocking, Supplier<Request> nonblocking) {
        if (this == NONBLOCKING) {
            return Pending.of(nonblocking.get());
        }
        blocking.run();
        return Pending.DONE;
    }

    /** Waits for an operation if this mode is blocking. */
    Pending awaitIfBlocking(Pending started) {
        if (this == NONBLOCKING) {
            return started;
        }
        try {
            started.await();
        } catch (RuntimeException e) {
            started.detach();
            throw e;
        }
        return Pending.DONE;
    }
}
