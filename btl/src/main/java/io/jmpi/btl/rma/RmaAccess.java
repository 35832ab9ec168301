package io.jmpi.btl.rma;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * One operation on {@link RemoteMemory}. Offsets and lengths are in bytes.
 *
 * @param offset where the access begins in the remote memory
 * @param source the bytes of a put or the operands of an update; null if there are none, as for {@link ReduceOp#NO_OP}
 * @param result gets what the remote memory held before; null if that is not wanted
 */
public record RmaAccess(
        Kind kind,
        long offset,
        long length,
        @Nullable Memory source,
        long sourceOffset,
        @Nullable Memory result,
        long resultOffset,
        ReduceOp op,
        ElementType type,
        long expected,
        long replacement) {
    /** What the access does to the remote memory. */
    public enum Kind {
        PUT,
        GET,
        /** Combines each operand into the corresponding element, with {@code op}. */
        UPDATE,
        /** Stores {@code replacement} in one element if that holds the low bits of {@code expected}. */
        SWAP
    }

    public RmaAccess {
        if (kind == Kind.UPDATE && (source == null) != (op == ReduceOp.NO_OP)) {
            throw new IllegalArgumentException(op + (source == null ? " needs operands" : " takes no operands"));
        }
    }

    public boolean isAtomic() {
        return kind == Kind.UPDATE || kind == Kind.SWAP;
    }
}
