package io.jmpi;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.memory.BooleanArrayMemory;
import io.jmpi.btl.memory.Copier;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.btl.memory.RegisteredMemory;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.PackedView;
import io.jmpi.runtime.datatype.TypeMap;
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
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A run of elements to send from or receive into: a view, never a copy. Immutable and thread-safe, and worth keeping
 * for reuse. While an operation is pending, its buffer's contents belong to jmpi.
 *
 * <p>No use of memory that Java manages can crash the JVM: closing an arena under a pending request fails that request.
 * Memory from elsewhere, such as {@code malloc} or a GPU's driver, must outlive its requests.
 */
public final class MpiBuffer implements AutoCloseable {
    /** The bytes of a message, in order. */
    final Memory memory;

    /** In bytes. */
    final long offset;

    private final long byteSize;
    private final long count;
    private final Datatype datatype;

    /** Null unless the type is derived. */
    private final @Nullable TrueExtent footprint;

    private final boolean readOnly;
    private final boolean foreignOrder;
    private final boolean confined;
    private final @Nullable Stream stream;

    /** Where to return the memory, if this is the buffer that owns it. */
    private final @Nullable Allocations allocations;

    /** Work on a device that has to end before the buffer is touched. */
    private record Stream(io.jmpi.accelerator.Accelerator device, long handle) {}

    private MpiBuffer(
            Memory memory,
            long offset,
            long count,
            Datatype datatype,
            @Nullable TrueExtent footprint,
            boolean foreignOrder,
            @Nullable Stream stream,
            @Nullable Allocations allocations) {
        if (foreignOrder && datatype.map.alignment() > 1) {
            throw new IllegalArgumentException("a buffer of " + datatype + " must be in native byte order, "
                    + ByteOrder.nativeOrder() + "; call order(ByteOrder.nativeOrder()) on the ByteBuffer first");
        }

        this.memory = memory;
        this.offset = offset;
        this.byteSize = count * datatype.byteSize();
        this.count = count;
        this.footprint = footprint;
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
        return new MpiBuffer(new BooleanArrayMemory(array), 0, array.length, Datatype.BOOLEAN, null, false, null, null);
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
        TypeChecks.checkSegment(segment, datatype);
        return wrap(segment, datatype, false);
    }

    /**
     * Views memory of a device whose driver cannot be asked about an address, as Neuron's and SynapseAI's cannot.
     *
     * @throws IllegalArgumentException if a driver can be asked, and disagrees
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype, Device device) {
        TypeChecks.checkSegment(segment, datatype);
        return wrap(segment, device.declare(segment), datatype, false);
    }

    static MpiBuffer allocate(Allocations allocations, Datatype datatype, long count) {
        return allocate(allocations, datatype, count, MemoryLocation.HOST);
    }

    static MpiBuffer allocate(Allocations allocations, Datatype datatype, long count, MemoryLocation location) {
        long limit = Long.MAX_VALUE / Math.max(1, Math.max(datatype.byteSize(), datatype.extent()));
        if (count < 0 || count > limit) {
            throw new IllegalArgumentException("cannot allocate a count of " + count + "; give 0 to " + limit);
        }
        TypeMap all = TypeChecks.elementsOf(datatype, count);
        long origin = Math.max(0, -all.reach().start());
        long bytes =
                origin + Math.max(0, Math.max(all.bounds().end(), all.reach().end()));
        return new MpiBuffer(allocations.allocate(bytes, location), 0, bytes, Datatype.BYTE, null, false, null, null)
                .view(datatype, origin, count, allocations);
    }

    public Datatype datatype() {
        return datatype;
    }

    /** The number of elements. */
    public long count() {
        return count;
    }

    /** The size of the elements, without the gaps of a derived type. */
    public long byteSize() {
        return byteSize;
    }

    public MemoryKind kind() {
        return MemoryKind.of(footprint().memory().location().kind());
    }

    /** The device that holds the memory, or whose driver pinned it. Empty for {@link MemoryKind#HOST}. */
    public Optional<Device> device() {
        return Optional.ofNullable(footprint().memory().location().device()).map(Device::new);
    }

    /** Views {@code count} elements, starting {@code offset} elements in. */
    public MpiBuffer slice(long offset, long count) {
        if (offset < 0 || count < 0 || count > count() - offset) {
            throw new IndexOutOfBoundsException("a slice of " + count + " elements at offset " + offset
                    + " does not fit a buffer of " + count() + " " + datatype);
        }
        return footprint != null
                ? view(datatype, footprint.origin() + offset * datatype.extent(), count, null)
                : new MpiBuffer(
                        memory,
                        this.offset + offset * datatype.byteSize(),
                        count,
                        datatype,
                        null,
                        foreignOrder,
                        stream,
                        null);
    }

    /**
     * One {@link #slice} for each offset and count: MPI's displacements and counts, for the collectives that take a
     * list of blocks.
     */
    public List<MpiBuffer> slices(long[] offsets, long[] counts) {
        if (offsets.length != counts.length) {
            throw new IllegalArgumentException(
                    "there are " + offsets.length + " offsets but " + counts.length + " counts; give as many of each");
        }
        return IntStream.range(0, counts.length)
                .mapToObj(i -> slice(offsets[i], counts[i]))
                .toList();
    }

    /**
     * Views the same bytes, gaps included, as another type whose values are of the same size, or from or as {@link
     * Datatype#BYTE}. Nothing is converted. Of a derived type, the view has as many elements as fit.
     *
     * @throws IllegalArgumentException for other types, since doubles read as floats are never what was meant
     */
    public MpiBuffer as(Datatype other) {
        checkViewAs(other);
        TrueExtent room = footprint();
        return view(
                other,
                room.start(),
                other.map.isDense() && other.byteSize() > 0
                        ? TypeChecks.countIn(room.length(), other)
                        : room.capacityFor(other),
                null);
    }

    /**
     * As {@link #as(Datatype)}, for {@code count} elements that start {@code offset} of this buffer's elements in.
     *
     * @throws IndexOutOfBoundsException if any of their values lies outside this buffer
     */
    public MpiBuffer as(Datatype other, long offset, long count) {
        checkViewAs(other);
        if (offset < 0 || offset > this.count) {
            throw new IndexOutOfBoundsException(
                    "offset " + offset + " is outside a buffer of " + this.count + " " + datatype);
        }
        return view(other, footprint().origin() + offset * datatype.extent(), count, null);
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
        io.jmpi.accelerator.Accelerator device = footprint().memory().location().device();
        if (device == null) {
            throw new IllegalArgumentException(
                    "host memory has no device, and so no stream; wait for the stream yourself, or use pinned memory");
        }
        return new MpiBuffer(
                memory, offset, count, datatype, footprint, foreignOrder, new Stream(device, handle), null);
    }

    /**
     * The buffer's bytes, with the gaps of a derived type. The segment of an allocated buffer throws once that buffer
     * is freed.
     *
     * @throws UnsupportedOperationException for {@link MemoryKind#DEVICE}, or a {@code boolean[]}
     */
    public MemorySegment segment() {
        return footprint().segment();
    }

    /**
     * Where native or device memory starts, for a kernel or a driver's call.
     *
     * @throws UnsupportedOperationException for memory on the Java heap
     */
    public long address() {
        TrueExtent room = footprint();
        if (!TrueExtent.isNative(room.memory())) {
            throw new UnsupportedOperationException("memory on the Java heap has no address; use Mpi.allocate");
        }
        checkAlive();
        return TrueExtent.positionOf(room.memory()) + room.start();
    }

    /**
     * Copies all elements into the start of another buffer, whatever kinds of memory the two are. The copy is complete
     * on return.
     *
     * @param target at least as long, and of the same values unless either is of {@link Datatype#BYTE}
     * @throws MpiException if a driver refuses
     */
    public void copyTo(MpiBuffer target) {
        if (byteSize > target.byteSize || !datatype.primitive.matches(target.datatype.primitive)) {
            throw new IllegalArgumentException("cannot copy " + count() + " " + datatype + " into " + target.count()
                    + " " + target.datatype + "; give a target of the same type that is at least as long");
        }
        if (Aliasing.overlap(this, target)) {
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
     * Copies the elements, without gaps, into a buffer of bytes. Those can be sent as they are, and received as the
     * types that were packed.
     *
     * @return the position after them, at which to pack the next
     */
    public long packInto(MpiBuffer packed, long position) {
        copyTo(packedPart(packed, position));
        return position + byteSize;
    }

    /** The reverse of {@link #packInto}. */
    public long unpackFrom(MpiBuffer packed, long position) {
        copyFrom(packedPart(packed, position));
        return position + byteSize;
    }

    /**
     * Frees a buffer from {@link Mpi#allocate}, or ends the registration of one from {@link Mpi#register}, after any
     * operation that still uses it; never waits for one. Closing a slice, a view or a wrapper does nothing.
     */
    @Override
    public void close() {
        if (allocations != null) {
            allocations.close((OwnedMemory) footprint().memory());
        }
    }

    @Override
    public String toString() {
        return "MpiBuffer[" + count() + " " + datatype
                + (kind() == MemoryKind.HOST
                        ? ""
                        : " in " + footprint().memory().location()) + "]";
    }

    /** A view that owns a registration of these bytes, under the span that {@code adorn} makes of theirs. */
    MpiBuffer register(Allocations owner, UnaryOperator<BufferRange> adorn) {
        TrueExtent room = footprint();
        if (!TrueExtent.isNative(room.memory()) || confined) {
            throw new IllegalArgumentException("cannot register memory "
                    + (confined ? "of a confined arena, which nothing can hold open" : "on the Java heap, which moves")
                    + "; use Arena.ofShared, a direct buffer or Mpi.allocate");
        }
        BufferRange span = adorn.apply(
                BufferRange.owned(address(), room.length(), room.memory().location()));
        Memory registered = owner.adopt(new RegisteredMemory(room.memory(), room.start(), span));
        return new MpiBuffer(registered, 0, room.length(), Datatype.BYTE, null, foreignOrder, stream, null)
                .view(datatype, room.origin() - room.start(), count, owner);
    }

    /** The memory of a buffer that has been registered. */
    BufferRange registeredSpan() {
        return Objects.requireNonNull(footprint().memory().span());
    }

    /** A view whose memory nobody can free until it is closed. */
    MpiBuffer hold(Allocations owner) {
        if (confined) {
            throw new IllegalArgumentException("a window cannot lie in a confined arena, which nothing can hold open;"
                    + " use Arena.ofShared or Window.allocate");
        }
        if (!TrueExtent.isNative(memory)) {
            return slice(0, count());
        }
        BufferRange whole = memory.span();
        if (whole == null || !whole.hasDmabuf()) {
            return register(owner, UnaryOperator.identity());
        }
        return register(owner, span -> span.withDmabuf(whole.dmabufFd(), whole.dmabufOffset() + offset));
    }

    /** Begins a call's use of the buffer, which includes waiting for its stream. */
    void checkReadable() {
        if (confined
                && !Objects.requireNonNull((footprint == null ? memory : footprint.memory()).segment())
                        .isAccessibleBy(Thread.currentThread())) {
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

    boolean isConfined() {
        return confined;
    }

    TrueExtent footprint() {
        return footprint == null ? new TrueExtent(memory, offset, byteSize, offset) : footprint;
    }

    /** Lays elements out from {@code origin}, in the bytes of this buffer. */
    private MpiBuffer view(Datatype type, long origin, long elements, @Nullable Allocations owner) {
        TrueExtent room = footprint();
        TypeMap all = TypeChecks.elementsOf(type, elements);
        if (!room.holds(origin, all)) {
            throw new IndexOutOfBoundsException(
                    elements + " " + type + " at byte " + (origin - room.start()) + " reach from "
                            + all.reach().start() + " to " + all.reach().end()
                            + " bytes beyond that, which does not fit a buffer of " + room.length() + " bytes");
        }
        TrueExtent own = room.narrowed(origin, all);
        if (all.layout() instanceof Layout.Run(long start, long size)) {
            return new MpiBuffer(
                    room.memory(),
                    size == 0 ? own.start() : origin + start,
                    elements,
                    type,
                    type.derived ? own : null,
                    foreignOrder,
                    stream,
                    owner);
        }
        if (!room.memory().isCopyable()) {
            throw new IllegalArgumentException("jmpi cannot copy "
                    + room.memory().location() + ", and so cannot pick " + type + " out of it; use contiguous slices");
        }
        return new MpiBuffer(
                new PackedView(room.memory(), origin, all.layout()),
                0,
                elements,
                type,
                own,
                foreignOrder,
                stream,
                owner);
    }

    private void checkViewAs(Datatype other) {
        TypeChecks.checkWidths(datatype.primitive.partBytes, datatype.toString(), other);
        if (footprint().memory() instanceof BooleanArrayMemory && (other.isMixed() || other.primitive.bytes > 1)) {
            throw new IllegalArgumentException("a boolean[] cannot be viewed as " + other + "; use a byte[]");
        }
    }

    private MpiBuffer packedPart(MpiBuffer packed, long position) {
        if (!packed.datatype.equals(Datatype.BYTE)) {
            throw new IllegalArgumentException(
                    "packed data lies in a buffer of BYTE, not of " + packed.datatype + "; use as(BYTE)");
        }
        if (position < 0 || byteSize > packed.byteSize - position) {
            throw new IndexOutOfBoundsException(byteSize + " packed bytes at position " + position
                    + " do not fit a buffer of " + packed.byteSize + "; make room for the byteSize of each part");
        }
        return packed.slice(position, byteSize);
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

    private static MpiBuffer wrap(
            MemorySegment segment, MemoryLocation location, Datatype datatype, boolean foreignOrder) {
        if (datatype.derived) {
            return wrap(segment, location, Datatype.BYTE, foreignOrder).as(datatype);
        }
        return new MpiBuffer(
                Memory.of(segment, location),
                0,
                TypeChecks.countIn(segment.byteSize(), datatype),
                datatype,
                null,
                foreignOrder,
                null,
                null);
    }
}
