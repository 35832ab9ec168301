package io.jmpi.runtime.coll.schedule;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.memory.Memory;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Device memory that receives an operand. If the device can read the sender's memory, the operand is combined where it
 * lies, and never lands here. Only the rendezvous finds out whether it can.
 */
final class DeviceLanding implements Memory {
    private final Memory memory;
    private final long operandBytes;
    private final LongFunction<DeviceEvent> combineFrom;

    private volatile boolean combined;

    DeviceLanding(Memory memory, long operandBytes, LongFunction<DeviceEvent> combineFrom) {
        this.memory = memory;
        this.operandBytes = operandBytes;
        this.combineFrom = combineFrom;
    }

    boolean hasCombined() {
        return combined;
    }

    /** A payload of another length is a disagreement, which the executor reports. */
    @Override
    public DeviceEvent startCopyFromDevice(long from, long offset, long length) {
        if (length != operandBytes) {
            return memory.startCopyFromDevice(from, offset, length);
        }
        DeviceEvent event = combineFrom.apply(from);
        combined = true;
        return event;
    }

    @Override
    public DeviceEvent startCopyFrom(long from, long offset, long length) {
        return memory.startCopyFrom(from, offset, length);
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        memory.copyFrom(from, offset, length);
    }

    @Override
    public void copyTo(long offset, long to, long length) {
        throw new UnsupportedOperationException("nothing is sent from here");
    }

    @Override
    public Lifetime lifetime() {
        return memory.lifetime();
    }

    @Override
    public boolean isAlive() {
        return memory.isAlive();
    }

    @Override
    public MemoryLocation location() {
        return memory.location();
    }

    @Override
    public @Nullable BufferRange range() {
        return memory.range();
    }
}
