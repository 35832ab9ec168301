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
        SmCard decoded = new SmCard(in.getInt(), getFile(in), getFile(in), in.getLong(), in.getInt());
        SmConfig.checkRingCapacity(decoded.ringCapacity);
        return decoded;
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(LENGTH).putInt(userId);
        putFile(out, mailbox);
        putFile(out, heap);
        return out.putLong(mailboxAddress).putInt(ringCapacity).array();
    }

    private static MemoryFile getFile(ByteBuffer in) {
        return new MemoryFile(in.getInt(), in.getInt(), in.getLong());
    }

    private static void putFile(ByteBuffer out, MemoryFile file) {
        out.putInt(file.pid()).putInt(file.fd()).putLong(file.nonce());
    }
}
