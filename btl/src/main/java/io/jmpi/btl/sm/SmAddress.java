package io.jmpi.btl.sm;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;

/**
 * How to find a rank's shared memory.
 *
 * @param mailboxAddress where the mailbox lies in its owner's process
 */
public record SmAddress(int userId, MemoryFile mailbox, MemoryFile heap, long mailboxAddress, int ringCapacity) {
    private static final int LENGTH = 48;

    public static SmAddress decode(byte[] card) {
        if (card.length != LENGTH) {
            throw new SystemException("a shared-memory address has " + card.length + " bytes, not " + LENGTH);
        }
        ByteBuffer in = ByteBuffer.wrap(card);
        SmAddress decoded =
                new SmAddress(in.getInt(), MemoryFile.readFrom(in), MemoryFile.readFrom(in), in.getLong(), in.getInt());
        SmConfig.checkRingCapacity(decoded.ringCapacity);
        return decoded;
    }

    public byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(LENGTH).putInt(userId);
        mailbox.writeTo(out);
        heap.writeTo(out);
        return out.putLong(mailboxAddress).putInt(ringCapacity).array();
    }
}
