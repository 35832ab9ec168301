package io.jmpi.it.ofi;

import io.jmpi.ofi.CompletionHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.provider.EndpointConfig;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** An endpoint on loopback, with memory that outlives it and a record of how its operations ended. */
final class Station implements CompletionHandler, AutoCloseable {
    final Endpoint endpoint;
    final Map<Long, Long> lengths = new HashMap<>();
    final Map<Long, Integer> errors = new HashMap<>();
    private final Arena arena = Arena.ofShared();
    private final Random random = new Random(1);

    Station(Libfabric libfabric, String provider, long jobId) {
        endpoint = libfabric.open(new EndpointConfig(provider, true, jobId));
    }

    MemorySegment allocate(long bytes) {
        return arena.allocate(bytes, Long.BYTES);
    }

    MemorySegment randomBytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return allocate(length).copyFrom(MemorySegment.ofArray(bytes));
    }

    long newContext() {
        return allocate(Endpoint.CONTEXT_BYTES).address();
    }

    /** Makes two stations known to each other, and returns this one's number for {@code other}. */
    long meet(Station other) {
        other.endpoint.insert(endpoint.name());
        return endpoint.insert(other.endpoint.name());
    }

    /** Posts an untagged receive and returns its context. */
    long receive(MemorySegment buffer) {
        long context = newContext();
        post(() -> endpoint.receive(buffer.address(), buffer.byteSize(), 0, context), this);
        return context;
    }

    /** Sends an untagged message into a new buffer of the receiver's, and returns that. */
    MemorySegment deliver(MemorySegment message, long peer, Station receiver) {
        MemorySegment buffer = receiver.allocate(message.byteSize());
        long receive = receiver.receive(buffer);
        long send = newContext();
        post(() -> endpoint.send(message.address(), message.byteSize(), 0, peer, send), this, receiver);
        pollUntil(() -> ended(send) && receiver.ended(receive), this, receiver);
        return buffer;
    }

    /** Repeats a data call, polling the stations, until the provider takes it. */
    static void post(LongSupplier call, Station... stations) {
        pollUntil(
                () -> {
                    long result = call.getAsLong();
                    if (result != 0 && result != Endpoint.AGAIN) {
                        throw new AssertionError(stations[0].endpoint.describe(result));
                    }
                    return result == 0;
                },
                stations);
    }

    static void pollUntil(BooleanSupplier done, Station... stations) {
        while (!done.getAsBoolean()) {
            if (Thread.currentThread().isInterrupted()) {
                throw new AssertionError("Still polling at the test's deadline");
            }
            for (Station station : stations) {
                station.endpoint.poll(station);
            }
            // The JDK can leave a virtual thread that yields queued for ever behind others that do the same.
            LockSupport.parkNanos(1);
        }
    }

    boolean ended(long context) {
        return lengths.containsKey(context) || errors.containsKey(context);
    }

    @Override
    public void completed(long context, long length) {
        lengths.put(context, length);
    }

    @Override
    public void failed(long context, int error) {
        errors.put(context, error);
    }

    @Override
    public void close() {
        endpoint.close();
        arena.close();
    }
}
