package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;

/**
 * How to find a rank's shared memory. The nonce of the segment identifies the rank.
 *
 * @param nonceAddress where that nonce lies in the rank's process, for probes of cross-process copies
 */
public record SmAddress(int userId, MemoryFile segment, MemoryFile heap, long nonceAddress, int ringCapacity) {
    private static final int LENGTH = 48;

    public static SmAddress decode(byte[] address) {
        if (address.length != LENGTH) {
            throw new SystemException("a shared-memory address has " + address.length + " bytes, not " + LENGTH);
        }
        ByteBuffer in = ByteBuffer.wrap(address);
        return new SmAddress(in.getInt(), MemoryFile.readFrom(in), MemoryFile.readFrom(in), in.getLong(), in.getInt());
    }

    public byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(LENGTH).putInt(userId);
        segment.writeTo(out);
        heap.writeTo(out);
        return out.putLong(nonceAddress).putInt(ringCapacity).array();
    }

    public long id() {
        return segment.nonce();
    }
}
