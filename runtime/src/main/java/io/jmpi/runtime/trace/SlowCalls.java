package io.jmpi.runtime.trace;

import jdk.jfr.FlightRecorder;

/** Tells the flight recorder of long waits, and loads none of it unless somebody else has. */
public final class SlowCalls {
    private static final boolean AVAILABLE = ModuleLayer.boot()
            .findModule("jdk.jfr")
            .filter(SlowCalls.class.getModule()::canRead)
            .isPresent();

    /** A wait that has begun. */
    @FunctionalInterface
    public interface Pending {
        void end(long waitedNanos);
    }

    private SlowCalls() {}

    public static Pending begin(int rank, String call, String communicator) {
        return AVAILABLE && FlightRecorder.isInitialized() ? SlowCall.begin(rank, call, communicator) : _ -> {};
    }
}
