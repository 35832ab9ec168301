package io.jmpi.runtime.datatype;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.memory.Memory;
import java.lang.foreign.MemorySegment;

/**
 * The bytes that a buffer lies in, with the gaps of its type.
 *
 * @param origin where in the memory its type's displacements count from
 */
public record TrueExtent(Memory memory, long start, long length, long origin) {
    /** How many elements of a derived type fit, from the start on. */
    long capacityFor(NamedType type) {
        if (type.map.extent() == 0 || type.byteSize == 0) {
            throw new IllegalArgumentException("any number of " + type + " would fit; give an offset and a count");
        }
        return Math.max(0, Math.floorDiv(length - type.map.reach().end(), type.map.extent()) + 1);
    }

    /** The part that holds elements laid out from another origin. */
    TrueExtent narrowed(long otherOrigin, TypeMap elements) {
        long end = start + length;
        long from = Math.clamp(otherOrigin + Math.min(0, elements.reach().start()), start, end);
        long to = Math.clamp(
                otherOrigin + Math.max(elements.bounds().end(), elements.reach().end()), from, end);
        return new TrueExtent(memory, from, to - from, otherOrigin);
    }

    boolean holds(long otherOrigin, TypeMap elements) {
        return elements.layout().size() == 0
                || (elements.reach().start() >= start - otherOrigin
                        && elements.reach().end() <= start + length - otherOrigin);
    }

    public MemorySegment segment() {
        MemorySegment whole = memory.segment();
        if (whole == null) {
            throw new UnsupportedOperationException(
                    memory.isOnDevice()
                            ? "the CPU cannot read " + memory.location() + "; use copyTo, copyFrom or address"
                            : "a boolean[] has no segment; use the array itself");
        }
        return length == whole.byteSize() ? whole : whole.asSlice(start, length);
    }

    /** Where memory starts: its address if it is native, and otherwise its offset in its array. */
    static long positionOf(Memory memory) {
        MemorySegment whole = memory.segment();
        if (whole != null) {
            return whole.address();
        }
        BufferRange span = memory.range();
        return span == null ? 0 : span.address();
    }

    public static boolean isNative(Memory memory) {
        MemorySegment whole = memory.segment();
        return whole == null ? memory.isOnDevice() : whole.isNative();
    }
}
