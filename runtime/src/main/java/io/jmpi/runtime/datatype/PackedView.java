package io.jmpi.runtime.datatype;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.memory.Memory;

/**
 * The bytes that a layout picks out of other memory, as if they were packed. The engine copies them run by run,
 * straight to and from its frames or staging buffers. It has no address, so no NIC or peer can be handed it.
 *
 * @param origin where in {@code whole} the layout's offsets count from
 */
public record PackedView(Memory whole, long origin, Layout layout) implements Memory {
    @Override
    public void copyTo(long offset, long address, long length) {
        retain();
        try {
            startCopyTo(offset, address, length).await();
        } finally {
            release();
        }
    }

    @Override
    public void copyFrom(long address, long offset, long length) {
        retain();
        try {
            startCopyFrom(address, offset, length).await();
        } finally {
            release();
        }
    }

    @Override
    public DeviceEvent startCopyTo(long offset, long to, long length) {
        return new RunCopier(true).start(offset, to, length);
    }

    @Override
    public DeviceEvent startCopyFrom(long from, long offset, long length) {
        return new RunCopier(false).start(offset, from, length);
    }

    @Override
    public MemoryLocation location() {
        return whole.location();
    }

    @Override
    public Lifetime lifetime() {
        return whole.lifetime();
    }

    @Override
    public boolean isReadOnly() {
        return whole.isReadOnly();
    }

    @Override
    public boolean isAlive() {
        return whole.isAlive();
    }

    @Override
    public void retain() {
        whole.retain();
    }

    @Override
    public void release() {
        whole.release();
    }

    /** Starts one copy for each run. A device works in order, so the event of the last run stands for all. */
    private final class RunCopier implements Layout.Visitor {
        private final boolean packs;
        private DeviceEvent last = DeviceEvent.DONE;

        RunCopier(boolean packs) {
            this.packs = packs;
        }

        DeviceEvent start(long offset, long address, long length) {
            try {
                layout.walk(origin, offset, length, address, this);
                return last;
            } catch (RuntimeException failure) {
                return last.thenThrow(failure);
            }
        }

        @Override
        public void visit(long at, long packed, long count) {
            if (count > 0) {
                last = packs ? whole.startCopyTo(at, packed, count) : whole.startCopyFrom(packed, at, count);
            }
        }
    }
}
