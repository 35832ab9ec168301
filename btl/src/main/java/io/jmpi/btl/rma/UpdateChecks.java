package io.jmpi.btl.rma;

import io.jmpi.btl.memory.LocalMemory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The checks that every {@link RemoteMemory} makes before it starts an update. */
public final class UpdateChecks {
    private UpdateChecks() {}

    /** Returns the number of bytes that the update covers. */
    public static long checkUpdate(
            RemoteMemory memory,
            AtomicOp op,
            AtomicType type,
            @Nullable LocalMemory operands,
            long offset,
            long count) {
        // The count is checked by itself first, so that the product cannot overflow.
        Objects.checkFromIndexSize(0, count, memory.length());
        long length = count * type.bytes();
        Objects.checkFromIndexSize(offset, length, memory.length());
        if (!memory.supports(op, type, offset)) {
            throw unsupported(op.name(), type, offset);
        }
        if (operands == null && op != AtomicOp.NO_OP) {
            throw new IllegalArgumentException(op + " needs operands");
        }
        return length;
    }

    public static void checkCompareAndSwap(RemoteMemory memory, AtomicType type, long offset) {
        Objects.checkFromIndexSize(offset, type.bytes(), memory.length());
        if (!memory.supportsCompareAndSwap(type, offset)) {
            throw unsupported("compare-and-swap", type, offset);
        }
    }

    private static IllegalArgumentException unsupported(String operation, AtomicType type, long offset) {
        return new IllegalArgumentException(
                "this transport has no " + operation + " of " + type + " at byte " + offset);
    }
}
