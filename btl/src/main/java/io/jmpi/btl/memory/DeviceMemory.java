package io.jmpi.btl.memory;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.MemoryLocation;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The user's own device-only or unified memory. Only its driver copies it, so it has no {@link #address}. The CPU would
 * fault on device-only memory and would pull unified pages off the device, and the kernel cannot pin either.
 */
final class DeviceMemory implements Memory {
    private final MemorySegment segment;
    private final BufferRange range;
    private final Accelerator device;

    DeviceMemory(MemorySegment segment, MemoryLocation location) {
        this.segment = segment;
        this.range = BufferRange.borrowed(segment.address(), segment.byteSize(), location);
        this.device = location.requireDevice();
    }

    /** Whoever frees device memory must wait for its operations, even if an arena does it for them. */
    @Override
    public Lifetime lifetime() {
        return Lifetime.STABLE;
    }

    @Override
    public boolean isAlive() {
        return segment.scope().isAlive();
    }

    @Override
    public boolean isReadOnly() {
        return segment.isReadOnly();
    }

    @Override
    public MemoryLocation location() {
        return range.location();
    }

    @Override
    public BufferRange range() {
        return range;
    }

    @Override
    public @Nullable MemorySegment segment() {
        return location().isCpuReadable() ? segment : null;
    }

    @Override
    public void copyTo(long offset, long to, long length) {
        startCopyTo(offset, to, length).await();
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        startCopyFrom(from, offset, length).await();
    }

    @Override
    public DeviceEvent startCopyTo(long offset, long to, long length) {
        return length == 0 ? DeviceEvent.DONE : device.startCopy(to, addressAt(offset), length);
    }

    @Override
    public DeviceEvent startCopyFrom(long from, long offset, long length) {
        return length == 0 ? DeviceEvent.DONE : device.startCopyToDevice(addressAt(offset), from, length);
    }

    private long addressAt(long offset) {
        if (!isAlive()) {
            throw new IllegalStateException("the buffer's arena is closed");
        }
        return range.address() + offset;
    }
}
