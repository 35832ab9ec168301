package io.jmpi;

import io.jmpi.mtl.memory.AllocatedMemory;
import io.jmpi.mtl.memory.BooleanArrayMemory;
import io.jmpi.mtl.memory.Memory;
import io.jmpi.mtl.memory.SegmentMemory;
import io.jmpi.runtime.rank.Allocations;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A run of elements to send from or receive into: a view, never a copy. Immutable and thread-safe, and worth keeping
 * for reuse. While an operation is pending, its buffer's contents belong to jmpi.
 *
 * <p>No use of memory that Java manages can crash the JVM: closing an arena under a pending request fails that request.
 * Memory from elsewhere, such as {@code malloc}, must outlive its requests.
 */
public final class MpiBuffer implements AutoCloseable {
    final Memory memory;

    /** In bytes. */
    final long offset;

    private final long byteSize;
    private final Datatype datatype;
    private final boolean readOnly;
    private final boolean foreignOrder;
    private final boolean confined;

    /** Where to return the memory, if this is the buffer that owns it. */
    private final @Nullable Allocations allocations;

    private MpiBuffer(
            Memory memory,
            long offset,
            long byteSize,
            Datatype datatype,
            boolean foreignOrder,
            @Nullable Allocations allocations) {
        if (foreignOrder && datatype.byteSize() > 1) {
            throw new IllegalArgumentException("a buffer of " + datatype + " must be in native byte order, "
                    + ByteOrder.nativeOrder() + "; call order(ByteOrder.nativeOrder()) on the ByteBuffer first");
        }
        if (byteSize % datatype.byteSize() != 0) {
            throw new IllegalArgumentException(byteSize + " bytes are not a whole number of " + datatype
                    + "; give a multiple of " + datatype.byteSize());
        }
        MemorySegment segment = memory.segment();
        this.memory = memory;
        this.offset = offset;
        this.byteSize = byteSize;
        this.datatype = datatype;
        this.readOnly = segment != null && segment.isReadOnly();
        this.foreignOrder = foreignOrder;
        this.confined = memory.lifetime() == Memory.Lifetime.CONFINED;
        this.allocations = allocations;
    }

    public static MpiBuffer of(byte[] array) {
        return wrap(MemorySegment.ofArray(array), Datatype.BYTE, false);
    }

    public static MpiBuffer of(short[] array) {
        return wrap(MemorySegment.ofArray(array), Datatype.SHORT, false);
    }

    /** Views shorts as another 16-bit type, such as {@link Datatype#BFLOAT16}. */
    public static MpiBuffer of(short[] array, Datatype datatype) {
        return of(array).as(datatype);
    }

    public static MpiBuffer of(char[] array) {
        return wrap(MemorySegment.ofArray(array), Datatype.CHAR, false);
    }

    public static MpiBuffer of(int[] array) {
        return wrap(MemorySegment.ofArray(array), Datatype.INT, false);
    }

    public static MpiBuffer of(long[] array) {
        return wrap(MemorySegment.ofArray(array), Datatype.LONG, false);
    }

    public static MpiBuffer of(float[] array) {
        return wrap(MemorySegment.ofArray(array), Datatype.FLOAT, false);
    }

    public static MpiBuffer of(double[] array) {
        return wrap(MemorySegment.ofArray(array), Datatype.DOUBLE, false);
    }

    /** The result has no {@link #segment}, since FFM does not view a {@code boolean[]} as one. */
    public static MpiBuffer of(boolean[] array) {
        return new MpiBuffer(new BooleanArrayMemory(array), 0, array.length, Datatype.BOOLEAN, false, null);
    }

    /**
     * Views a NIO buffer from its position to its limit as they are now, and never moves either.
     *
     * @throws IllegalArgumentException if its elements are wider than a byte and not in native byte order
     */
    public static MpiBuffer of(Buffer buffer) {
        return switch (buffer) {
            case ByteBuffer bytes -> wrap(buffer, Datatype.BYTE, bytes.order());
            case ShortBuffer shorts -> wrap(buffer, Datatype.SHORT, shorts.order());
            case CharBuffer chars -> wrap(buffer, Datatype.CHAR, chars.order());
            case IntBuffer ints -> wrap(buffer, Datatype.INT, ints.order());
            case LongBuffer longs -> wrap(buffer, Datatype.LONG, longs.order());
            case FloatBuffer floats -> wrap(buffer, Datatype.FLOAT, floats.order());
            case DoubleBuffer doubles -> wrap(buffer, Datatype.DOUBLE, doubles.order());
        };
    }

    /** The same as {@code of(buffer).as(datatype)}. */
    public static MpiBuffer of(Buffer buffer, Datatype datatype) {
        return of(buffer).as(datatype);
    }

    /**
     * Views a whole segment.
     *
     * @throws IllegalArgumentException if its size is not a multiple of the type's, or it lies in an array that
     *     {@link #as} would not view as that type
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype) {
        if (!segment.isNative()) {
            checkWidths(segment.heapBase().map(MpiBuffer::elementBytes).orElse(1), "this array", datatype);
        } else if (segment.address() == 0 && segment.byteSize() > 0) {
            throw new IllegalArgumentException("the segment is at address 0; check the allocation that it came from");
        }
        return wrap(segment, datatype, false);
    }

    static MpiBuffer allocate(Allocations allocations, Datatype datatype, long count) {
        long limit = Long.MAX_VALUE / datatype.byteSize();
        if (count < 0 || count > limit) {
            throw new IllegalArgumentException("cannot allocate a count of " + count + "; give 0 to " + limit);
        }
        long bytes = count * datatype.byteSize();
        return new MpiBuffer(allocations.allocate(bytes), 0, bytes, datatype, false, allocations);
    }

    public Datatype datatype() {
        return datatype;
    }

    /** The number of elements. */
    public long count() {
        return byteSize / datatype.byteSize();
    }

    public long byteSize() {
        return byteSize;
    }

    /** Views {@code count} elements, starting {@code offset} elements in. */
    public MpiBuffer slice(long offset, long count) {
        if (offset < 0 || count < 0 || count > count() - offset) {
            throw new IndexOutOfBoundsException("a slice of " + count + " elements at offset " + offset
                    + " does not fit a buffer of " + count() + " " + datatype);
        }
        int width = datatype.byteSize();
        return new MpiBuffer(memory, this.offset + offset * width, count * width, datatype, foreignOrder, null);
    }

    /**
     * Views the same bytes as another type of the same size, or from or as {@link Datatype#BYTE}. Nothing is converted.
     *
     * @throws IllegalArgumentException for other types, since doubles read as floats are never what was meant
     */
    public MpiBuffer as(Datatype other) {
        checkWidths(datatype.byteSize(), datatype.toString(), other);
        if (memory.segment() == null && other.byteSize() > 1) {
            throw new IllegalArgumentException("a boolean[] cannot be viewed as " + other + "; use a byte[]");
        }
        return new MpiBuffer(memory, offset, byteSize, other, foreignOrder, null);
    }

    /**
     * The buffer's bytes. The segment of an allocated buffer throws once that buffer is freed.
     *
     * @throws UnsupportedOperationException for a {@code boolean[]}
     */
    public MemorySegment segment() {
        MemorySegment whole = memory.segment();
        if (whole == null) {
            throw new UnsupportedOperationException("a boolean[] has no segment; use the array itself");
        }
        return byteSize == whole.byteSize() ? whole : whole.asSlice(offset, byteSize);
    }

    /**
     * Frees a buffer from {@link Mpi#allocate}, after any operation that still uses it; never waits for one. Closing a
     * slice, a view or a wrapper does nothing.
     */
    @Override
    public void close() {
        if (allocations != null) {
            allocations.close((AllocatedMemory) memory);
        }
    }

    @Override
    public String toString() {
        return "MpiBuffer[" + count() + " " + datatype + "]";
    }

    void checkReadable() {
        if (confined && !Objects.requireNonNull(memory.segment()).isAccessibleBy(Thread.currentThread())) {
            throw new WrongThreadException("the buffer is confined to another thread;"
                    + " call from that thread, or use Arena.ofShared or Mpi.allocate");
        }
        if (!memory.isAlive()) {
            throw new IllegalStateException("the buffer, or its arena, is closed");
        }
    }

    void checkWritable() {
        if (readOnly) {
            throw new IllegalArgumentException("cannot receive into a read-only buffer; pass a writable one");
        }
        checkReadable();
    }

    /** Whether the two share any bytes. */
    boolean overlaps(MpiBuffer other) {
        long distance = start() - other.start();
        if (byteSize == 0 || other.byteSize == 0 || distance >= other.byteSize || -distance >= byteSize) {
            return false;
        }
        MemorySegment mine = memory.segment();
        MemorySegment theirs = other.memory.segment();
        return memory.equals(other.memory)
                || (mine != null
                        && theirs != null
                        && mine.asOverlappingSlice(theirs).isPresent());
    }

    /** The address of native memory, and otherwise the offset into the array. */
    long start() {
        MemorySegment whole = memory.segment();
        return whole == null ? offset : whole.address() + offset;
    }

    private static MpiBuffer wrap(Buffer buffer, Datatype datatype, ByteOrder order) {
        return wrap(MemorySegment.ofBuffer(buffer), datatype, !order.equals(ByteOrder.nativeOrder()));
    }

    private static MpiBuffer wrap(MemorySegment segment, Datatype datatype, boolean foreignOrder) {
        return new MpiBuffer(new SegmentMemory(segment), 0, segment.byteSize(), datatype, foreignOrder, null);
    }

    private static void checkWidths(int width, String what, Datatype other) {
        if (width != other.byteSize() && width != 1 && !other.equals(Datatype.BYTE)) {
            throw new IllegalArgumentException("cannot view the " + width + "-byte elements of " + what + " as " + other
                    + ", whose size is " + other.byteSize() + "; convert the values, or go through as(BYTE)");
        }
    }

    private static int elementBytes(Object array) {
        return switch (array) {
            case long[] _, double[] _ -> Long.BYTES;
            case int[] _, float[] _ -> Integer.BYTES;
            case short[] _, char[] _ -> Short.BYTES;
            default -> 1;
        };
    }
}
