package io.jmpi.runtime.p2p;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.memory.Copier;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.datatype.BufferRef;
import java.lang.foreign.MemorySegment;

/** Sends a rank a copy of its own message. Waiting for the receive could hang, since this thread may post it later. */
final class SelfSends {
    /** Up to this length the copy is an array, which is quicker to make and free than a block of the shared heap. */
    private static final int LONGEST_ARRAY = 4 << 10;

    private SelfSends() {}

    static void sendCopy(RankContext rank, long context, int tag, BufferRef buffer) {
        long length = buffer.byteSize;
        Memory copy = length <= LONGEST_ARRAY
                ? new SegmentMemory(MemorySegment.ofArray(new byte[(int) length]))
                : rank.allocations.allocate(length);
        try {
            Copier.copy(buffer.memory, buffer.offset, copy, 0, length);
            var _ = rank.engine()
                    .send(rank.rank(), context, tag, buffer.type.id, copy, 0, length, SendMode.NONBLOCKING);
        } catch (IllegalStateException | AcceleratorException e) {
            throw new MpiException("rank " + rank.rank() + ": send to itself failed: " + e.getMessage(), e);
        } finally {
            // The send keeps the memory until it is done.
            if (copy instanceof OwnedMemory owned) {
                rank.allocations.close(owned);
            }
        }
    }
}
