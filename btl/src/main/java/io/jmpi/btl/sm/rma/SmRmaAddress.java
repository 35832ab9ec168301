package io.jmpi.btl.sm.rma;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;

/**
 * How to find the memory that a rank exposes on its host.
 *
 * @param ledgerAddress where the ledger lies in its owner's process
 */
public record SmRmaAddress(int userId, MemoryFile ledger, MemoryFile heap, long ledgerAddress) {
    private static final int LENGTH = 44;

    static SmRmaAddress decode(byte[] card) {
        if (card.length != LENGTH) {
            throw new SystemException("a shared-memory address has " + card.length + " bytes, not " + LENGTH);
        }
        ByteBuffer in = ByteBuffer.wrap(card);
        return new SmRmaAddress(in.getInt(), MemoryFile.readFrom(in), MemoryFile.readFrom(in), in.getLong());
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(LENGTH).putInt(userId);
        ledger.writeTo(out);
        heap.writeTo(out);
        return out.putLong(ledgerAddress).array();
    }
}
