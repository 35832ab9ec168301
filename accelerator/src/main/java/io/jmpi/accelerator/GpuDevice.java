package io.jmpi.accelerator;

import io.jmpi.sys.CallArgs;

/**
 * A GPU. It shares one address space with the host, so one call of its driver copies in any direction. jmpi queues all
 * of its work on one stream of its own, and follows that work with the driver's events.
 */
public abstract class GpuDevice extends Accelerator {
    @SuppressWarnings("this-escape") // The ring calls the device only once there is work.
    private final EventRing events = new EventRing(this);

    @SuppressWarnings("this-escape") // So does the pool.
    private final EventPool marks = new EventPool(this);

    protected GpuDevice(Driver owner, int ordinal) {
        super(owner, ordinal);
    }

    @Override
    public final boolean canAllocate(MemoryType type) {
        return type != MemoryType.HOST;
    }

    @Override
    public final long allocate(MemoryType type, long bytes) {
        if (!canAllocate(type)) {
            throw cannotAllocate();
        }
        try (CallArgs result = new CallArgs()) {
            allocate(type, Math.max(bytes, 1), result.address(0));
            if (type != MemoryType.PINNED) {
                synchronizeProgramsCopies(result.get(0));
            }
            return result.get(0);
        }
    }

    /** Makes calls such as {@code cudaMemcpy} on this memory end before they return, if the driver can do that. */
    protected void synchronizeProgramsCopies(long address) {}

    @Override
    public final boolean canCopy() {
        return true;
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

    /** Returns an event that follows all the work that is now on jmpi's stream. */
    public final DeviceEvent mark() {
        return events.mark();
    }

    @Override
    public final DeviceEvent markStream(long stream) {
        DeviceEvent event = takesEvents() ? marks.mark(stream) : null;
        return event != null ? event : super.markStream(stream);
    }

    @Override
    public final DeviceEvent programsCopies() {
        return followDefaultStream() ? events.mark() : DeviceEvent.DONE;
    }

    /** Has jmpi's stream wait for what is now on the default stream, or returns false if there is no need to. */
    protected boolean followDefaultStream() {
        return false;
    }

    /** Has the driver store the address of new memory at {@code result}. */
    protected abstract void allocate(MemoryType type, long bytes, long result);

    /** Queues a copy, or its first part, behind the earlier work on jmpi's stream. Returns how many bytes that is. */
    protected abstract long queueCopy(long to, long from, long bytes);

    /** Returns the handle of a new event of the driver, which is never destroyed. */
    protected abstract long createEvent();

    /** Makes a new or finished event occur when all the work that is now on jmpi's stream has ended. */
    protected abstract void recordEvent(long event);

    /** Whether the driver can record an event on a stream that jmpi knows only by its handle. */
    protected boolean takesEvents() {
        return false;
    }

    /** As {@link #recordEvent}, on any stream. Returns false if that belongs to another context or device. */
    protected boolean tryRecordEvent(long event, long stream) {
        return false;
    }

    /** Asks about a recorded event without blocking, and throws if the work before it failed. */
    protected abstract boolean hasOccurred(long event);
}
