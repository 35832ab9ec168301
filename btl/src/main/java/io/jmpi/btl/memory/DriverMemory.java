package io.jmpi.btl.memory;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.sys.NonBlocking;
import java.lang.foreign.Arena;

/** Pinned, device-only or unified memory that jmpi has had a driver allocate. */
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

    /** Returns zeroed memory. */
    public static DriverMemory allocate(MemoryLocation location, long bytes) {
        DriverMemory memory = allocateUninitialized(location, bytes);
        try {
            memory.zero();
        } catch (AcceleratorException e) {
            memory.close();
            throw e;
        }
        return memory;
    }

    /** For scratch memory, which is written before it is read. */
    public static DriverMemory allocateUninitialized(MemoryLocation location, long bytes) {
        long address = location.requireDevice().allocate(location.kind(), bytes);
        return new DriverMemory(new GuardedView(address, bytes), location);
    }

    /** A driver waits for the device's kernels before it frees memory, which progress must not do. */
    @Override
    void free(boolean byOwner) {
        if (byOwner) {
            view.revokeAnd(this::returnToDriver);
        } else {
            view.revokeInBackgroundAnd(this::returnToDriver);
        }
    }

    private void returnToDriver() {
        assert NonBlocking.mayBlock("freeing a driver's memory");
        try {
            location().requireDevice().free(location().kind(), range().address());
        } catch (AcceleratorException e) {
            // The buffer is closed all the same, and there may be no caller to tell.
            System.getLogger("io.jmpi.memory")
                    .log(System.Logger.Level.WARNING, "Cannot free " + range() + ": " + e.getMessage());
        }
    }

    /** Copies a few zeros from the host, and then doubles them on the device, so that little crosses the bus. */
    private void zero() {
        if (!isOnDevice()) {
            view.segment.fill((byte) 0);
            return;
        }
        Accelerator device = location().requireDevice();
        long start = range().address();
        long length = range().length();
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
