package io.jmpi.btl.ofi;

import io.jmpi.sys.NativeMemory;

/**
 * What precedes each frame on the fabric. A header with no frame behind it is a bare acknowledgement.
 *
 * <pre>
 * 0   the sender's nonce
 * 8   the frame's sequence number, since completions can come out of order
 * 12  how many frames the sender has received in order from the recipient
 * </pre>
 */
final class LinkHeader {
    static final int LENGTH = 16;

    private LinkHeader() {}

    static void put(long address, long nonce, int sequence, int acknowledged) {
        NativeMemory.putLong(address, nonce);
        NativeMemory.putInt(address + 8, sequence);
        NativeMemory.putInt(address + 12, acknowledged);
    }

    static long nonce(long address) {
        return NativeMemory.getLong(address);
    }

    static int sequence(long address) {
        return NativeMemory.getInt(address + 8);
    }

    static int acknowledged(long address) {
        return NativeMemory.getInt(address + 12);
    }
}
