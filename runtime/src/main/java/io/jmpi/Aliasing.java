package io.jmpi;

import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.Overlaps;
import io.jmpi.runtime.datatype.PackedView;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds buffers that share bytes. The answers are exact, so views with gaps may interleave. */
final class Aliasing {
    private static final Object NATIVE_MEMORY = new Object();

    private Aliasing() {}

    /** What a call reads and writes in one array, or in native memory. */
    private record Accesses(List<Layout> read, List<Layout> written) {
        Accesses() {
            this(new ArrayList<>(), new ArrayList<>());
        }
    }

    static boolean overlap(MpiBuffer one, MpiBuffer other) {
        if (one.byteSize() == 0 || other.byteSize() == 0) {
            return false;
        }
        if (isScattered(one) || isScattered(other)) {
            return areComparable(wholeOf(one), wholeOf(other)) && Overlaps.between(bytesOf(one), bytesOf(other));
        }
        // The same without allocating, for sendRecv.
        long distance = positionOf(one) - positionOf(other);
        return distance < other.byteSize() && -distance < one.byteSize() && areComparable(one.memory, other.memory);
    }

    /** Whether the buffer's type picks some byte more than once. Such a buffer can be read, but not written. */
    static boolean overlapsItself(MpiBuffer buffer) {
        return buffer.memory instanceof PackedView scattered && Overlaps.within(scattered.layout());
    }

    /**
     * Whether a buffer that is not empty starts with the very bytes that come after the first {@code skipped} of
     * another's message.
     */
    static boolean liesIn(MpiBuffer part, MpiBuffer whole, long skipped) {
        if (!isScattered(part) && !isScattered(whole)) {
            return positionOf(part) == positionOf(whole) + skipped && areComparable(part.memory, whole.memory);
        }
        Datatype type = part.datatype();
        TrueExtent inner = part.footprint();
        TrueExtent outer = whole.footprint();
        long distance = TrueExtent.positionOf(inner.memory())
                + inner.origin()
                - TrueExtent.positionOf(outer.memory())
                - outer.origin();
        return skipped % type.byteSize() == 0
                && distance == skipped / type.byteSize() * type.extent()
                && areComparable(inner.memory(), outer.memory())
                && type.map.equals(whole.datatype().map);
    }

    static void checkWrittenOnce(Collective collective, MpiBuffer written) {
        if (overlapsItself(written)) {
            throw new IllegalArgumentException(collective + " cannot write to " + CollArgs.amountOf(written)
                    + ", whose values overlap each other; check the type's strides, displacements and extent");
        }
    }

    /** Throws unless the only bytes that are used twice are ones that are just read. */
    static void checkApart(Collective collective, List<MpiBuffer> read, List<MpiBuffer> written) {
        Map<Object, Accesses> bySpace = new HashMap<>();
        for (MpiBuffer buffer : written) {
            checkWrittenOnce(collective, buffer);
            Object space = spaceOf(buffer);
            // A buffer whose array is unknown is read-only, and is refused for that.
            if (space != null && buffer.byteSize() > 0) {
                bySpace.computeIfAbsent(space, _ -> new Accesses()).written.add(bytesOf(buffer));
            }
        }
        boolean overlaps = false;
        for (MpiBuffer buffer : read) {
            Object space = spaceOf(buffer);
            if (space == null) {
                overlaps |= written.stream().anyMatch(target -> overlap(buffer, target));
            } else if (buffer.byteSize() > 0) {
                bySpace.computeIfAbsent(space, _ -> new Accesses()).read.add(bytesOf(buffer));
            }
        }
        for (Accesses accesses : bySpace.values()) {
            overlaps |= Overlaps.among(accesses.read, accesses.written);
        }
        if (overlaps) {
            throw new IllegalArgumentException(
                    "a block that " + collective + " would write to overlaps another; check the offsets and counts");
        }
    }

    /** A key for the array that a buffer lies in, or for native memory. Null if a read-only segment hides its array. */
    private static @Nullable Object spaceOf(MpiBuffer buffer) {
        Memory whole = wholeOf(buffer);
        if (TrueExtent.isNative(whole)) {
            return NATIVE_MEMORY;
        }
        MemorySegment segment = whole.segment();
        return segment == null ? whole : segment.heapBase().orElse(null);
    }

    /** The buffer's bytes, by their addresses or by their offsets in their array. */
    private static Layout bytesOf(MpiBuffer buffer) {
        return buffer.memory instanceof PackedView scattered
                ? scattered.layout().shifted(TrueExtent.positionOf(scattered.whole()) + scattered.origin())
                : new Layout.Run(positionOf(buffer), buffer.byteSize());
    }

    private static Memory wholeOf(MpiBuffer buffer) {
        return buffer.memory instanceof PackedView scattered ? scattered.whole() : buffer.memory;
    }

    private static boolean isScattered(MpiBuffer buffer) {
        return buffer.memory instanceof PackedView;
    }

    private static long positionOf(MpiBuffer buffer) {
        return TrueExtent.positionOf(buffer.memory) + buffer.offset;
    }

    /** Whether positions that are equal in the two are the same byte. */
    private static boolean areComparable(Memory one, Memory other) {
        MemorySegment mine = one.segment();
        MemorySegment theirs = other.segment();
        return one.equals(other)
                || (TrueExtent.isNative(one) && TrueExtent.isNative(other))
                || (mine != null
                        && theirs != null
                        && mine.asOverlappingSlice(theirs).isPresent());
    }
}
