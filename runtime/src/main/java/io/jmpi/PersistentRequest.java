package io.jmpi;

import io.jmpi.mtl.SendMode;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A send or receive that can be started again each time it is done. It is inactive until first started. */
public final class PersistentRequest extends Request {
    private final int peer;
    private final @Nullable SendMode mode;
    private boolean started;

    /** A null mode makes a receive. */
    PersistentRequest(PointToPoint calls, MpiBuffer buffer, int peer, int tag, @Nullable SendMode mode) {
        super(calls, buffer, mode != null, tag, null);
        this.peer = peer;
        this.mode = mode;
        this.active = false;
    }

    /**
     * Starts the operation on what the buffer holds now.
     *
     * @return this request
     * @throws IllegalStateException if it is still pending from its last start
     */
    public synchronized PersistentRequest start() {
        if (!isDone()) {
            throw new IllegalStateException(describe() + " is still pending; await it before starting it again");
        }
        operation =
                mode == null ? calls.startReceive(buffer, peer, tag, false) : calls.startSend(buffer, peer, tag, mode);
        started = true;
        active = true;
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

    @Override
    Status result() {
        return started ? super.result() : Status.EMPTY;
    }
}
