package io.jmpi.runtime.trace;

import jdk.jfr.FlightRecorder;

/** Tells the flight recorder of long waits, but loads no class of it unless it has been started. */
public final class SlowCalls {
    /** A wait that has begun. */
    @FunctionalInterface
    public interface Pending {
        void end(long waitedNanos);
    }

    private SlowCalls() {}

    public static Pending begin(int rank, String call, String communicator) {
        // This is no constant, since a class whose initialiser overflows the stack is unusable from then on.
        Module recorder = ModuleLayer.boot().findModule("jdk.jfr").orElse(null);
        return recorder != null && SlowCalls.class.getModule().canRead(recorder) && FlightRecorder.isInitialized()
                ? SlowCall.begin(rank, call, communicator)
                : _ -> {};
    }
}
