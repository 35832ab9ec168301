package io.jmpi.btl.sm;

import io.jmpi.btl.TransportException;
import java.nio.ByteBuffer;

/**
 * How to find a rank's shared memory.
 *
 * @param mailboxAddress where the mailbox lies in its owner's process
 */
record SmCard(int userId, MemoryFile mailbox, MemoryFile heap, long mailboxAddress, int ringCapacity) {
    private static final int LENGTH = 48;

    static SmCard decode(byte[] card) {
        if (card.length != LENGTH) {
            throw new TransportException("a shared-memory address has " + card.length + " bytes, not " + LENGTH);
        }
        ByteBuffer in = ByteBuffer.wrap(card);
        SmCard decoded =
                new SmCard(in.getInt(), MemoryFile.readFrom(in), MemoryFile.readFrom(in), in.getLong(), in.getInt());
        SmConfig.checkRingCapacity(decoded.ringCapacity);
        return decoded;
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(LENGTH).putInt(userId);
        mailbox.writeTo(out);
        heap.writeTo(out);
        return out.putLong(mailboxAddress).putInt(ringCapacity).array();
    }
}
