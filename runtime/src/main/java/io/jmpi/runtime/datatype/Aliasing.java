package io.jmpi.runtime.datatype;

import io.jmpi.btl.memory.ArrayMemory;
import io.jmpi.btl.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds buffers that share bytes. The answers are exact, so views with gaps may interleave. */
@SuppressWarnings("ReferenceEquality") // the same array, not the same values
public final class Aliasing {
    private static final Object NATIVE_MEMORY = new Object();

    private Aliasing() {}

    /** What a call reads and writes in one array, or in native memory. */
    private record Uses(List<Layout> read, List<Layout> written) {
        Uses() {
            this(new ArrayList<>(), new ArrayList<>());
        }
    }

    public static boolean overlap(BufferRef one, BufferRef other) {
        return (!one.isArray || !other.isArray || arrayOf(one) == arrayOf(other)) && shareBytes(one, other);
    }

    private static Object arrayOf(BufferRef buffer) {
        return ((ArrayMemory) buffer.memory).array;
    }

    private static boolean shareBytes(BufferRef one, BufferRef other) {
        if (one.byteSize == 0 || other.byteSize == 0) {
            return false;
        }
        if (hasGaps(one) || hasGaps(other)) {
            return areComparable(wholeOf(one), wholeOf(other)) && Overlaps.between(bytesOf(one), bytesOf(other));
        }
        // The same without allocating, for sendRecv.
        long distance = positionOf(one) - positionOf(other);
        return distance < other.byteSize && -distance < one.byteSize && areComparable(one.memory, other.memory);
    }

    /** Whether the buffer's type picks some byte more than once. Such a buffer can be read, but not written. */
    public static boolean overlapsItself(BufferRef buffer) {
        return buffer.memory instanceof PackedView packed && Overlaps.within(packed.layout());
    }

    /** Whether a layout that is not empty picks some byte twice. */
    public static boolean overlapsItself(Layout layout) {
        return Overlaps.within(layout);
    }

    /**
     * Whether a buffer that is not empty starts with the very bytes that come after the first {@code skipped} of
     * another's message.
     */
    public static boolean liesIn(BufferRef part, BufferRef whole, long skipped) {
        if (!hasGaps(part) && !hasGaps(whole)) {
            return positionOf(part) == positionOf(whole) + skipped && areComparable(part.memory, whole.memory);
        }
        NamedType type = part.type;
        TrueExtent inner = part.trueExtent();
        TrueExtent outer = whole.trueExtent();
        long distance = TrueExtent.positionOf(inner.memory())
                + inner.origin()
                - TrueExtent.positionOf(outer.memory())
                - outer.origin();
        return skipped % type.byteSize == 0
                && distance == skipped / type.byteSize * type.map.extent()
                && areComparable(inner.memory(), outer.memory())
                && type.map.equals(whole.type.map);
    }

    public static void checkWrittenOnce(String collective, BufferRef written) {
        if (overlapsItself(written)) {
            throw new IllegalArgumentException(collective + " cannot write to " + written
                    + ", whose values overlap each other; check the type's strides, displacements and extent");
        }
    }

    /** Throws unless the only bytes that are used twice are ones that are just read. */
    public static void checkApart(String collective, List<BufferRef> read, List<BufferRef> written) {
        Map<Object, Uses> bySpace = new HashMap<>();
        for (BufferRef buffer : written) {
            checkWrittenOnce(collective, buffer);
            Object space = spaceOf(buffer);
            // A buffer whose array is unknown is read-only, and is refused for that.
            if (space != null && buffer.byteSize > 0) {
                bySpace.computeIfAbsent(space, _ -> new Uses()).written.add(bytesOf(buffer));
            }
        }
        boolean overlaps = false;
        for (BufferRef buffer : read) {
            Object space = spaceOf(buffer);
            if (space == null) {
                overlaps |= written.stream().anyMatch(target -> overlap(buffer, target));
            } else if (buffer.byteSize > 0) {
                bySpace.computeIfAbsent(space, _ -> new Uses()).read.add(bytesOf(buffer));
            }
        }
        for (Uses uses : bySpace.values()) {
            overlaps |= Overlaps.among(uses.read, uses.written);
        }
        if (overlaps) {
            throw new IllegalArgumentException(
                    "a block that " + collective + " would write to overlaps another; check the offsets and counts");
        }
    }

    /** A key for the array that a buffer lies in, or for native memory. Null if a read-only segment hides its array. */
    private static @Nullable Object spaceOf(BufferRef buffer) {
        Memory whole = wholeOf(buffer);
        if (TrueExtent.isNative(whole)) {
            return NATIVE_MEMORY;
        }
        MemorySegment segment = whole.segment();
        return segment == null ? whole : segment.heapBase().orElse(null);
    }

    /** The buffer's bytes, by their addresses or by their offsets in their array. */
    private static Layout bytesOf(BufferRef buffer) {
        return buffer.memory instanceof PackedView packed
                ? packed.layout().shifted(TrueExtent.positionOf(packed.whole()) + packed.origin())
                : new Layout.Run(positionOf(buffer), buffer.byteSize);
    }

    private static Memory wholeOf(BufferRef buffer) {
        return buffer.memory instanceof PackedView packed ? packed.whole() : buffer.memory;
    }

    private static boolean hasGaps(BufferRef buffer) {
        return buffer.memory instanceof PackedView;
    }

    private static long positionOf(BufferRef buffer) {
        return buffer.isArray ? buffer.offset : TrueExtent.positionOf(buffer.memory) + buffer.offset;
    }

    /** Whether positions that are equal in the two are the same byte. */
    private static boolean areComparable(Memory one, Memory other) {
        if (one instanceof ArrayMemory mine && other instanceof ArrayMemory theirs) {
            return mine.array == theirs.array;
        }
        MemorySegment mine = one.segment();
        MemorySegment theirs = other.segment();
        return one.equals(other)
                || (TrueExtent.isNative(one) && TrueExtent.isNative(other))
                || (mine != null
                        && theirs != null
                        && mine.asOverlappingSlice(theirs).isPresent());
    }
}
