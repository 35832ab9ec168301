package io.jmpi.btl.ofi;

import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;

/**
 * What an origin needs in order to reach exposed memory.
 *
 * @param base what the provider calls the first byte
 * @param address where that byte really lies, which decides what is aligned
 */
record RemoteKey(long key, long base, long address, long length, boolean inHost) {
    private static final int BYTES = 4 * Long.BYTES + 1;

    static RemoteKey decode(byte[] descriptor) {
        if (descriptor.length != BYTES) {
            throw new SystemException("a remote key has " + descriptor.length + " bytes, not " + BYTES);
        }
        ByteBuffer in = ByteBuffer.wrap(descriptor);
        return new RemoteKey(in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.get() != 0);
    }

    byte[] encode() {
        return ByteBuffer.allocate(BYTES)
                .putLong(key)
                .putLong(base)
                .putLong(address)
                .putLong(length)
                .put((byte) (inHost ? 1 : 0))
                .array();
    }
}
