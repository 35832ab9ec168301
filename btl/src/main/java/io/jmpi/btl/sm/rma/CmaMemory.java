package io.jmpi.btl.sm.rma;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** Exposed memory that only the kernel can reach from here. Its copies are not atomic, so there are no updates. */
final class CmaMemory extends KeyedMemory {
    /** The kernel moves less than 2 GiB in a call. */
    private static final long MAX_COPY = 1L << 30;

    CmaMemory(SmRmaPeer peer, SmRemoteKey key) {
        super(peer, key);
    }

    @Override
    public boolean supports(RmaAccess.Kind kind, ReduceOp op, ElementType type, long offset) {
        return kind == RmaAccess.Kind.PUT || kind == RmaAccess.Kind.GET;
    }

    /** The kernel is given only ordinary host memory that cannot move or be freed. Any other is staged. */
    @Override
    boolean perform(RmaAccess access) {
        boolean write = access.kind() == RmaAccess.Kind.PUT;
        Memory local = Objects.requireNonNull(write ? access.source() : access.result());
        long localOffset = write ? access.sourceOffset() : access.resultOffset();
        long remote = key.address() + access.offset();
        BufferRange range = local.mustProbe() ? null : local.range();
        if (range != null && range.location().kind() == MemoryType.HOST) {
            long address = range.address() + Objects.checkFromIndexSize(localOffset, access.length(), range.length());
            return copyAcross(write, address, remote, access.length());
        }
        long scratch = peer.btl.scratch();
        for (long done = 0; done < access.length(); done += SmRma.SCRATCH_BYTES) {
            long bytes = Math.min(access.length() - done, SmRma.SCRATCH_BYTES);
            if (write) {
                local.copyTo(localOffset + done, scratch, bytes);
            }
            if (!copyAcross(write, scratch, remote + done, bytes)) {
                return false;
            }
            if (!write) {
                local.copyFrom(scratch, localOffset + done, bytes);
            }
        }
        return true;
    }

    private boolean copyAcross(boolean write, long local, long remote, long length) {
        for (long done = 0; done < length; done += MAX_COPY) {
            long bytes = Math.min(length - done, MAX_COPY);
            if (!peer.target.copyAcross(write, local + done, remote + done, bytes, MemorySegment.NULL)) {
                return false;
            }
        }
        return true;
    }
}
