package io.jmpi.btl.sm.rma;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.CpuAtomics;
import io.jmpi.btl.rma.RemoteAtomics;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import org.jspecify.annotations.Nullable;

/** Exposed memory that has an address in this process, and so takes plain copies and the processor's atomics. */
final class MappedMemory extends KeyedMemory implements RemoteAtomics {
    /** Operands pass through one half of the scratch memory, and results through the other. */
    private static final int BATCH_BYTES = SmRma.SCRATCH_BYTES / 2;

    private final long address;

    MappedMemory(SmRmaPeer peer, SmRemoteKey key, long address) {
        super(peer, key);
        this.address = address;
    }

    @Override
    boolean copy(boolean write, Memory local, long localOffset, long offset, long length) {
        if (write) {
            local.copyTo(localOffset, address + offset, length);
        } else {
            local.copyFrom(address + offset, localOffset, length);
        }
        return true;
    }

    @Override
    public boolean supports(ReduceOp op, ElementType type, long offset) {
        return op.accepts(type) && type.isAligned(address + offset);
    }

    @Override
    public boolean supportsCompareAndSwap(ElementType type, long offset) {
        return type.isAligned(address + offset);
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
        if (!peer.enter(key, completion)) {
            return;
        }
        long scratch = peer.btl.scratch();
        try {
            type.put(scratch, CpuAtomics.compareAndSwap(type, address + offset, expected, replacement));
            result.copyFrom(scratch, resultOffset, type.bytes());
        } catch (RuntimeException e) {
            completion.failedLocally(e);
            return;
        } finally {
            peer.target.leave();
        }
        completion.completed();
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
        if (!peer.enter(key, completion)) {
            return;
        }
        long operandBatch = peer.btl.scratch();
        long resultBatch = results == null ? CpuAtomics.NONE : operandBatch + BATCH_BYTES;
        try {
            for (long done = 0; done < length; done += BATCH_BYTES) {
                long bytes = Math.min(length - done, BATCH_BYTES);
                if (operands != null) {
                    operands.copyTo(operandOffset + done, operandBatch, bytes);
                }
                CpuAtomics.update(op, type, address + offset + done, operandBatch, resultBatch, bytes / type.bytes());
                if (results != null) {
                    results.copyFrom(resultBatch, resultOffset + done, bytes);
                }
            }
        } catch (RuntimeException e) {
            completion.failedLocally(e);
            return;
        } finally {
            peer.target.leave();
        }
        completion.completed();
    }
}
