package io.jmpi.btl.memory;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import java.lang.foreign.Arena;

/** Zeroed pinned, device-only or unified memory that jmpi has had a driver allocate. */
public final class DriverMemory extends RangeMemory {
    private static final long FIRST_ZEROS = 64 << 10;

    private final GuardedView view;

    private DriverMemory(GuardedView view, MemoryLocation location) {
        super(
                Memory.of(view.segment, location),
                0,
                BufferRange.owned(view.segment.address(), view.segment.byteSize(), location));
        this.view = view;
    }

    public static DriverMemory allocate(MemoryLocation location, long bytes) {
        long address = location.requireDevice().allocate(location.kind(), bytes);
        DriverMemory memory = new DriverMemory(new GuardedView(address, bytes), location);
        try {
            memory.zero();
        } catch (AcceleratorException e) {
            memory.close();
            throw e;
        }
        return memory;
    }

    @Override
    void free() {
        view.revokeAnd(this::returnToDriver);
    }

    private void returnToDriver() {
        try {
            location().requireDevice().free(location().kind(), span().address());
        } catch (AcceleratorException e) {
            // This may be the end of an unrelated call's poll, which is not the one to blame.
            System.getLogger("io.jmpi.memory")
                    .log(System.Logger.Level.WARNING, "Cannot free " + span() + ": " + e.getMessage());
        }
    }

    /** The zeros double on the device, so that few of them cross the bus. */
    private void zero() {
        if (!isOnDevice()) {
            view.segment.fill((byte) 0);
            return;
        }
        Accelerator device = location().requireDevice();
        long start = span().address();
        long length = span().length();
        long zeroed = Math.min(length, FIRST_ZEROS);
        try (Arena arena = Arena.ofConfined()) {
            copyFrom(arena.allocate(zeroed).address(), 0, zeroed);
        }
        for (; zeroed < length; zeroed *= 2) {
            device.startCopy(start + zeroed, start, Math.min(zeroed, length - zeroed))
                    .await();
        }
    }
}
