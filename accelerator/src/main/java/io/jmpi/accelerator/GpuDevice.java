package io.jmpi.accelerator;

import io.jmpi.sys.CallArgs;

/** A GPU. It shares one address space with the host, so one call of its driver copies in any direction. */
public abstract class GpuDevice extends BasicDevice {
    private final Driver owner;

    @SuppressWarnings("this-escape") // The ring calls the device only once there is work.
    private final EventRing events = new EventRing(this);

    public GpuDevice(Driver owner, int ordinal) {
        super(owner.vendor, ordinal);
        this.owner = owner;
    }

    @Override
    public final boolean sharesDriverWith(Accelerator other) {
        return other instanceof GpuDevice that && that.owner.equals(owner);
    }

    @Override
    public final boolean canAllocate(MemoryType kind) {
        return kind != MemoryType.HOST;
    }

    @Override
    public final long allocate(MemoryType kind, long bytes) {
        if (!canAllocate(kind)) {
            throw notOurs();
        }
        try (CallArgs result = new CallArgs()) {
            allocate(kind, Math.max(bytes, 1), result.address(0));
            if (kind != MemoryType.PINNED) {
                synchronizeProgramsCopies(result.get(0));
            }
            return result.get(0);
        }
    }

    /** Where the driver can, has calls such as {@code cudaMemcpy} on this memory end before they return. */
    public void synchronizeProgramsCopies(long address) {}

    @Override
    public final boolean canCopy() {
        return true;
    }

    @Override
    public final DeviceEvent startCopyToHost(long host, long device, long bytes) {
        return startCopy(host, device, bytes);
    }

    @Override
    public final DeviceEvent startCopyToDevice(long device, long host, long bytes) {
        return startCopy(device, host, bytes);
    }

    @Override
    public final DeviceEvent startCopy(long to, long from, long bytes) {
        long queued = 0;
        try {
            while (queued < bytes) {
                queued += queueCopy(to + queued, from + queued, bytes - queued);
            }
            return events.mark();
        } catch (AcceleratorException refusal) {
            return (queued == 0 ? DeviceEvent.DONE : events.mark()).thenThrow(refusal);
        }
    }

    /** Has the driver store the address of new memory at {@code result}. */
    protected abstract void allocate(MemoryType kind, long bytes, long result);

    /** Queues a copy, or its first part, behind the earlier work on jmpi's stream. Returns how many bytes that is. */
    protected abstract long queueCopy(long to, long from, long bytes);

    /** Returns the handle of a new event of the driver, which is never destroyed. */
    protected abstract long createEvent();

    /** Makes a new or finished event occur when all the work that is now on jmpi's stream has ended. */
    protected abstract void recordEvent(long event);

    /** Asks about a recorded event without blocking, and throws if the work before it failed. */
    protected abstract boolean hasOccurred(long event);
}
