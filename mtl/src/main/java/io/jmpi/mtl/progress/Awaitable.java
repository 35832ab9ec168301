package io.jmpi.mtl.progress;

/** Something that progress will bring about. */
@FunctionalInterface
public interface Awaitable {
    /** Called between polls, with the engine's lock held, so it may call the engine but must not wait. */
    boolean isDone();

    /** Whether it can become done while polls find no work, as a flag in shared memory or a device's event can. */
    default boolean changesByItself() {
        return false;
    }

    /**
     * Asks whoever will bring this about to ring the rank's doorbell, since a thread is about to sleep on that. Returns
     * false if nobody will, or if a frame will. Called with the engine's lock held.
     */
    default boolean requestDoorbell() {
        return false;
    }

    /** Asks for a thread to be unparked when this is done, and returns false if it must keep polling instead. */
    default boolean tryUnparkWhenDone(Thread thread) {
        return false;
    }
}
