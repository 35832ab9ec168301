package io.jmpi.runtime.coll;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.ServiceRequest;
import io.jmpi.runtime.comm.Waiter;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Work of many messages, such as a collective, which a {@code ProgressCallback} carries out and ends. */
public final class CollRequest extends ServiceRequest implements Waiter.Collective {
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
    public CollRequest(int self, long number, boolean confined, Supplier<String> description) {
        super(self, confined);
        this.number = number;
        this.description = description;
    }

    @Override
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
        finish(CompletionStatus.DONE, "");
    }

    public void end(CompletionStatus outcome, RuntimeException cause) {
        failure = cause;
        finish(outcome, "");
    }
}
