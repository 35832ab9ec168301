package io.jmpi.btl.memory;

import io.jmpi.accelerator.Accelerator;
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
        from.retain();
        try {
            to.retain();
            try {
                copyRetained(from, fromOffset, to, toOffset, length);
            } finally {
                to.release();
            }
        } finally {
            from.release();
        }
    }

    /** Whether both are contiguous ranges on devices of one driver, which can copy between them without staging. */
    public static boolean isBetweenDevices(Memory from, Memory to) {
        return isDeviceRange(from) && isDeviceRange(to) && deviceOf(to).sharesDriverWith(deviceOf(from));
    }

    /** Starts such a copy. The caller keeps both retained until the event is done. */
    public static DeviceEvent startBetweenDevices(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        checkAlive(from, to);
        return to.startCopyFromDevice(Objects.requireNonNull(from.range()).address() + fromOffset, toOffset, length);
    }

    private static boolean isDeviceRange(Memory memory) {
        return memory.isOnDevice() && memory.range() != null;
    }

    private static void checkAlive(Memory from, Memory to) {
        if (isGone(from) || isGone(to)) {
            throw new IllegalStateException("its buffer's arena was closed first; keep it open until the call is done");
        }
    }

    private static Accelerator deviceOf(Memory memory) {
        return memory.location().requireDevice();
    }

    private static void copyRetained(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        // Retaining does not hold a confined arena open, but only this thread could close one from here on.
        checkAlive(from, to);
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
        } else if (isBetweenDevices(from, to)) {
            startBetweenDevices(from, fromOffset, to, toOffset, length).await();
        } else {
            copyStaged(from, fromOffset, to, toOffset, length);
        }
    }

    /** Stable memory lasts while it is retained, even if its owner has closed it. */
    private static boolean isGone(Memory memory) {
        return !memory.isAlive() && memory.lifetime() != Memory.Lifetime.STABLE;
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
