package io.jmpi.runtime.coll;

import static java.util.Objects.requireNonNull;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.sys.FallbackLog;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A call whose buffers are all contiguous on one GPU, and whose operator, if it has one, may have a kernel there. */
public record DeviceCall(CollCall call, Accelerator device, FallbackLog fallbacks) {
    /** Returns null for any other call. */
    public static @Nullable DeviceCall of(CollCall call, FallbackLog fallbacks) {
        if (call.buffers.length == 0 || (call.op != null && !isOnNumbers(call))) {
            return null;
        }
        Accelerator device = call.buffers[0].memory.location().device();
        if (device == null || !device.canAllocate(MemoryType.DEVICE_ONLY)) {
            return null;
        }
        for (BufferRef buffer : call.buffers) {
            if (!buffer.isOnDevice()
                    || buffer.memory.range() == null
                    || !device.equals(buffer.memory.location().device())) {
                return null;
            }
        }
        return new DeviceCall(call, device, fallbacks);
    }

    /** Whether the call has a predefined operator, on elements that are single numbers. */
    public static boolean isOnNumbers(CollCall call) {
        return call.op instanceof BuiltInOp op && op.type().form == Primitive.Form.SCALAR;
    }

    /** The address of a position in one of the call's buffers. */
    public long addressOf(BufferOffset at) {
        return addressOf(call.memoryAt(at)) + call.offsetAt(at);
    }

    /** Where contiguous memory starts, for a kernel that is about to be queued. */
    public static long addressOf(Memory memory) {
        checkAllocated(memory);
        return requireNonNull(memory.range()).address();
    }

    /** Throws if the program has freed contiguous memory. jmpi's own outlasts its close while a run retains it. */
    public static void checkAllocated(Memory memory) {
        if (!requireNonNull(memory.range()).isOwned() && !memory.isAlive()) {
            throw new IllegalStateException("its buffer's arena was closed first; keep it open until the call is done");
        }
    }

    public BuiltInOp op() {
        return (BuiltInOp) requireNonNull(call.op);
    }

    public ReduceOp operator() {
        return requireNonNull(op().reduction().operator);
    }

    /** What the combination of that many ranks' elements is divided by. */
    public int divisor(int contributors) {
        return op().reduction() == Reduction.AVG ? contributors : 1;
    }

    /** Returns null if there is no such kernel, or after a warning if the driver refuses it. The lock is not held. */
    public @Nullable ReductionKernel loadReduction(ReductionSpec spec) {
        return load(() -> device.loadReduction(spec));
    }

    /** As {@link #loadReduction}. */
    public @Nullable CopyKernel loadCopyKernel() {
        return load(device::loadCopyKernel);
    }

    private <K> @Nullable K load(Supplier<@Nullable K> loader) {
        try {
            return loader.get();
        } catch (AcceleratorException refusal) {
            fallbacks.warnOfDevice(
                    "kernels",
                    "The memory of " + device + " is reduced on the host, because jmpi's kernels do not load: "
                            + refusal.getMessage());
            return null;
        }
    }
}
