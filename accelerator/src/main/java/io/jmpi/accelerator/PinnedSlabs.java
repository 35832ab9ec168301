package io.jmpi.accelerator;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/** Host memory through which a device's payloads are staged, all freed at once. Not thread-safe. */
public final class PinnedSlabs implements AutoCloseable {
    private static final int PAGE = 4096;

    private final List<Runnable> frees = new ArrayList<>();
    private boolean warned;

    /** Returns memory that the device's driver has pinned, or ordinary memory if it will not, which is only slower. */
    @SuppressWarnings("MustBeClosedChecker") // by close
    public long allocate(Accelerator device, long bytes) {
        if (device.canAllocate(MemoryType.PINNED)) {
            try {
                long address = device.allocate(MemoryType.PINNED, bytes);
                frees.add(() -> device.free(MemoryType.PINNED, address));
                return address;
            } catch (AcceleratorException e) {
                warnOnce("Payloads of " + device + " are staged through pageable memory: " + e.getMessage());
            }
        }
        Arena arena = Arena.ofShared();
        frees.add(arena::close);
        return arena.allocate(bytes, PAGE).address();
    }

    @Override
    public void close() {
        for (Runnable free : frees) {
            try {
                free.run();
            } catch (AcceleratorException e) {
                warnOnce("Cannot free a staging buffer: " + e.getMessage());
            }
        }
        frees.clear();
    }

    private void warnOnce(String message) {
        if (!warned) {
            warned = true;
            System.getLogger("io.jmpi.memory").log(System.Logger.Level.WARNING, message);
        }
    }
}
