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
 * Finds buffers that share bytes. Derived types with gaps may interleave without doing so, so of those only the first
 * byte is looked at.
 */
final class Aliasing {
    private Aliasing() {}

    /** Bytes of a buffer. */
    private record Stretch(Memory memory, long start, long length) {
        static Stretch of(MpiBuffer buffer) {
            if (!(buffer.memory instanceof ScatteredMemory scattered)) {
                return new Stretch(buffer.memory, positionOf(buffer), buffer.byteSize());
            }
            long[] first = {0};
            scattered.layout().walk(scattered.origin(), buffer.offset, 1, 0, (at, _, _) -> first[0] = at);
            return new Stretch(scattered.whole(), Footprint.positionOf(scattered.whole()) + first[0], 1);
        }

        /** With its gaps. */
        static Stretch around(MpiBuffer buffer) {
            Footprint room = buffer.footprint();
            return new Stretch(room.memory(), Footprint.positionOf(room.memory()) + room.start(), room.length());
        }

        /** Which array it lies in. All native memory is one space. */
        int space() {
            MemorySegment segment = memory.segment();
            if (Footprint.isNative(memory)) {
                return 0;
            }
            return segment == null
                    ? memory.hashCode()
                    : System.identityHashCode(segment.heapBase().orElse(segment));
        }

        boolean overlaps(Stretch other) {
            long distance = start - other.start;
            return distance < other.length && -distance < length && areComparable(memory, other.memory);
        }
    }

    private record Use(MpiBuffer buffer, boolean written, Stretch bytes, int space) {
        static Use of(MpiBuffer buffer, boolean written) {
            Stretch bytes = Stretch.of(buffer);
            return new Use(buffer, written, bytes, bytes.space());
        }

        boolean outreaches(@Nullable Use other) {
            return other == null
                    || other.space != space
                    || bytes.start + bytes.length > other.bytes.start + other.bytes.length;
        }
    }

    static boolean overlap(MpiBuffer one, MpiBuffer other) {
        if (one.byteSize() == 0 || other.byteSize() == 0) {
            return false;
        }
        if (isScattered(one) || isScattered(other)) {
            return Stretch.of(one).overlaps(Stretch.of(other));
        }
        // The same without allocating, for sendRecv.
        long distance = positionOf(one) - positionOf(other);
        return distance < other.byteSize() && -distance < one.byteSize() && areComparable(one.memory, other.memory);
    }

    /** As {@link #overlap}, but buffers with gaps count as overlapping if they so much as interleave. */
    static boolean mayOverlap(MpiBuffer one, MpiBuffer other) {
        if ((!isScattered(one) && !isScattered(other)) || one.byteSize() == 0 || other.byteSize() == 0) {
            return overlap(one, other);
        }
        return Stretch.around(one).overlaps(Stretch.around(other));
    }

    /** Whether a buffer that is not empty starts with the very bytes that come after the first {@code skipped} of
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
        uses.sort(Comparator.comparingInt(Use::space).thenComparingLong(use -> use.bytes.start));
        Use farthest = null;
        Use lastWritten = null;
        for (Use use : uses) {
            Use rival = use.written ? farthest : lastWritten;
            if (rival != null && rival.bytes.overlaps(use.bytes)) {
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
            if (buffer.byteSize() > 0) {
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
