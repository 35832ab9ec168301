package io.jmpi;

import io.jmpi.mtl.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A send, a receive or a collective that can be started again each time it is done. It is inactive until first started.
 */
public final class PersistentRequest extends Request {
    private final Supplier<@Nullable Operation> starter;

    PersistentRequest(
            P2pAdapter calls,
            @Nullable MpiBuffer buffer,
            boolean sending,
            int tag,
            Supplier<@Nullable Operation> starter) {
        super(calls, buffer, sending, tag, null);
        this.starter = starter;
        begun = false;
        deactivate();
    }

    /**
     * Starts the operation on what the buffers hold now. A collective takes its place among its communicator's here, so
     * all ranks must start theirs in one order.
     *
     * @return this request
     * @throws IllegalStateException if it is still pending from its last start
     */
    public synchronized PersistentRequest start() {
        if (!isDone()) {
            throw new IllegalStateException(describe() + " is still pending; await it before starting it again");
        }
        try {
            restart(starter.get());
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }

        return this;
    }

    /** Starts each request, in order. */
    public static void startAll(PersistentRequest... requests) {
        startAll(Arrays.asList(requests));
    }

    /** Starts each request, in order. */
    public static void startAll(List<PersistentRequest> requests) {
        requests.forEach(PersistentRequest::start);
    }
}
