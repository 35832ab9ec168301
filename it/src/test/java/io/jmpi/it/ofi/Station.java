package io.jmpi.it.ofi;

import io.jmpi.ofi.CompletionHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.EndpointConfig;
import io.jmpi.ofi.Libfabric;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** An endpoint on loopback, with memory that outlives it and a record of how its operations ended. */
final class Station implements CompletionHandler, AutoCloseable {
    final Endpoint endpoint;
    final Map<Long, Long> lengths = new HashMap<>();
    final Map<Long, Integer> errors = new HashMap<>();
    private final Arena arena = Arena.ofShared();

    Station(Libfabric libfabric, String provider, long jobId) {
        endpoint = libfabric.open(new EndpointConfig(provider, true, jobId));
    }

    MemorySegment allocate(long bytes) {
        return arena.allocate(bytes, Long.BYTES);
    }

    long newContext() {
        return allocate(Endpoint.CONTEXT_BYTES).address();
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
            Thread.yield();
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
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }
}
