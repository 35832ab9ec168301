package io.jmpi.mtl.progress;

/** Something that progress will bring about. */
@FunctionalInterface
public interface Awaitable {
    /** Called between polls, with the engine's lock held, so it may call the engine but must not wait. */
    boolean isDone();
}
