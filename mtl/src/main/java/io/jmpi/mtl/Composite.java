package io.jmpi.mtl;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Work of many messages, such as a collective, which a {@link Service} carries out and ends. */
public final class Composite extends Operation {
    private final long number;
    private final Supplier<String> description;
    private @Nullable RuntimeException failure;
    private @Nullable Runnable onFailureRead;

    /**
     * Begins the work.
     *
     * @param self this rank's peer id
     * @param number its place in its service's order
     * @param confined whether only the calling thread can advance it
     */
    public Composite(int self, long number, boolean confined, Supplier<String> description) {
        this.number = number;
        this.description = description;
        begin(self, 0, Engine.ANY_TAG, NO_MEMORY, 0, 0, false);
        if (confined) {
            confineToCurrentThread();
        }
    }

    public long number() {
        return number;
    }

    public String describe() {
        return description.get();
    }

    /** What to throw for work that is done, or null if it succeeded. */
    public @Nullable RuntimeException failure() {
        if (failure != null && onFailureRead != null) {
            onFailureRead.run();
        }
        return failure;
    }

    /** Has {@code action} run whenever {@link #failure} hands out a failure. Call this before the work ends. */
    public void whenFailureIsRead(Runnable action) {
        onFailureRead = action;
    }

    /** Needs the engine's lock, as does {@link #end(Outcome, RuntimeException)}. */
    public void end() {
        complete(Outcome.DONE);
    }

    public void end(Outcome outcome, RuntimeException cause) {
        failure = cause;
        complete(outcome);
    }
}
