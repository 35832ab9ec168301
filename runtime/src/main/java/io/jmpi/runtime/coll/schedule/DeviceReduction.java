package io.jmpi.runtime.coll.schedule;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Combines operands on the device that holds all of a call's buffers. */
record DeviceReduction(CollCall call, Accelerator device, ReduceOp operator, BuiltInOp op) {
    /**
     * Returns null if the host has to reduce: if the buffers are not contiguous on one device, the reduction has a
     * step that devices do not offer (widening, averaging or pairs), or the device says that it cannot.
     */
    static @Nullable DeviceReduction of(CollCall call) {
        if (!(call.op instanceof BuiltInOp op)
                || op.reduction() == Reduction.AVG
                || op.type().form != Primitive.Form.SCALAR
                || op.elementBytes() != op.workingBytes()) {
            return null;
        }
        Accelerator device = call.buffers[0].memory.location().device();
        for (BufferRef buffer : call.buffers) {
            if (!buffer.memory.isOnDevice()
                    || buffer.memory.range() == null
                    || !buffer.memory.location().requireDevice().equals(device)) {
                return null;
            }
        }
        ReduceOp operator = Objects.requireNonNull(op.reduction().operator);
        return device != null && device.canReduce(operator, op.type().first)
                ? new DeviceReduction(call, device, operator, op)
                : null;
    }

    /** Sets {@code result} to its combination with {@code operand}, and waits for that. Both lie in the buffers. */
    void accumulate(BufferOffset operand, BufferOffset result, long count) {
        device.startReduce(operator, op.type().first, addressOf(operand), addressOf(result), addressOf(result), count)
                .await();
    }

    private long addressOf(BufferOffset at) {
        BufferRef buffer = call.buffers[at.buffer()];
        BufferRange span = Objects.requireNonNull(buffer.memory.range());
        return span.address() + buffer.offset + at.offset();
    }
}
