package io.jmpi.runtime.coll.sm;

import static java.util.Objects.requireNonNull;

import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.DeviceScratch;
import io.jmpi.runtime.coll.DeviceWait;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.sys.NativeMemory;
import org.jspecify.annotations.Nullable;

/** Passes the input and the output of a short collective on a device through pinned memory, without waiting. */
final class ShortStaging {
    final DeviceWait copies = new DeviceWait();

    private final CollCall call;
    private final DeviceScratch pool;

    private @Nullable StagingBuffer input;
    private @Nullable StagingBuffer output;

    ShortStaging(CollCall call, DeviceScratch pool) {
        this.call = call;
        this.pool = pool;
    }

    /** Starts to copy the input at its first call. Returns that copy once it has ended, and null until then. */
    @Nullable
    Memory loadInput(int bytes) {
        BufferOffset in = call.shape.in();
        StagingBuffer buffer = input;
        if (buffer == null) {
            buffer = pool.takePinned(call.memoryAt(in).location(), bytes);
            input = buffer;
            copies.add(call.memoryAt(in).startCopyTo(call.offsetAt(in), buffer.address(), bytes));
        }
        return copies.hasSucceeded() ? memoryOf(buffer) : null;
    }

    /** Room for the output, from which {@link #storeOutput} copies it. */
    Memory takeOutput(long bytes) {
        output = pool.takePinned(call.memoryAt(call.shape.out()).location(), bytes);
        return memoryOf(output);
    }

    void storeOutput(long bytes) {
        BufferOffset out = call.shape.out();
        copies.add(call.memoryAt(out).startCopyFrom(requireNonNull(output).address(), call.offsetAt(out), bytes));
    }

    void release() {
        copies.reset();
        if (input != null) {
            pool.give(input);
            input = null;
        }
        if (output != null) {
            pool.give(output);
            output = null;
        }
    }

    private static Memory memoryOf(StagingBuffer buffer) {
        return new SegmentMemory(NativeMemory.view(buffer.address(), buffer.capacity()));
    }
}
