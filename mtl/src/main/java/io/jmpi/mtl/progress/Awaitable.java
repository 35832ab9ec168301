package io.jmpi.mtl.progress;

/** Something that progress will bring about. */
@FunctionalInterface
public interface Awaitable {
    /** Called between polls, with the engine's lock held, so it may call the engine but must not wait. */
    boolean isDone();

    /** Asks for a thread to be unparked when this is done, and returns false if it must keep polling instead. */
    default boolean tryUnparkWhenDone(Thread thread) {
        return false;
    }
}
