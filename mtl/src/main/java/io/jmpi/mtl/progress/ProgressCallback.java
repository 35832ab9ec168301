package io.jmpi.mtl.progress;

/**
 * A protocol of a higher layer that runs inside an engine's progress, on whichever thread polls. Except where noted,
 * the engine's lock is held, so a service may call the engine but must not wait.
 */
public interface ProgressCallback {
    /** Does a bounded amount of work and returns how much. A send from here may poll, and so call this again. */
    int poll();

    /** How long a waiting thread may go without polling. */
    long longestSleepNanos();

    /** Whether peers need answers even while this rank's program makes no call. Asked without the lock. */
    boolean isInDemand();

    /** Learns that a peer has left or failed, after the engine has acted on that. */
    void onDeparture(int peer, String cause);

    /**
     * Learns that the engine is stopping, and returns whether no peer or device still touches memory on this
     * callback's behalf. The engine repeats the call until it returns true, and releases the lock in between.
     */
    default boolean tryCutOff() {
        return true;
    }

    /** Learns that the engine has stopped and has ended its operations. Nothing is called afterwards. */
    void onStop(String cause);
}
