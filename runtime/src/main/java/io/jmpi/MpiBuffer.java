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
 * A sequence of elements to send from or receive into. A buffer is a view of an array, of native memory or of a
 * device's memory. It is never a copy, so a receive changes the memory that the buffer was made from.
 *
 * {@snippet :
 * double[] samples = new double[1000];
 * MpiBuffer all = MpiBuffer.of(samples);
 * world.broadcast(all.slice(0, 10), 0); // overwrites samples[0] to samples[9] with those of rank 0
 * }
 *
 * <p>The view itself is immutable and thread-safe, so you can keep it and use it in many calls. While an operation is
 * pending, do not change the memory that it sends, and do not touch the memory that it receives into. Only the buffers
 * that {@link Mpi#allocate} and {@link Mpi#register} return need closing.
 *
 * <p>Misusing memory that Java manages cannot crash the JVM. For example, closing an arena under a pending request
 * fails that request. Memory from elsewhere, such as {@code malloc} or a GPU's driver, must outlive its requests.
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

    /**
     * Views an array as elements of {@link Datatype#BYTE}.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(byte[] array) {
        return wrap(array, array.length, Datatype.BYTE);
    }

    /**
     * Views an array as elements of {@link Datatype#SHORT}.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(short[] array) {
        return wrap(array, array.length, Datatype.SHORT);
    }

    /**
     * Views an array of shorts as another 16-bit type, such as {@link Datatype#BFLOAT16}.
     *
     * @param array the array, which is not copied
     * @param datatype the type of the elements
     * @return a view of the whole array
     * @throws IllegalArgumentException if {@link #as(Datatype)} would refuse that type
     */
    public static MpiBuffer of(short[] array, Datatype datatype) {
        return of(array).as(datatype);
    }

    /**
     * Views an array as elements of {@link Datatype#CHAR}.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(char[] array) {
        return wrap(array, array.length, Datatype.CHAR);
    }

    /**
     * Views an array as elements of {@link Datatype#INT}.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(int[] array) {
        return wrap(array, array.length, Datatype.INT);
    }

    /**
     * Views an array as elements of {@link Datatype#LONG}.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(long[] array) {
        return wrap(array, array.length, Datatype.LONG);
    }

    /**
     * Views an array as elements of {@link Datatype#FLOAT}.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(float[] array) {
        return wrap(array, array.length, Datatype.FLOAT);
    }

    /**
     * Views an array as elements of {@link Datatype#DOUBLE}.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(double[] array) {
        return wrap(array, array.length, Datatype.DOUBLE);
    }

    /**
     * Views an array as elements of {@link Datatype#BOOLEAN}. The result has no {@link #segment}, because Java cannot
     * view a {@code boolean[]} as one.
     *
     * @param array the array, which is not copied
     * @return a view of the whole array
     */
    public static MpiBuffer of(boolean[] array) {
        BufferRef ref = new BufferRef(new BooleanArrayMemory(array), 0, array.length, Datatype.BOOLEAN.named);
        return new MpiBuffer(ref, Datatype.BOOLEAN, null);
    }

    /**
     * Views a NIO buffer as elements of the matching type. jmpi never moves its position or its limit.
     *
     * @param buffer the NIO buffer, which is not copied
     * @return a view from the buffer's present position to its present limit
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

    /**
     * Views a NIO buffer as another type. This is the same as {@code of(buffer).as(datatype)}.
     *
     * @param buffer the NIO buffer, which is not copied
     * @param datatype the type of the elements
     * @return a view from the buffer's present position to its present limit
     * @throws IllegalArgumentException if {@link #of(Buffer)} or {@link #as(Datatype)} would refuse
     */
    public static MpiBuffer of(Buffer buffer, Datatype datatype) {
        return of(buffer).as(datatype);
    }

    /**
     * Views a memory segment. It may lie in the host's memory or a device's, and this call asks the drivers which.
     *
     * @param segment the memory, which is not copied
     * @param datatype the type of the elements
     * @return a view of the whole segment
     * @throws IllegalArgumentException if the segment does not hold a whole number of elements, is at address 0, or
     *     lies in an array that {@link #as(Datatype)} would not view as that type
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype) {
        datatype.named.checkSegment(segment);
        return wrap(segment, datatype, false);
    }

    /**
     * Views a segment of a particular device's memory. Use this if the driver cannot tell where an address lies, as
     * with Neuron and SynapseAI.
     *
     * @param segment the memory, which is not copied
     * @param datatype the type of the elements
     * @param device the device that holds the memory
     * @return a view of the whole segment
     * @throws IllegalArgumentException if a driver says that the memory lies elsewhere, or
     *     {@link #of(MemorySegment, Datatype)} would refuse
     */
    public static MpiBuffer of(MemorySegment segment, Datatype datatype, Device device) {
        datatype.named.checkSegment(segment);
        return new MpiBuffer(BufferViews.of(segment, device.declare(segment), datatype.named, false), datatype, null);
    }

    static MpiBuffer allocate(Allocations allocations, Datatype datatype, long count, MemoryLocation location) {
        Memory memory = allocations.allocate(BufferViews.bytesFor(datatype.named, count), location);
        return new MpiBuffer(BufferViews.ofAllocated(memory, datatype.named, count), datatype, allocations);
    }

    /** {@return the type of the elements} */
    public Datatype datatype() {
        return datatype;
    }

    /** {@return the number of elements} */
    public long count() {
        return ref.count;
    }

    /** {@return the size of all elements in bytes, without the gaps of a derived type} */
    public long byteSize() {
        return ref.byteSize;
    }

    /** {@return the kind of memory that the buffer lies in} */
    public MemoryKind kind() {
        return MemoryKind.of(location().kind());
    }

    /** {@return the device that holds or has pinned the memory, or empty for {@link MemoryKind#HOST}} */
    public Optional<Device> device() {
        return Optional.ofNullable(location().device()).map(Device::new);
    }

    /**
     * Views a part of this buffer.
     *
     * @param offset the index of the first element of the part
     * @param count the number of elements
     * @return a view of the same memory
     * @throws IndexOutOfBoundsException if an argument is negative, or the part ends beyond this buffer
     */
    public MpiBuffer slice(long offset, long count) {
        return new MpiBuffer(BufferViews.slice(ref, offset, count), datatype, null);
    }

    /**
     * Makes one {@link #slice} for each offset and count. Collectives such as {@code gatherv} take the result as their
     * list of blocks.
     *
     * @param offsets the index of each slice's first element
     * @param counts the number of elements in each slice
     * @return an unmodifiable list of the slices
     * @throws IllegalArgumentException if the two arrays differ in length
     * @throws IndexOutOfBoundsException if a slice does not fit this buffer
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
     * Views the same bytes, including any gaps, as another type. Nothing is converted. The values of the two types must
     * have the same size, unless this buffer's values are single bytes or the new type is {@link Datatype#BYTE}.
     *
     * @param other the type of the view's elements
     * @return a view with as many elements as fit
     * @throws IllegalArgumentException if the values differ in size, as doubles and floats do, or if the bytes are not
     *     a whole number of elements of a type that has no gaps
     */
    public MpiBuffer as(Datatype other) {
        return new MpiBuffer(BufferViews.as(ref, other.named), other, null);
    }

    /**
     * Views some of the same bytes as another type, by the rules of {@link #as(Datatype)}.
     *
     * @param other the type of the view's elements
     * @param offset where the view starts, in elements of this buffer's type
     * @param count the number of elements of the new type
     * @return a view of the same memory
     * @throws IndexOutOfBoundsException if an argument is negative, or a value of the view lies outside this buffer
     * @throws IllegalArgumentException if the values of the two types differ in size
     */
    public MpiBuffer as(Datatype other, long offset, long count) {
        return new MpiBuffer(BufferViews.as(ref, other.named, offset, count), other, null);
    }

    /**
     * Attaches a GPU stream to a view of the same bytes. A stream is a queue of work for a device. A call that is given
     * the view, or a slice of it, touches the bytes only after the work that was queued on the stream before that call.
     * jmpi records an event on the stream for this, so it does not wait for work that is queued later.
     *
     * <p>A nonblocking call still returns at once, and a blocking call keeps its timeout. The stream does not wait for
     * jmpi, so queue more work on these bytes only after the operation is done.
     *
     * <p>jmpi cannot record an event on a queue of Level Zero, or on a stream of another context or device. In those
     * cases, the operation waits until the whole stream is idle.
     *
     * @param handle a {@code CUstream}, a {@code hipStream_t} or a {@code ze_command_queue_handle_t}, which must
     *     outlive the view's operations. Nothing can check it, and the driver may end the process over a wrong one
     * @return a view that has the stream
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
     * {@return the buffer's memory as a segment, including the gaps of a derived type} The segment of an allocated
     * buffer throws once that buffer has been freed.
     *
     * @throws UnsupportedOperationException for {@link MemoryKind#DEVICE}, or a {@code boolean[]}
     */
    public MemorySegment segment() {
        return ref.trueExtent().segment();
    }

    /**
     * {@return the address at which native or device memory starts} Pass it to a GPU kernel or to a driver.
     *
     * @throws UnsupportedOperationException for memory on the Java heap
     * @throws IllegalStateException if the buffer or its arena is closed
     */
    public long address() {
        return ref.address();
    }

    /**
     * Copies all elements into the start of another buffer. The two may lie in different kinds of memory. The copy is
     * complete when the call returns.
     *
     * @param target receives the elements. It must hold the same type, unless one of the two holds
     *     {@link Datatype#BYTE}
     * @throws MpiException if a device's driver refuses the copy
     * @throws IllegalArgumentException if the target is shorter, of another type or read-only, or if the buffers
     *     overlap
     * @throws IllegalStateException if a buffer or its arena is closed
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

    /**
     * Copies another buffer into the start of this one. This is the same as {@code source.copyTo(this)}, and throws as
     * {@link #copyTo} does.
     *
     * @param source the elements to copy
     */
    public void copyFrom(MpiBuffer source) {
        source.copyTo(this);
    }

    /**
     * Copies the elements, without gaps, into a buffer of bytes. In this way several buffers can travel as one message.
     * The receiver may unpack the bytes, or receive them directly as the types that were packed.
     *
     * @param packed a buffer of {@link Datatype#BYTE}
     * @param position where in {@code packed} the elements start, in bytes
     * @return the position just after the elements
     * @throws IllegalArgumentException if {@code packed} is not a buffer of bytes
     * @throws IndexOutOfBoundsException if the elements do not fit at that position
     */
    public long packInto(MpiBuffer packed, long position) {
        copyTo(packedPart(packed, position));
        return position + ref.byteSize;
    }

    /**
     * Fills this buffer from bytes that {@link #packInto} wrote.
     *
     * @param packed a buffer of {@link Datatype#BYTE}
     * @param position where in {@code packed} the elements start, in bytes
     * @return the position just after the elements
     * @throws IllegalArgumentException if {@code packed} is not a buffer of bytes
     * @throws IndexOutOfBoundsException if {@code packed} has too few bytes at that position
     */
    public long unpackFrom(MpiBuffer packed, long position) {
        copyFrom(packedPart(packed, position));
        return position + ref.byteSize;
    }

    /**
     * Frees a buffer from {@link Mpi#allocate}, or ends the registration of a buffer from {@link Mpi#register}. If an
     * operation still uses the buffer, this takes effect when that operation ends, and the call does not wait. Closing
     * any other buffer, such as a slice or the view of an array, does nothing.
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
