package io.jmpi.runtime.window;

import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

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
    /** This has room for a rank with a few NICs, each of which adds an address and a key. */
    private static final int USUAL_BYTES = 512;

    /** Returns every rank's. An all-gather needs one length from all, so it is repeated if any rank's did not fit. */
    List<WindowInfo> exchange(CollModule collectives, InternalCollective creation) {
        byte[] own = encode();
        List<byte[]> all = collectives.allGather(creation, Arrays.copyOf(own, USUAL_BYTES));
        int longest = all.stream()
                .mapToInt(start -> ByteBuffer.wrap(start).getInt())
                .max()
                .orElseThrow();
        if (longest > USUAL_BYTES) {
            all = collectives.allGather(creation, Arrays.copyOf(own, longest));
        }
        return all.stream().map(WindowInfo::decode).toList();
    }

    private static WindowInfo decode(byte[] encoded) {
        FieldReader in = new FieldReader(encoded);
        var _ = in.getInt();
        return new WindowInfo(in.getLong(), in.getInt(), in.getBytes(), in.getBytes(), RegionInfo.readFrom(in));
    }

    /** The result starts with its own length. */
    private byte[] encode() {
        FieldWriter out = new FieldWriter()
                .putLong(window)
                .putInt(datatype)
                .putBytes(sharedMemory)
                .putBytes(fabric);
        byte[] fields = region.writeTo(out).toByteArray();
        int length = Integer.BYTES + fields.length;
        return ByteBuffer.allocate(length).putInt(length).put(fields).array();
    }
}
