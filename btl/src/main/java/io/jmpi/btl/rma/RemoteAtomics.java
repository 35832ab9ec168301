package io.jmpi.btl.rma;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.memory.Memory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Remote memory that a transport can also update. Updates are atomic element by element, and those to one peer take
 * effect in the order started. One that is not supported throws {@link IllegalArgumentException}.
 */
public interface RemoteAtomics extends RemoteMemory {
    /** Whether elements from {@code offset} on can be updated so. They must be aligned, and in host memory. */
    boolean supports(ReduceOp op, ElementType type, long offset);

    boolean supportsCompareAndSwap(ElementType type, long offset);

    /**
     * Combines each of {@code count} operands into the corresponding element.
     *
     * @param operands null if, and only if, the operator is {@link ReduceOp#NO_OP}
     * @param results gets what each element was before; null if that is not wanted
     */
    void update(
            ReduceOp op,
            ElementType type,
            @Nullable Memory operands,
            long operandOffset,
            @Nullable Memory results,
            long resultOffset,
            long offset,
            long count,
            Completion completion);

    /** Replaces one element if its bits are the low bits of {@code expected}, and stores what it was before. */
    void compareAndSwap(
            ElementType type,
            long expected,
            long replacement,
            Memory result,
            long resultOffset,
            long offset,
            Completion completion);

    /** Makes the checks that every {@link #update} begins with, and returns the number of bytes that it covers. */
    default long checkUpdate(ReduceOp op, ElementType type, @Nullable Memory operands, long offset, long count) {
        // The count is checked by itself first, so that the product cannot overflow.
        Objects.checkFromIndexSize(0, count, length());
        long bytes = count * type.bytes();
        Objects.checkFromIndexSize(offset, bytes, length());
        if (!supports(op, type, offset)) {
            throw unsupported(op.name(), type, offset);
        }
        if ((operands == null) != (op == ReduceOp.NO_OP)) {
            throw new IllegalArgumentException(op + (operands == null ? " needs operands" : " takes no operands"));
        }
        return bytes;
    }

    /** Makes the checks that every {@link #compareAndSwap} begins with. */
    default void checkCompareAndSwap(ElementType type, long offset) {
        Objects.checkFromIndexSize(offset, type.bytes(), length());
        if (!supportsCompareAndSwap(type, offset)) {
            throw unsupported("compare-and-swap", type, offset);
        }
    }

    private static IllegalArgumentException unsupported(String operation, ElementType type, long offset) {
        return new IllegalArgumentException(
                "this transport has no " + operation + " of " + type + " at byte " + offset);
    }
}
