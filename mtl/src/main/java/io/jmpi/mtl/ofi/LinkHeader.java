package io.jmpi.mtl.ofi;

import io.jmpi.btl.Raw;

/**
 * What precedes each frame on the fabric. A header with no frame behind it is a bare acknowledgement.
 *
 * <pre>
 * 0   the sender's nonce
 * 8   the frame's sequence number, since completions can come out of order
 * 12  how many frames the sender has taken from the recipient
 * </pre>
 */
final class LinkHeader {
    static final int LENGTH = 16;

    private LinkHeader() {}

    static void put(long address, long nonce, int sequence, int acknowledged) {
        Raw.putLong(address, nonce);
        Raw.putInt(address + 8, sequence);
        Raw.putInt(address + 12, acknowledged);
    }

    static long nonce(long address) {
        return Raw.getLong(address);
    }

    static int sequence(long address) {
        return Raw.getInt(address + 8);
    }

    static int acknowledged(long address) {
        return Raw.getInt(address + 12);
    }
}
