package io.jmpi.runtime.info;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.Vendor;
import io.jmpi.accelerator.select.Accelerators;
import java.util.SplittableRandom;

/** What the parts of {@code jmpi info --check} share, at one of its two ranks. */
record CheckRanks(Mpi mpi) {
    Communicator world() {
        return mpi.world();
    }

    int rank() {
        return world().rank();
    }

    int peer() {
        return 1 - rank();
    }

    /** Collective. */
    boolean bothFind(boolean fact) {
        boolean[] everywhere = {fact};
        world().allReduce(MpiBuffer.of(everywhere), Op.LAND);
        return everywhere[0];
    }

    MpiBuffer allocate(Device device, long bytes) {
        return mpi.allocate(Datatype.BYTE, bytes, MemoryKind.DEVICE, device);
    }

    static Accelerator driverOf(Device device) {
        return Accelerators.ofProcess().device(Vendor.valueOf(device.vendor().name()), device.ordinal());
    }

    static byte[] pattern(int size, int sender) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size + sender).nextBytes(bytes);
        return bytes;
    }

    /** Also zeroes the buffer, so that the next step cannot pass on this one's bytes. */
    static byte[] take(MpiBuffer buffer) {
        byte[] found = new byte[(int) buffer.byteSize()];
        buffer.copyTo(MpiBuffer.of(found));
        buffer.copyFrom(MpiBuffer.of(new byte[found.length]));
        return found;
    }
}
