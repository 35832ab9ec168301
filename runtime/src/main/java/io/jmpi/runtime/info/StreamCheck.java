package io.jmpi.runtime.info;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.DeviceEvent;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Passes a buffer to a message and to a collective while it still holds zeros, and the copy that will fill it waits on
 * a stream. A call that did not follow that stream would deliver the zeros, and one that waited for it would
 * return only after the copy.
 */
final class StreamCheck {
    private static final int BYTES = 1 << 20;

    // On a busy host a call may outlast a short pause without having waited for it, so longer ones follow.
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LAST_PAUSE_MILLIS = 1600;

    private final CheckRanks ranks;
    private final Device device;
    private final Accelerator driver;
    private long pauseMillis;
    private boolean returnedEarly;
    private long slowestCallNanos;

    StreamCheck(CheckRanks ranks, Device device) {
        this.ranks = ranks;
        this.device = device;
        this.driver = CheckRanks.driverOf(device);
    }

    Finding run() {
        if (device.vendor() != Device.Vendor.CUDA && device.vendor() != Device.Vendor.ROCM) {
            return new Finding(Finding.Result.SKIPPED, "jmpi makes no streams for this vendor");
        }
        long stream = driver.createStream();
        try (MpiBuffer source = ranks.allocate(device, BYTES);
                MpiBuffer late = ranks.allocate(device, BYTES);
                MpiBuffer in = ranks.allocate(device, BYTES)) {
            for (pauseMillis = FIRST_PAUSE_MILLIS; pauseMillis <= LAST_PAUSE_MILLIS; pauseMillis *= 4) {
                returnedEarly = true;
                slowestCallNanos = 0;
                if (!ranks.bothFind(deliver(stream, source, late, in))) {
                    return new Finding(Finding.Result.WRONG, "a call did not deliver what a pending copy wrote");
                }
                if (ranks.bothFind(returnedEarly)) {
                    return new Finding(Finding.Result.OK, describe());
                }
            }
        } finally {
            driver.destroyStream(stream);
        }
        return new Finding(Finding.Result.SLOW, "a nonblocking call returned only when its stream's work had ended");
    }

    /** Returns whether both calls have delivered the right bytes. */
    private boolean deliver(long stream, MpiBuffer source, MpiBuffer late, MpiBuffer in) {
        Communicator world = ranks.world();
        byte[] own = CheckRanks.pattern(BYTES, ranks.rank());
        source.copyFrom(MpiBuffer.of(own));
        byte[] sums = new byte[BYTES];
        world.allReduce(MpiBuffer.of(own).as(Datatype.INT), MpiBuffer.of(sums).as(Datatype.INT), Op.SUM);

        Request receive = world.irecv(in, ranks.peer(), 0);
        callBehindCopy(stream, source, late, buffer -> world.isend(buffer, ranks.peer(), 0));
        receive.await();
        boolean sent = Arrays.equals(CheckRanks.take(in), CheckRanks.pattern(BYTES, ranks.peer()));

        callBehindCopy(
                stream, source, late, buffer -> world.iallReduce(buffer.as(Datatype.INT), in.as(Datatype.INT), Op.SUM));
        return Arrays.equals(CheckRanks.take(in), sums) && sent;
    }

    private String describe() {
        return String.format(
                Locale.ROOT,
                "isend and iallReduce followed %d ms of pending work, and returned within %.1f ms",
                pauseMillis,
                slowestCallNanos / 1e6);
    }

    private void callBehindCopy(long stream, MpiBuffer source, MpiBuffer late, Function<MpiBuffer, Request> call) {
        late.copyFrom(MpiBuffer.of(new byte[BYTES]));
        MpiBuffer ordered = late.withStream(stream);
        ranks.world().barrier();
        driver.queueLateCopy(
                stream, TimeUnit.MILLISECONDS.toMicros(pauseMillis), late.address(), source.address(), BYTES);
        DeviceEvent filled = driver.markStream(stream);
        try {
            long start = System.nanoTime();
            Request request = call.apply(ordered);
            slowestCallNanos = Math.max(slowestCallNanos, System.nanoTime() - start);
            returnedEarly &= !filled.isDone();
            request.await();
        } finally {
            filled.await();
        }
    }
}
