package io.jmpi.runtime.window;

import java.nio.ByteBuffer;

/**
 * How to reach one run of a window's bytes. An empty descriptor means that its transport cannot.
 *
 * @param address of the first byte, in the window
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record RegionInfo(long address, long length, byte[] sharedMemory, byte[] fabric) {
    static final RegionInfo NONE = new RegionInfo(0, 0, AmHeader.NO_DATA, AmHeader.NO_DATA);

    static RegionInfo readFrom(ByteBuffer in) {
        return new RegionInfo(in.getLong(), in.getLong(), getBytes(in), getBytes(in));
    }

    static byte[] getBytes(ByteBuffer in) {
        byte[] bytes = new byte[Short.toUnsignedInt(in.getShort())];
        in.get(bytes);
        return bytes;
    }

    static ByteBuffer putBytes(ByteBuffer out, byte[] bytes) {
        return out.putShort((short) bytes.length).put(bytes);
    }

    ByteBuffer writeTo(ByteBuffer out) {
        return putBytes(putBytes(out.putLong(address).putLong(length), sharedMemory), fabric);
    }

    /** Whether the region has all of these bytes. */
    boolean holds(long start, long count) {
        return start >= address && count >= 0 && count <= length - (start - address);
    }
}
