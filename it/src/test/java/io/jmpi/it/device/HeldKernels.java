package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** One rank's stream on a simulated device, whose kernels end only when the test lets them. */
record HeldKernels(Mpi mpi, Vendor vendor, MemoryKind kind, StandIn.Stream stream) {
    /** A tag that the tests do not use. */
    private static final int SYNC = 999;

    static HeldKernels on(Mpi mpi, Vendor vendor, MemoryKind kind) {
        return new HeldKernels(mpi, vendor, kind, StandIn.Stream.on(0));
    }

    static HeldKernels on(Mpi mpi) {
        return on(mpi, Vendor.CUDA, MemoryKind.DEVICE);
    }

    /** A buffer of this stream that holds that byte. */
    MpiBuffer buffer(long bytes, int value) {
        MpiBuffer buffer = mpi.allocate(Datatype.BYTE, bytes, kind, Device.of(vendor, 0));
        StandIn.behind(buffer).segment().fill((byte) value);
        return buffer.withStream(stream.handle());
    }

    /** A buffer that holds -1 until its kernel has filled it with that byte. */
    MpiBuffer filledLater(long bytes, int value) {
        MpiBuffer buffer = buffer(bytes, -1);
        stream.queueFill(buffer, value);
        return buffer;
    }

    /** Polls a request until jmpi has often found the stream busy. The request must stay pending. */
    void assertHolds(Request request) {
        for (long before = polls(); polls() < before + 20; ) {
            assertThat(request.test()).as("done before its event").isFalse();
            assertThat(Thread.currentThread().isInterrupted()).as("timed out").isFalse();
        }
    }

    /** Has another thread finish the oldest kernel once jmpi has been seen to wait for it. */
    void finishWhenAwaited() {
        long before = polls();
        Thread.ofPlatform().daemon().start(() -> {
            while (polls() < before + 20) {
                LockSupport.parkNanos(100_000);
            }
            stream.finishKernel();
        });
    }

    /** Between two ranks: returns when the other has called this too, and so has sent all that came before. */
    void meet() {
        Communicator world = mpi.world();
        int other = 1 - world.rank();
        world.sendRecv(MpiBuffer.of(new byte[1]), other, SYNC, MpiBuffer.of(new byte[1]), other, SYNC);
    }

    static MpiBuffer host(int bytes, int value) {
        byte[] array = new byte[bytes];
        Arrays.fill(array, (byte) value);
        return MpiBuffer.of(array);
    }

    static void assertFilled(MpiBuffer buffer, int value) {
        byte[] bytes = StandIn.behind(buffer).segment().toArray(JAVA_BYTE);
        byte[] expected = host(bytes.length, value).segment().toArray(JAVA_BYTE);
        assertThat(Arrays.mismatch(bytes, expected))
                .as("the first byte that is not " + value)
                .isEqualTo(-1);
    }

    private long polls() {
        return StandIn.call("stand_in_polls", stream.handle());
    }
}
