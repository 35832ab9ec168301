package io.jmpi;

import io.jmpi.mtl.memory.Memory;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.type.ScatteredMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds buffers that share bytes. Derived types with gaps may interleave without doing so, so those are only ever found
 * to be the same.
 */
final class Aliasing {
    private Aliasing() {}

    /** A buffer without gaps, and which array it lies in. All native memory is one space. */
    private record Use(MpiBuffer buffer, boolean written, int space, long start) {
        static Use of(MpiBuffer buffer, boolean written) {
            MemorySegment segment = buffer.memory.segment();
            int space = Footprint.isNative(buffer.memory)
                    ? 0
                    : segment == null
                            ? buffer.memory.hashCode()
                            : System.identityHashCode(segment.heapBase().orElse(segment));
            return new Use(buffer, written, space, positionOf(buffer));
        }

        boolean outreaches(@Nullable Use other) {
            return other == null
                    || other.space != space
                    || start + buffer.byteSize() > other.start + other.buffer.byteSize();
        }
    }

    static boolean overlap(MpiBuffer one, MpiBuffer other) {
        if (one.byteSize() == 0 || other.byteSize() == 0) {
            return false;
        }
        if (isScattered(one) || isScattered(other)) {
            return liesIn(one, other, 0);
        }
        long distance = positionOf(one) - positionOf(other);
        return distance < other.byteSize() && -distance < one.byteSize() && areComparable(one.memory, other.memory);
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
        Footprint inner = part.footprint();
        Footprint outer = whole.footprint();
        long distance = Footprint.positionOf(inner.memory())
                + inner.origin()
                - Footprint.positionOf(outer.memory())
                - outer.origin();
        return skipped % type.byteSize() == 0
                && distance == skipped / type.byteSize() * type.extent()
                && areComparable(inner.memory(), outer.memory())
                && type.map.equals(whole.datatype().map);
    }

    /** Throws unless the only buffers that overlap are ones that are just read. */
    static void checkApart(Collective collective, List<MpiBuffer> read, List<MpiBuffer> written) {
        List<Use> uses = new ArrayList<>();
        addUses(uses, read, false);
        addUses(uses, written, true);
        uses.sort(Comparator.comparingInt(Use::space).thenComparingLong(Use::start));
        Use farthest = null;
        Use lastWritten = null;
        for (Use use : uses) {
            Use rival = use.written ? farthest : lastWritten;
            if (rival != null && overlap(rival.buffer, use.buffer)) {
                throw new IllegalArgumentException("a block of " + Invocations.amountOf(rival.buffer)
                        + " overlaps one of " + Invocations.amountOf(use.buffer) + ", and " + collective
                        + " would write there; check the offsets and counts");
            }
            farthest = use.outreaches(farthest) ? use : farthest;
            lastWritten = use.written ? use : lastWritten;
        }
    }

    private static void addUses(List<Use> uses, List<MpiBuffer> buffers, boolean written) {
        for (MpiBuffer buffer : buffers) {
            if (buffer.byteSize() > 0 && !isScattered(buffer)) {
                uses.add(Use.of(buffer, written));
            }
        }
    }

    private static boolean isScattered(MpiBuffer buffer) {
        return buffer.memory instanceof ScatteredMemory;
    }

    private static long positionOf(MpiBuffer buffer) {
        return Footprint.positionOf(buffer.memory) + buffer.offset;
    }

    /** Whether positions that are equal in the two are the same byte. */
    private static boolean areComparable(Memory one, Memory other) {
        MemorySegment mine = one.segment();
        MemorySegment theirs = other.segment();
        return one.equals(other)
                || (Footprint.isNative(one) && Footprint.isNative(other))
                || (mine != null
                        && theirs != null
                        && mine.asOverlappingSlice(theirs).isPresent());
    }
}
