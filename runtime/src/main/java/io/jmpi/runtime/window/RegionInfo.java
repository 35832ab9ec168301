package io.jmpi.runtime.window;

import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;

/**
 * How to reach one run of a window's bytes, with a descriptor for each transport. An empty one means that its transport
 * cannot reach them.
 *
 * @param address of the first byte, in the window
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record RegionInfo(long address, long length, byte[] sharedMemory, byte[] fabric) {
    static final RegionInfo NONE = new RegionInfo(0, 0, AmHeader.NO_DATA, AmHeader.NO_DATA);

    static RegionInfo readFrom(FieldReader in) {
        return new RegionInfo(in.getLong(), in.getLong(), in.getBytes(), in.getBytes());
    }

    FieldWriter writeTo(FieldWriter out) {
        return out.putLong(address).putLong(length).putBytes(sharedMemory).putBytes(fabric);
    }

    /** Whether the region has all of these bytes. */
    boolean holds(long start, long count) {
        return start >= address && count >= 0 && count <= length - (start - address);
    }
}
