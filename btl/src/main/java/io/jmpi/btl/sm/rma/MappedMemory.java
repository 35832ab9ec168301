package io.jmpi.btl.sm.rma;

import static java.util.Objects.requireNonNull;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.rma.CpuAtomics;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.btl.sm.copy.SmRemoteKey;

/** Exposed memory that has an address in this process, and so takes plain copies and the processor's atomics. */
final class MappedMemory extends KeyedMemory {
    /** Operands pass through one half of the scratch memory, and results through the other. */
    private static final int BATCH_BYTES = SmRma.SCRATCH_BYTES / 2;

    private final long address;

    MappedMemory(SmRmaPeer peer, SmRemoteKey key, long address) {
        super(peer, key);
        this.address = address;
    }

    @Override
    public boolean supports(RmaAccess.Kind kind, ReduceOp op, ElementType type, long offset) {
        return switch (kind) {
            case PUT, GET -> true;
            case UPDATE -> op.accepts(type) && type.isAligned(address + offset);
            case SWAP -> type.isAligned(address + offset);
        };
    }

    @Override
    boolean perform(RmaAccess access) {
        long target = address + access.offset();
        switch (access.kind()) {
            case PUT -> requireNonNull(access.source()).copyTo(access.sourceOffset(), target, access.length());
            case GET -> requireNonNull(access.result()).copyFrom(target, access.resultOffset(), access.length());
            case UPDATE -> update(access, target);
            case SWAP -> swap(access, target);
        }
        return true;
    }

    private void swap(RmaAccess access, long target) {
        ElementType type = access.type();
        long scratch = peer.btl.scratch();
        type.put(scratch, CpuAtomics.compareAndSwap(type, target, access.expected(), access.replacement()));
        requireNonNull(access.result()).copyFrom(scratch, access.resultOffset(), type.bytes());
    }

    private void update(RmaAccess access, long target) {
        ElementType type = access.type();
        long operands = peer.btl.scratch();
        long results = access.result() == null ? CpuAtomics.NONE : operands + BATCH_BYTES;
        for (long done = 0; done < access.length(); done += BATCH_BYTES) {
            long bytes = Math.min(access.length() - done, BATCH_BYTES);
            if (access.source() != null) {
                access.source().copyTo(access.sourceOffset() + done, operands, bytes);
            }
            CpuAtomics.update(access.op(), type, target + done, operands, results, bytes / type.bytes());
            if (access.result() != null) {
                access.result().copyFrom(results, access.resultOffset() + done, bytes);
            }
        }
    }
}
