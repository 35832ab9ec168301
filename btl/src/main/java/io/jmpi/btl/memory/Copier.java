package io.jmpi.btl.memory;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.sys.Memcpy;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Copies between any two kinds of memory within one rank. */
public final class Copier {
    private static final long BOUNCE_BYTES = 1 << 20;

    private Copier() {}

    /** The two ranges must not overlap. The copy is complete on return. */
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

    private static void copyRetained(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        // Retaining does not hold a confined arena, but only this thread could close one from here on.
        if (!from.isAlive() || !to.isAlive()) {
            throw new IllegalStateException("its buffer's arena was closed first; keep it open until the call is done");
        }
        MemorySegment source = from.isOnDevice() ? null : from.segment();
        MemorySegment target = to.isOnDevice() ? null : to.segment();
        if (source != null && target != null && from.suitsBulk(length) && to.suitsBulk(length)) {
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
        } else if (holdsStill(to)) {
            from.copyTo(fromOffset, to.address() + toOffset, length);
        } else if (holdsStill(from)) {
            to.copyFrom(from.address() + fromOffset, toOffset, length);
        } else if (!tryCopyOnDevices(from, fromOffset, to, toOffset, length)) {
            bounce(from, fromOffset, to, toOffset, length);
        }
    }

    /** Whether a driver may be given its address for the length of this call. */
    private static boolean holdsStill(Memory memory) {
        return memory.address() != Memory.NOWHERE
                && memory.lifetime() != Memory.Lifetime.CLOSABLE
                && !memory.isMappedFile();
    }

    private static boolean tryCopyOnDevices(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        BufferRange source = from.isOnDevice() ? from.span() : null;
        BufferRange target = to.isOnDevice() ? to.span() : null;
        if (source == null || target == null || length == 0) {
            return false;
        }
        Accelerator device = target.location().requireDevice();
        if (!device.sharesDriverWith(source.location().requireDevice())) {
            return false;
        }
        device.copyWithin(target.address() + toOffset, source.address() + fromOffset, length);
        return true;
    }

    private static void bounce(Memory from, long fromOffset, Memory to, long toOffset, long length) {
        try (Arena arena = Arena.ofConfined()) {
            long between = arena.allocate(Math.min(length, BOUNCE_BYTES)).address();
            for (long done = 0; done < length; done += BOUNCE_BYTES) {
                long count = Math.min(BOUNCE_BYTES, length - done);
                from.copyTo(fromOffset + done, between, count);
                to.copyFrom(between, toOffset + done, count);
            }
        }
    }
}
