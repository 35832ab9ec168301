package io.jmpi.runtime.datatype;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.memory.BooleanArrayMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.RegisteredMemory;
import java.lang.foreign.MemorySegment;
import java.util.function.UnaryOperator;

/** Lays datatypes over memory, and refuses views that do not fit. {@code MpiBuffer} documents the rules. */
public final class BufferViews {
    private BufferViews() {}

    /** As many elements as fit in the segment. */
    public static BufferRef of(MemorySegment segment, MemoryLocation location, NamedType type, boolean foreignOrder) {
        if (type.derived) {
            return as(of(segment, location, NamedType.BYTE, foreignOrder), type);
        }
        return new BufferRef(
                Memory.of(segment, location), 0, type.countIn(segment.byteSize()), type, null, foreignOrder, null);
    }

    /** How many bytes to allocate for that many elements, including any that lie before the type's origin. */
    public static long bytesFor(NamedType type, long count) {
        long limit = Long.MAX_VALUE / Math.max(1, Math.max(type.byteSize, type.map.extent()));
        if (count < 0 || count > limit) {
            throw new IllegalArgumentException("cannot allocate a count of " + count + "; give 0 to " + limit);
        }
        TypeMap all = type.times(count);
        return originOf(all)
                + Math.max(0, Math.max(all.bounds().end(), all.reach().end()));
    }

    /** Lays the elements out in memory that has the size given by {@link #bytesFor}. */
    public static BufferRef ofAllocated(Memory memory, NamedType type, long count) {
        BufferRef bytes = new BufferRef(memory, 0, bytesFor(type, count), NamedType.BYTE);
        return view(bytes, type, originOf(type.times(count)), count);
    }

    public static BufferRef slice(BufferRef whole, long offset, long count) {
        if (offset < 0 || count < 0 || count > whole.count - offset) {
            throw new IndexOutOfBoundsException(
                    "a slice of " + count + " elements at offset " + offset + " does not fit a buffer of " + whole);
        }
        NamedType type = whole.type;
        if (type.derived) {
            return view(whole, type, originOf(whole, offset), count);
        }
        long start = whole.offset + offset * type.byteSize;
        return new BufferRef(whole.memory, start, count, type, null, whole.foreignOrder, whole.stream);
    }

    /** As many elements of another type as fit. */
    public static BufferRef as(BufferRef whole, NamedType type) {
        checkViewAs(whole, type);
        TrueExtent outer = whole.trueExtent();
        boolean dense = type.map.isDense() && type.byteSize > 0;
        return view(whole, type, outer.start(), dense ? type.countIn(outer.length()) : outer.capacityFor(type));
    }

    /** Elements of another type, which start {@code offset} of the buffer's own elements in. */
    public static BufferRef as(BufferRef whole, NamedType type, long offset, long count) {
        checkViewAs(whole, type);
        if (offset < 0 || offset > whole.count) {
            throw new IndexOutOfBoundsException("offset " + offset + " is outside a buffer of " + whole);
        }
        return view(whole, type, originOf(whole, offset), count);
    }

    /**
     * The same elements, whose true extent is a new {@link RegisteredMemory} that the caller must close.
     *
     * @param addDmabuf may add a dmabuf to the range of addresses
     */
    public static BufferRef registered(BufferRef buffer, UnaryOperator<BufferRange> addDmabuf) {
        TrueExtent outer = buffer.trueExtent();
        if (!TrueExtent.isNative(outer.memory()) || buffer.confined) {
            throw new IllegalArgumentException("cannot register memory "
                    + (buffer.confined
                            ? "of a confined arena, which nothing can hold open"
                            : "on the Java heap, which moves")
                    + "; use Arena.ofShared, a direct buffer or Mpi.allocate");
        }
        BufferRange range = addDmabuf.apply(BufferRange.owned(
                buffer.address(), outer.length(), outer.memory().location()));
        Memory memory = new RegisteredMemory(outer.memory(), outer.start(), range);
        BufferRef bytes =
                new BufferRef(memory, 0, outer.length(), NamedType.BYTE, null, buffer.foreignOrder, buffer.stream);
        return view(bytes, buffer.type, outer.origin() - outer.start(), buffer.count);
    }

    /** Lays elements out from {@code origin}, within the true extent of {@code whole}. */
    private static BufferRef view(BufferRef whole, NamedType type, long origin, long count) {
        TrueExtent outer = whole.trueExtent();
        TypeMap all = type.times(count);
        if (!outer.holds(origin, all)) {
            throw new IndexOutOfBoundsException(count + " " + type + " at byte " + (origin - outer.start())
                    + " reach from " + all.reach().start() + " to "
                    + all.reach().end()
                    + " bytes beyond that, which does not fit a buffer of " + outer.length() + " bytes");
        }
        TrueExtent own = outer.narrowed(origin, all);
        Memory memory = outer.memory();
        long offset = 0;
        if (all.layout() instanceof Layout.Run(long start, long size)) {
            offset = size == 0 ? own.start() : origin + start;
        } else if (memory.isCopyable()) {
            memory = new PackedView(memory, origin, all.layout());
        } else {
            throw new IllegalArgumentException("jmpi cannot copy " + memory.location() + ", and so cannot pick " + type
                    + " out of it; use contiguous slices");
        }
        return new BufferRef(memory, offset, count, type, type.derived ? own : null, whole.foreignOrder, whole.stream);
    }

    private static long originOf(TypeMap allocated) {
        return Math.max(0, -allocated.reach().start());
    }

    private static long originOf(BufferRef whole, long element) {
        return whole.trueExtent().origin() + element * whole.type.map.extent();
    }

    private static void checkViewAs(BufferRef whole, NamedType type) {
        type.checkWidth(whole.type.primitive.partBytes, whole.type.toString());
        if (whole.trueExtent().memory() instanceof BooleanArrayMemory && (type.isMixed() || type.primitive.bytes > 1)) {
            throw new IllegalArgumentException("a boolean[] cannot be viewed as " + type + "; use a byte[]");
        }
    }
}
