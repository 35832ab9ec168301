package io.jmpi.mtl;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;

/**
 * One operation's buffer in a simulation. It can be freed at any time, and it reports a copy that is made after the
 * operation has let go of it. If it lies on a {@link Device}, its copies happen only when the simulation says so.
 */
final class SimulatedMemory implements Memory {
    final byte[] bytes;
    boolean freed;

    private final Device device;
    private final List<String> violations;
    private boolean released;

    /** Makes its copies one at a time, in the order in which they were started. */
    static final class Device extends Accelerator {
        private final ArrayDeque<Runnable> copies = new ArrayDeque<>();
        private long ended;

        Device() {
            super(null, 0);
        }

        /** Returns false if there was no copy to make. */
        boolean makeNextCopy() {
            if (copies.isEmpty()) {
                return false;
            }
            copies.remove().run();
            ended++;
            return true;
        }

        @Override
        public boolean canCopy() {
            return true;
        }

        @Override
        public Dmabuf exportDmabuf(long address, long length) {
            throw new UnsupportedOperationException();
        }

        private DeviceEvent start(Runnable copy) {
            copies.add(copy);
            long number = ended + copies.size();
            return () -> ended >= number;
        }
    }

    /** Takes null for the {@code device} of host memory. */
    SimulatedMemory(byte[] bytes, Device device, List<String> violations) {
        this.bytes = bytes;
        this.device = device;
        this.violations = violations;
    }

    @Override
    public MemoryLocation location() {
        return device == null ? MemoryLocation.HOST : new MemoryLocation(MemoryType.DEVICE_ONLY, device);
    }

    @Override
    public Lifetime lifetime() {
        return Lifetime.CLOSABLE;
    }

    @Override
    public boolean isAlive() {
        return !freed;
    }

    @Override
    public void release() {
        released = true;
    }

    @Override
    public void copyTo(long offset, long to, long length) {
        checkCopy(false);
        copy(offset, to, length, true);
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        checkCopy(false);
        copy(offset, from, length, false);
    }

    @Override
    public DeviceEvent startCopyTo(long offset, long to, long length) {
        checkCopy(true);
        return device.start(() -> copy(offset, to, length, true));
    }

    @Override
    public DeviceEvent startCopyFrom(long from, long offset, long length) {
        checkCopy(true);
        return device.start(() -> copy(offset, from, length, false));
    }

    private void checkCopy(boolean asynchronous) {
        if (device != null && !asynchronous) {
            violations.add("the engine has waited for a device");
        }
        if (freed) {
            throw new IllegalStateException("the buffer has been freed");
        }
    }

    private void copy(long offset, long address, long length, boolean out) {
        if (released) {
            violations.add("a buffer was touched after its operation had let go of it");
        } else if (out) {
            NativeMemory.copy(MemorySegment.ofArray(bytes), offset, address, length);
        } else {
            NativeMemory.copy(address, MemorySegment.ofArray(bytes), offset, length);
        }
    }
}
