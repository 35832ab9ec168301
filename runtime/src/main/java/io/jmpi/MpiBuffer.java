package io.jmpi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.memory.BooleanArrayMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.runtime.comm.Allocations;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.BufferViews;
import io.jmpi.runtime.datatype.DeviceStream;
import io.jmpi.runtime.datatype.TrueExtent;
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
    final BufferRef ref;

    private final Datatype datatype;

    /** Where to return the memory, if this is the buffer that owns it. */
    private final @Nullable Allocations owner;

    private MpiBuffer(BufferRef ref, Datatype datatype, @Nullable Allocations owner) {
        this.ref = ref;
        this.datatype = datatype;
        this.owner = owner;
    }

    public static MpiBuffer of(byte[] array) {
        return wrap(array, array.length, Datatype.BYTE);
    }

    public static MpiBuffer of(short[] array) {
        return wrap(array, array.length, Datatype.SHORT);
    }

    /** Views shorts as another 16-bit type, such as {@link Datatype#BFLOAT16}. */
    public static MpiBuffer of(short[] array, Datatype datatype) {
        return of(array).as(datatype);
    }

    public static MpiBuffer of(char[] array) {
        return wrap(array, array.length, Datatype.CHAR);
    }

    public static MpiBuffer of(int[] array) {
        return wrap(array, array.length, Datatype.INT);
    }

    public static MpiBuffer of(long[] array) {
        return wrap(array, array.length, Datatype.LONG);
    }

    public static MpiBuffer of(float[] array) {
        return wrap(array, array.length, Datatype.FLOAT);
    }

    public static MpiBuffer of(double[] array) {
        return wrap(array, array.length, Datatype.DOUBLE);
    }

    /** The result has no {@link #segment}, since FFM does not view a {@code boolean[]} as one. */
    public static MpiBuffer of(boolean[] array) {
        BufferRef ref = new BufferRef(new BooleanArrayMemory(array), 0, array.length, Datatype.BOOLEAN.named);
        return new MpiBuffer(ref, Datatype.BOOLEAN, null);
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
     * Views a whole segment of host, device or unified memory. This asks the drivers, once, which of these it is.
     *
     * @throws IllegalArgumentException if its size is not a multiple of the type's, or it lies in an array that
     *     {@link #as} would not view as that type
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype) {
        datatype.named.checkSegment(segment);
        return wrap(segment, datatype, false);
    }

    /**
     * Views memory of a device whose driver cannot be asked about an address, as Neuron's and SynapseAI's cannot.
     *
     * @throws IllegalArgumentException if a driver can be asked, and disagrees
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype, Device device) {
        datatype.named.checkSegment(segment);
        return new MpiBuffer(BufferViews.of(segment, device.declare(segment), datatype.named, false), datatype, null);
    }

    static MpiBuffer allocate(Allocations allocations, Datatype datatype, long count, MemoryLocation location) {
        Memory memory = allocations.allocate(BufferViews.bytesFor(datatype.named, count), location);
        return new MpiBuffer(BufferViews.ofAllocated(memory, datatype.named, count), datatype, allocations);
    }

    public Datatype datatype() {
        return datatype;
    }

    /** The number of elements. */
    public long count() {
        return ref.count;
    }

    /** The size of the elements, without the gaps of a derived type. */
    public long byteSize() {
        return ref.byteSize;
    }

    public MemoryKind kind() {
        return MemoryKind.of(location().kind());
    }

    /** The device that holds the memory, or whose driver pinned it. Empty for {@link MemoryKind#HOST}. */
    public Optional<Device> device() {
        return Optional.ofNullable(location().device()).map(Device::new);
    }

    /** Views {@code count} elements, starting {@code offset} elements in. */
    public MpiBuffer slice(long offset, long count) {
        return new MpiBuffer(BufferViews.slice(ref, offset, count), datatype, null);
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
        return new MpiBuffer(BufferViews.as(ref, other.named), other, null);
    }

    /**
     * As {@link #as(Datatype)}, for {@code count} elements that start {@code offset} of this buffer's elements in.
     *
     * @throws IndexOutOfBoundsException if any of their values lies outside this buffer
     */
    public MpiBuffer as(Datatype other, long offset, long count) {
        return new MpiBuffer(BufferViews.as(ref, other.named, offset, count), other, null);
    }

    /**
     * Views the same bytes with a stream of their device attached. Every call that is given the view, or a slice of it,
     * records an event on that stream, and touches the bytes only after that event. So it follows the work that was
     * queued before the call, and not the work that is queued later. A nonblocking call still returns at once, and a
     * blocking one keeps its timeout. The stream does not wait for jmpi: queue work on the bytes only once the
     * operation is done.
     *
     * <p>jmpi cannot record an event on a queue of Level Zero, nor on a stream of another context or device. There the
     * operation waits until the whole stream is idle.
     *
     * @param handle a {@code CUstream}, a {@code hipStream_t} or a {@code ze_command_queue_handle_t}, which must
     *     outlive the view's operations. Nothing can check it, and the driver may end the process over a wrong one
     * @throws IllegalArgumentException for {@link MemoryKind#HOST}
     */
    public MpiBuffer withStream(long handle) {
        Accelerator device = location().device();
        if (device == null) {
            throw new IllegalArgumentException(
                    "host memory has no device, and so no stream; wait for the stream yourself, or use pinned memory");
        }
        return new MpiBuffer(ref.withStream(new DeviceStream(device, handle)), datatype, null);
    }

    /**
     * The buffer's bytes, with the gaps of a derived type. The segment of an allocated buffer throws once that buffer
     * is freed.
     *
     * @throws UnsupportedOperationException for {@link MemoryKind#DEVICE}, or a {@code boolean[]}
     */
    public MemorySegment segment() {
        return ref.trueExtent().segment();
    }

    /**
     * Where native or device memory starts, for a kernel or a driver's call.
     *
     * @throws UnsupportedOperationException for memory on the Java heap
     */
    public long address() {
        return ref.address();
    }

    /**
     * Copies all elements into the start of another buffer, whatever kinds of memory the two are. The copy is complete
     * on return.
     *
     * @param target at least as long, and of the same values unless either is of {@link Datatype#BYTE}
     * @throws MpiException if a driver refuses
     */
    public void copyTo(MpiBuffer target) {
        if (ref.byteSize > target.ref.byteSize || !ref.type.primitive.matches(target.ref.type.primitive)) {
            throw new IllegalArgumentException("cannot copy " + ref + " into " + target.ref
                    + "; give a target of the same type that is at least as long");
        }
        if (Aliasing.overlap(ref, target.ref)) {
            throw new IllegalArgumentException("the two buffers of a copy overlap; go through a third");
        }
        ref.checkReadable();
        target.ref.checkWritable();
        ref.awaitStream();
        if (!Objects.equals(ref.stream, target.ref.stream)) {
            target.ref.awaitStream();
        }
        try {
            ref.copyTo(target.ref, ref.byteSize);
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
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
        return position + ref.byteSize;
    }

    /** The reverse of {@link #packInto}. */
    public long unpackFrom(MpiBuffer packed, long position) {
        copyFrom(packedPart(packed, position));
        return position + ref.byteSize;
    }

    /**
     * Frees a buffer from {@link Mpi#allocate}, or ends the registration of one from {@link Mpi#register}, after any
     * operation that still uses it; never waits for one. Closing a slice, a view or a wrapper does nothing.
     */
    @Override
    public void close() {
        if (owner != null) {
            owner.close((OwnedMemory) ref.trueExtent().memory());
        }
    }

    @Override
    public String toString() {
        return "MpiBuffer[" + ref + (kind() == MemoryKind.HOST ? "" : " in " + location()) + "]";
    }

    /** A view that owns a registration of these bytes. {@code describe} may add a dmabuf to their address range. */
    MpiBuffer register(Allocations owner, UnaryOperator<BufferRange> describe) {
        BufferRef registered = BufferViews.registered(ref, describe);
        var _ = owner.adopt((OwnedMemory) registered.trueExtent().memory());
        return new MpiBuffer(registered, datatype, owner);
    }

    MpiBuffer withoutStream() {
        return ref.stream == null ? this : new MpiBuffer(ref.withStream(null), datatype, null);
    }

    /** A view whose memory nobody can free until it is closed. */
    MpiBuffer retain(Allocations owner) {
        if (ref.confined) {
            throw new IllegalArgumentException("a window cannot lie in a confined arena, which nothing can hold open;"
                    + " use Arena.ofShared or Window.allocate");
        }
        if (!TrueExtent.isNative(ref.memory)) {
            return slice(0, count());
        }
        BufferRange whole = ref.memory.range();
        Dmabuf dmabuf = whole == null ? null : whole.dmabufAt(ref.offset);
        if (dmabuf == null) {
            return register(owner, UnaryOperator.identity());
        }
        return register(owner, range -> range.withDmabuf(dmabuf.fd(), dmabuf.offset()));
    }

    private MemoryLocation location() {
        return ref.trueExtent().memory().location();
    }

    private MpiBuffer packedPart(MpiBuffer packed, long position) {
        if (!packed.datatype.equals(Datatype.BYTE)) {
            throw new IllegalArgumentException(
                    "packed data lies in a buffer of BYTE, not of " + packed.datatype + "; use as(BYTE)");
        }
        if (position < 0 || ref.byteSize > packed.ref.byteSize - position) {
            throw new IndexOutOfBoundsException(ref.byteSize + " packed bytes at position " + position
                    + " do not fit a buffer of " + packed.ref.byteSize + "; make room for the byteSize of each part");
        }
        return packed.slice(position, ref.byteSize);
    }

    private static MpiBuffer wrap(Object array, int length, Datatype datatype) {
        MpiBuffer known = ArrayBuffers.find(array);
        return known != null
                ? known
                : ArrayBuffers.add(array, new MpiBuffer(new BufferRef(array, length, datatype.named), datatype, null));
    }

    private static MpiBuffer wrap(Buffer buffer, Datatype datatype, ByteOrder order) {
        return wrap(MemorySegment.ofBuffer(buffer), datatype, !order.equals(ByteOrder.nativeOrder()));
    }

    private static MpiBuffer wrap(MemorySegment segment, Datatype datatype, boolean foreignOrder) {
        return new MpiBuffer(
                BufferViews.of(segment, Device.locate(segment), datatype.named, foreignOrder), datatype, null);
    }
}
