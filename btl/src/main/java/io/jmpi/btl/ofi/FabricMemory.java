package io.jmpi.btl.ofi;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.ofi.RmaOperation.Kind;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteAtomics;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A peer's memory behind a remote key. Every range is checked here, since a provider may abort over a bad one. */
record FabricMemory(OfiRmaPeer peer, RemoteKey key) implements RemoteAtomics {
    @Override
    public long length() {
        return key.length();
    }

    @Override
    public boolean isImmediate() {
        return false;
    }

    @Override
    public void put(Memory source, long sourceOffset, long offset, long length, Completion completion) {
        peer.start(operation(Kind.PUT, offset, length, completion).from(source, sourceOffset));
    }

    @Override
    public void get(Memory destination, long destinationOffset, long offset, long length, Completion completion) {
        peer.start(operation(Kind.GET, offset, length, completion).into(destination, destinationOffset));
    }

    @Override
    public boolean supportsGet() {
        return peer.btl.rma.canRead();
    }

    @Override
    public boolean supports(ReduceOp op, ElementType type, long offset) {
        return takesAtomics(type, offset) && peer.btl.rma.maxCount(op, type) > 0;
    }

    @Override
    public boolean supportsCompareAndSwap(ElementType type, long offset) {
        return takesAtomics(type, offset) && peer.btl.rma.canCompareAndSwap(type);
    }

    @Override
    public void update(
            ReduceOp op,
            ElementType type,
            @Nullable Memory operands,
            long operandOffset,
            @Nullable Memory results,
            long resultOffset,
            long offset,
            long count,
            Completion completion) {
        long length = checkUpdate(op, type, operands, offset, count);
        peer.start(operation(Kind.UPDATE, offset, operands == null && results == null ? 0 : length, completion)
                .by(op, type)
                .from(operands, operandOffset)
                .into(results, resultOffset));
    }

    @Override
    public void compareAndSwap(
            ElementType type,
            long expected,
            long replacement,
            Memory result,
            long resultOffset,
            long offset,
            Completion completion) {
        checkCompareAndSwap(type, offset);
        peer.start(operation(Kind.SWAP, offset, type.bytes(), completion)
                .by(ReduceOp.REPLACE, type)
                .swapping(expected, replacement)
                .into(result, resultOffset));
    }

    private boolean takesAtomics(ElementType type, long offset) {
        return key.inHost() && type.isAligned(key.address() + offset);
    }

    private RmaOperation operation(Kind kind, long offset, long length, Completion completion) {
        Objects.checkFromIndexSize(offset, length, key.length());
        return new RmaOperation(kind, key.base() + offset, key.key(), length, completion);
    }
}
