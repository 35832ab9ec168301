package io.jmpi.runtime.window;

import java.nio.ByteBuffer;

/**
 * What each rank tells the others as a window is made.
 *
 * @param window its own number for the window
 * @param datatype the number of the type in which offsets into its part are counted
 * @param sharedMemory its address on that transport
 * @param fabric likewise, or empty
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record WindowInfo(long window, int datatype, byte[] sharedMemory, byte[] fabric, RegionInfo region) {
    /** Room for the longest address of any provider. */
    private static final int BYTES = 512;

    static WindowInfo decode(byte[] card) {
        ByteBuffer in = ByteBuffer.wrap(card);
        return new WindowInfo(
                in.getLong(), in.getInt(), RegionInfo.getBytes(in), RegionInfo.getBytes(in), RegionInfo.readFrom(in));
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(BYTES).putLong(window).putInt(datatype);
        RegionInfo.putBytes(RegionInfo.putBytes(out, sharedMemory), fabric);
        return region.writeTo(out).array();
    }
}
