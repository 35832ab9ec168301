package io.jmpi.btl.memory;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.sys.Memcpy;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** Copies between any two kinds of memory within one rank. */
public final class Copier {
    /** Holds the pool of all threads' blocking copies, which is made at its first use and guarded by its monitor. */
    private static final class Shared {
        static final StagingPool POOL = new StagingPool();
    }

    private Copier() {}

    /** The two ranges must not overlap. The copy is complete on return, so this waits if a device takes part. */
    public static void copy(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        retainBoth(from, to);
        try {
            copyRetained(from, fromOffset, to, toOffset, length);
        } finally {
            to.release();
            from.release();
        }
    }

    /**
     * Starts a copy between ranges that do not overlap, and never waits for a device. A copy in which no device takes
     * part is made at once. Any other goes on each time its event is polled. Poll it under the lock of {@code pool},
     * on a thread that may touch both memories, until it is done or throws: only then are they and the staging buffer
     * released. The event throws whatever {@link #copy} would.
     */
    public static DeviceEvent start(
            Memory from, long fromOffset, Memory to, long toOffset, long length, StagingPool pool) {
        if (!from.isOnDevice() && !to.isOnDevice()) {
            copy(from, fromOffset, to, toOffset, length);
            return DeviceEvent.DONE;
        }
        DeviceEvent copy = new DeviceCopy(from, fromOffset, to, toOffset, length, pool);
        return copy.isDone() ? DeviceEvent.DONE : copy;
    }

    /** Retains both memories, or throws and retains neither. */
    static void retainBoth(Memory from, Memory to) {
        from.retain();
        try {
            to.retain();
        } catch (IllegalStateException closed) {
            from.release();
            throw closed;
        }
        // Retaining does not hold a confined arena open, but only this thread could close one from here on.
        if (!from.isAlive() || !to.isAlive()) {
            to.release();
            from.release();
            throw new IllegalStateException("its buffer's arena was closed first; keep it open until the call is done");
        }
    }

    /** Whether both memories are contiguous device memory of one driver, which can copy without staging. */
    static boolean shareDriver(Memory from, Memory to) {
        return from.isOnDevice()
                && from.range() != null
                && to.isOnDevice()
                && to.range() != null
                && to.location()
                        .requireDevice()
                        .sharesDriverWith(from.location().requireDevice());
    }

    /** Starts a copy between memories that {@link #shareDriver}. */
    static DeviceEvent startOnDevices(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        long source = Objects.requireNonNull(from.range()).address() + fromOffset;
        long target = Objects.requireNonNull(to.range()).address() + toOffset;
        return to.location().requireDevice().startCopy(target, source, length);
    }

    private static void copyRetained(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        MemorySegment source = from.isOnDevice() ? null : from.segment();
        MemorySegment target = to.isOnDevice() ? null : to.segment();
        if (source != null && target != null && from.suitsMemcpy(length) && to.suitsMemcpy(length)) {
            Memcpy.copy(source, fromOffset, target, toOffset, length);
        } else if (source != null && target != null) {
            boolean interrupted = Thread.currentThread().isInterrupted();
            try {
                MemorySegment.copy(source, fromOffset, target, toOffset, length);
                from.checkFaults(length);
                to.checkFaults(length);
            } catch (IllegalStateException | InternalError stopped) {
                throw AccessFaults.translate(stopped, interrupted);
            }
        } else if (hasFixedAddress(to)) {
            from.copyTo(fromOffset, to.address() + toOffset, length);
        } else if (hasFixedAddress(from)) {
            to.copyFrom(from.address() + fromOffset, toOffset, length);
        } else if (shareDriver(from, to)) {
            startOnDevices(from, fromOffset, to, toOffset, length).await();
        } else {
            copyStaged(from, fromOffset, to, toOffset, length);
        }
    }

    /** Whether a driver may be given its address. The caller may hold a rank's lock, so this never asks the kernel. */
    private static boolean hasFixedAddress(Memory memory) {
        return memory.address() != Memory.NOWHERE
                && memory.lifetime() != Memory.Lifetime.CLOSABLE
                && !memory.mustProbe()
                && !memory.isMappedFile();
    }

    private static void copyStaged(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        StagingBuffer buffer;
        synchronized (Shared.POOL) {
            buffer = Shared.POOL.take(MemoryLocation.HOST, Math.min(length, StagingPool.MAX_BYTES));
        }
        try {
            for (long done = 0; done < length; done += buffer.capacity()) {
                long count = Math.min(buffer.capacity(), length - done);
                from.copyTo(fromOffset + done, buffer.address(), count);
                to.copyFrom(buffer.address(), toOffset + done, count);
            }
        } finally {
            synchronized (Shared.POOL) {
                buffer.release();
            }
        }
    }
}
