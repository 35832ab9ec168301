package io.jmpi;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.Location;
import io.jmpi.accelerator.Span;
import io.jmpi.mtl.memory.BooleanArrayMemory;
import io.jmpi.mtl.memory.Copier;
import io.jmpi.mtl.memory.Memory;
import io.jmpi.mtl.memory.OwnedMemory;
import io.jmpi.mtl.memory.RegisteredMemory;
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
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A run of elements to send from or receive into: a view, never a copy. Immutable and thread-safe, and worth keeping
 * for reuse. While an operation is pending, its buffer's contents belong to jmpi.
 *
 * <p>No use of memory that Java manages can crash the JVM: closing an arena under a pending request fails that request.
 * Memory from elsewhere, such as {@code malloc} or a GPU's driver, must outlive its requests.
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
    private final @Nullable Stream stream;

    /** Where to return the memory, if this is the buffer that owns it. */
    private final @Nullable Allocations allocations;

    /** Work on a device that has to end before the buffer is touched. */
    private record Stream(io.jmpi.accelerator.Device device, long handle) {}

    private MpiBuffer(
            Memory memory,
            long offset,
            long byteSize,
            Datatype datatype,
            boolean foreignOrder,
            @Nullable Stream stream,
            @Nullable Allocations allocations) {
        if (foreignOrder && datatype.byteSize() > 1) {
            throw new IllegalArgumentException("a buffer of " + datatype + " must be in native byte order, "
                    + ByteOrder.nativeOrder() + "; call order(ByteOrder.nativeOrder()) on the ByteBuffer first");
        }
        if (byteSize % datatype.byteSize() != 0) {
            throw new IllegalArgumentException(byteSize + " bytes are not a whole number of " + datatype
                    + "; give a multiple of " + datatype.byteSize());
        }
        this.memory = memory;
        this.offset = offset;
        this.byteSize = byteSize;
        this.datatype = datatype;
        this.readOnly = memory.isReadOnly();
        this.foreignOrder = foreignOrder;
        this.confined = memory.lifetime() == Memory.Lifetime.CONFINED;
        this.stream = stream;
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
        return new MpiBuffer(new BooleanArrayMemory(array), 0, array.length, Datatype.BOOLEAN, false, null, null);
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
     * Views a whole segment of host, device or unified memory. Which it is, the drivers are asked here, once.
     *
     * @throws IllegalArgumentException if its size is not a multiple of the type's, or it lies in an array that
     *     {@link #as} would not view as that type
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype) {
        checkSegment(segment, datatype);
        return wrap(segment, datatype, false);
    }

    /**
     * Views memory of a device whose driver cannot be asked about an address, as Neuron's and SynapseAI's cannot.
     *
     * @throws IllegalArgumentException if a driver can be asked, and disagrees
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype, Device device) {
        checkSegment(segment, datatype);
        return wrap(segment, device.declare(segment), datatype, false);
    }

    static MpiBuffer allocate(Allocations allocations, Datatype datatype, long count) {
        return allocate(allocations, datatype, count, Location.HOST);
    }

    static MpiBuffer allocate(Allocations allocations, Datatype datatype, long count, Location location) {
        long limit = Long.MAX_VALUE / datatype.byteSize();
        if (count < 0 || count > limit) {
            throw new IllegalArgumentException("cannot allocate a count of " + count + "; give 0 to " + limit);
        }
        long bytes = count * datatype.byteSize();
        return new MpiBuffer(allocations.allocate(bytes, location), 0, bytes, datatype, false, null, allocations);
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

    public MemoryKind kind() {
        return MemoryKind.of(memory.location().kind());
    }

    /** The device that holds the memory, or whose driver pinned it. Empty for {@link MemoryKind#HOST}. */
    public Optional<Device> device() {
        return Optional.ofNullable(memory.location().device()).map(Device::new);
    }

    /** Views {@code count} elements, starting {@code offset} elements in. */
    public MpiBuffer slice(long offset, long count) {
        if (offset < 0 || count < 0 || count > count() - offset) {
            throw new IndexOutOfBoundsException("a slice of " + count + " elements at offset " + offset
                    + " does not fit a buffer of " + count() + " " + datatype);
        }
        int width = datatype.byteSize();
        return new MpiBuffer(memory, this.offset + offset * width, count * width, datatype, foreignOrder, stream, null);
    }

    /**
     * Views the same bytes as another type of the same size, or from or as {@link Datatype#BYTE}. Nothing is converted.
     *
     * @throws IllegalArgumentException for other types, since doubles read as floats are never what was meant
     */
    public MpiBuffer as(Datatype other) {
        checkWidths(datatype.byteSize(), datatype.toString(), other);
        if (memory instanceof BooleanArrayMemory && other.byteSize() > 1) {
            throw new IllegalArgumentException("a boolean[] cannot be viewed as " + other + "; use a byte[]");
        }
        return new MpiBuffer(memory, offset, byteSize, other, foreignOrder, stream, null);
    }

    /**
     * Views the same bytes with a stream of their device attached. Every call that is given the view, or a slice of it,
     * first waits for the work that is queued on that stream, even if it is otherwise nonblocking or has a timeout.
     *
     * @param handle a {@code CUstream}, a {@code hipStream_t} or a {@code ze_command_queue_handle_t}, which must
     *     outlive the view's use. Nothing can check it, and the driver may end the process over a wrong one
     * @throws IllegalArgumentException for {@link MemoryKind#HOST}
     */
    public MpiBuffer withStream(long handle) {
        io.jmpi.accelerator.Device device = memory.location().device();
        if (device == null) {
            throw new IllegalArgumentException(
                    "host memory has no device, and so no stream; wait for the stream yourself, or use pinned memory");
        }
        return new MpiBuffer(memory, offset, byteSize, datatype, foreignOrder, new Stream(device, handle), null);
    }

    /**
     * The buffer's bytes. The segment of an allocated buffer throws once that buffer is freed.
     *
     * @throws UnsupportedOperationException for {@link MemoryKind#DEVICE}, or a {@code boolean[]}
     */
    public MemorySegment segment() {
        MemorySegment whole = memory.segment();
        if (whole == null) {
            throw new UnsupportedOperationException(
                    memory.isOnDevice()
                            ? "the CPU cannot read " + memory.location() + "; use copyTo, copyFrom or address"
                            : "a boolean[] has no segment; use the array itself");
        }
        return byteSize == whole.byteSize() ? whole : whole.asSlice(offset, byteSize);
    }

    /**
     * Where native or device memory starts, for a kernel or a driver's call.
     *
     * @throws UnsupportedOperationException for memory on the Java heap
     */
    public long address() {
        if (!isNative()) {
            throw new UnsupportedOperationException("memory on the Java heap has no address; use Mpi.allocate");
        }
        checkAlive();
        return start();
    }

    /**
     * Copies all elements into the start of another buffer, whatever kinds of memory the two are. The copy is complete
     * on return.
     *
     * @param target at least as long, and of the same type unless either is {@link Datatype#BYTE}
     * @throws MpiException if a driver refuses
     */
    public void copyTo(MpiBuffer target) {
        boolean raw = datatype.equals(Datatype.BYTE) || target.datatype.equals(Datatype.BYTE);
        if (byteSize > target.byteSize || !(raw || datatype.equals(target.datatype))) {
            throw new IllegalArgumentException("cannot copy " + count() + " " + datatype + " into " + target.count()
                    + " " + target.datatype + "; give a target of the same type that is at least as long");
        }
        if (overlaps(target)) {
            throw new IllegalArgumentException("the two buffers of a copy overlap; go through a third");
        }
        checkReadable();
        target.checkWritable();
        try {
            Copier.copy(memory, offset, target.memory, target.offset, byteSize);
        } catch (AcceleratorException e) {
            throw Device.failure(e);
        }
    }

    /** The same as {@code source.copyTo(this)}. */
    public void copyFrom(MpiBuffer source) {
        source.copyTo(this);
    }

    /**
     * Frees a buffer from {@link Mpi#allocate}, or ends the registration of one from {@link Mpi#register}, after any
     * operation that still uses it; never waits for one. Closing a slice, a view or a wrapper does nothing.
     */
    @Override
    public void close() {
        if (allocations != null) {
            allocations.close((OwnedMemory) memory);
        }
    }

    @Override
    public String toString() {
        return "MpiBuffer[" + count() + " " + datatype + (kind() == MemoryKind.HOST ? "" : " in " + memory.location())
                + "]";
    }

    /** A view that owns a registration of these bytes, under the span that {@code adorn} makes of theirs. */
    MpiBuffer register(Allocations owner, UnaryOperator<Span> adorn) {
        if (!isNative() || confined) {
            throw new IllegalArgumentException("cannot register memory "
                    + (confined ? "of a confined arena, which nothing can hold open" : "on the Java heap, which moves")
                    + "; use Arena.ofShared, a direct buffer or Mpi.allocate");
        }
        Span span = adorn.apply(Span.owned(address(), byteSize, memory.location()));
        Memory registered = owner.adopt(new RegisteredMemory(memory, offset, span));
        return new MpiBuffer(registered, 0, byteSize, datatype, foreignOrder, stream, owner);
    }

    /** A view whose memory nobody can free until it is closed. */
    MpiBuffer hold(Allocations owner) {
        if (confined) {
            throw new IllegalArgumentException("a window cannot lie in a confined arena, which nothing can hold open;"
                    + " use Arena.ofShared or Window.allocate");
        }
        if (!isNative()) {
            return slice(0, count());
        }
        Span whole = memory.span();
        if (whole == null || !whole.hasDmabuf()) {
            return register(owner, UnaryOperator.identity());
        }
        return register(owner, span -> span.withDmabuf(whole.dmabufFd(), whole.dmabufOffset() + offset));
    }

    /** Begins a call's use of the buffer, which includes waiting for its stream. */
    void checkReadable() {
        if (confined && !Objects.requireNonNull(memory.segment()).isAccessibleBy(Thread.currentThread())) {
            throw new WrongThreadException("the buffer is confined to another thread;"
                    + " call from that thread, or use Arena.ofShared or Mpi.allocate");
        }
        checkAlive();
        if (stream != null) {
            await(stream);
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
                || (isNative() && other.isNative())
                || (mine != null
                        && theirs != null
                        && mine.asOverlappingSlice(theirs).isPresent());
    }

    /** The address of native memory, and otherwise the offset into the array. */
    long start() {
        MemorySegment whole = memory.segment();
        if (whole != null) {
            return whole.address() + offset;
        }
        Span span = memory.span();
        return span == null ? offset : span.address() + offset;
    }

    private boolean isNative() {
        MemorySegment whole = memory.segment();
        return whole == null ? memory.isOnDevice() : whole.isNative();
    }

    private void checkAlive() {
        if (!memory.isAlive()) {
            throw new IllegalStateException("the buffer, or its arena, is closed");
        }
    }

    private static void await(Stream stream) {
        try {
            stream.device.awaitStream(stream.handle);
        } catch (AcceleratorException e) {
            throw Device.failure(e);
        }
    }

    private static MpiBuffer wrap(Buffer buffer, Datatype datatype, ByteOrder order) {
        return wrap(MemorySegment.ofBuffer(buffer), datatype, !order.equals(ByteOrder.nativeOrder()));
    }

    private static MpiBuffer wrap(MemorySegment segment, Datatype datatype, boolean foreignOrder) {
        return wrap(segment, Device.locate(segment), datatype, foreignOrder);
    }

    private static MpiBuffer wrap(MemorySegment segment, Location location, Datatype datatype, boolean foreignOrder) {
        return new MpiBuffer(Memory.of(segment, location), 0, segment.byteSize(), datatype, foreignOrder, null, null);
    }

    private static void checkSegment(MemorySegment segment, Datatype datatype) {
        if (!segment.isNative()) {
            checkWidths(segment.heapBase().map(MpiBuffer::elementBytes).orElse(1), "this array", datatype);
        } else if (segment.address() == 0 && segment.byteSize() > 0) {
            throw new IllegalArgumentException("the segment is at address 0; check the allocation that it came from");
        }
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
