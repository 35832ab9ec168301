package io.jmpi.runtime.op;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Every class of segment. */
enum SegmentClass {
    NATIVE,
    BYTES,
    SHORTS,
    CHARS,
    INTS,
    LONGS,
    FLOATS,
    DOUBLES;

    MemorySegment allocate(int bytes) {
        MemorySegment roomy = switch (this) {
            case NATIVE -> Arena.ofAuto().allocate(bytes);
            case BYTES -> MemorySegment.ofArray(new byte[bytes]);
            case SHORTS -> MemorySegment.ofArray(new short[bytes]);
            case CHARS -> MemorySegment.ofArray(new char[bytes]);
            case INTS -> MemorySegment.ofArray(new int[bytes]);
            case LONGS -> MemorySegment.ofArray(new long[bytes]);
            case FLOATS -> MemorySegment.ofArray(new float[bytes]);
            case DOUBLES -> MemorySegment.ofArray(new double[bytes]);
        };
        return roomy.asSlice(0, bytes);
    }

    /** A segment that ends with {@code data}, which starts at {@code offset}. */
    MemorySegment holding(byte[] data, int offset) {
        MemorySegment segment = allocate(offset + data.length);
        segment.asSlice(offset).copyFrom(MemorySegment.ofArray(data));
        return segment;
    }
}
