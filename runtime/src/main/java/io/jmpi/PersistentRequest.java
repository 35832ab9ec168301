package io.jmpi;

import io.jmpi.mtl.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A send, a receive or a collective that is prepared once and can be started many times. The methods of
 * {@link Communicator} whose names end in {@code Init} make one. It is inactive until it is first started, and it needs
 * no closing.
 *
 * {@snippet :
 * double[] sums = new double[8];
 * PersistentRequest sum = world.allReduceInit(MpiBuffer.of(sums), Op.SUM);
 * for (int step = 0; step < 100; step++) {
 *     Arrays.fill(sums, step);
 *     sum.start().await();
 * }
 * }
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
     * Starts the operation, with what the buffers hold now. For a collective, this call counts as making the
     * collective, so all ranks must start theirs in the same order.
     *
     * @return this request
     * @throws IllegalStateException if the request is still pending from its last start, or its communicator or a
     *     buffer is closed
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

    /**
     * Starts several requests, one after another.
     *
     * @param requests the requests, in the order in which to start them
     * @throws IllegalStateException if one is still pending; those before it have then been started
     */
    public static void startAll(PersistentRequest... requests) {
        startAll(Arrays.asList(requests));
    }

    /**
     * Does the same as {@link #startAll(PersistentRequest...)}, for a list.
     *
     * @param requests the requests, in the order in which to start them
     * @throws IllegalStateException if one is still pending; those before it have then been started
     */
    public static void startAll(List<PersistentRequest> requests) {
        requests.forEach(PersistentRequest::start);
    }
}
