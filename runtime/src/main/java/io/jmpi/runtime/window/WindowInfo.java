package io.jmpi.runtime.window;

import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.nio.ByteBuffer;

/**
 * What each rank tells the others as a window is made.
 *
 * @param window its own number for the window
 * @param datatype the id of the primitive in which offsets into its part are counted
 * @param sharedMemory its address on the shared-memory transport
 * @param fabric its address on the fabric, or empty
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record WindowInfo(long window, int datatype, byte[] sharedMemory, byte[] fabric, RegionInfo region) {
    /** An all-gather needs one length from all ranks. This has room for the longest address of any provider. */
    private static final int BYTES = 512;

    static WindowInfo decode(byte[] encoded) {
        FieldReader in = new FieldReader(encoded);
        return new WindowInfo(in.getLong(), in.getInt(), in.getBytes(), in.getBytes(), RegionInfo.readFrom(in));
    }

    byte[] encode() {
        FieldWriter out = new FieldWriter()
                .putLong(window)
                .putInt(datatype)
                .putBytes(sharedMemory)
                .putBytes(fabric);
        return ByteBuffer.allocate(BYTES).put(region.writeTo(out).toByteArray()).array();
    }
}
