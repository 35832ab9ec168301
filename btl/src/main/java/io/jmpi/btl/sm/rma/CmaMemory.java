package io.jmpi.btl.sm.rma;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.btl.memory.Memory;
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
    boolean copy(boolean write, Memory local, long localOffset, long offset, long length) {
        BufferRange range = local.range();
        long remote = key.address() + offset;
        if (range == null || range.location().kind() != MemoryType.HOST) {
            return copyThroughScratch(write, local, localOffset, remote, length);
        }
        long address = range.address() + Objects.checkFromIndexSize(localOffset, length, range.length());
        for (long done = 0; done < length; done += MAX_COPY) {
            if (!across(write, address + done, remote + done, Math.min(length - done, MAX_COPY))) {
                return false;
            }
        }
        return true;
    }

    private boolean copyThroughScratch(boolean write, Memory local, long localOffset, long remote, long length) {
        long scratch = peer.btl.scratch();
        for (long done = 0; done < length; done += SmRma.SCRATCH_BYTES) {
            long bytes = Math.min(length - done, SmRma.SCRATCH_BYTES);
            if (write) {
                local.copyTo(localOffset + done, scratch, bytes);
            }
            if (!across(write, scratch, remote + done, bytes)) {
                return false;
            }
            if (!write) {
                local.copyFrom(scratch, localOffset + done, bytes);
            }
        }
        return true;
    }

    private boolean across(boolean write, long local, long remote, long length) {
        return peer.target.copyAcross(write, local, remote, length, MemorySegment.NULL);
    }
}
