package io.jmpi.runtime.coll;

import io.jmpi.mtl.Operation;
import io.jmpi.mtl.progress.Awaitable;
import org.jspecify.annotations.Nullable;

/**
 * A component's state machine for one {@link CollRun}. It never waits for a peer: it goes as far as it can, and says
 * what it needs in order to go on. One thread at a time uses it. A nonblocking or {@linkplain #isShort short} run holds
 * the rank's lock, so slow work must go through {@link CollRun#runUnlocked}.
 */
public interface CollExecutor {
    /** Whether all its steps are so quick that a blocking run may hold the rank's lock from the first to the last. */
    boolean isShort();

    /** Starts a run. This is called in the order of the communicator's calls, which {@link #advance} is not. */
    default void begin() {}

    /**
     * Does a bounded amount of work, and returns true once the collective is complete at this rank. If it throws, the
     * collective is abandoned. The first call comes after the events on the streams of the call's buffers.
     */
    boolean advance();

    /**
     * What has to be done before it can go on or {@link #drain}, or null if it has only paused. That is a message's
     * {@code Operation}, or else any condition that can be polled, such as a flag in shared memory or a device's event.
     * Any thread may poll it, and it must not throw.
     */
    @Nullable
    Awaitable awaited();

    /** The peer that must act for the wait to end, so that it also ends if that peer has left. Negative for none. */
    default int awaitedPeer() {
        return awaited() instanceof Operation message ? message.peer() : -1;
    }

    /** Changes whenever it gets further. */
    long position();

    /** Withdraws what it can, because the collective has been abandoned. It may be repeated, but no advance follows. */
    void cancel();

    /** After {@link #cancel}, returns true once no peer, NIC or device touches the call's buffers any more. */
    boolean drain();

    /** Ends a run, however it went: gives back what the run took, and makes the executor ready for another. */
    void release();
}
