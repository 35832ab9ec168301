package io.jmpi.compat.data;

import static io.jmpi.compat.base.ErrorClass.ERR_BUFFER;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.DontInline;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns buffer arguments into the runtime's buffers. Making one costs as much as a short message, so the recent ones
 * are remembered, weakly, which keeps no array alive. Thread-safe.
 */
public final class BufferViewCache {
    public static final MpiBuffer EMPTY = MpiBuffer.of(new byte[0]);

    private static final int SLOTS = 1 << 10;

    /** Threads use the slots without a lock. A race only causes a cache miss. */
    private static final @Nullable Slot[] RECENT = new Slot[SLOTS];

    private record Entry(
            Object buffer,
            long offset,
            long count,
            Datatype type,
            @Nullable Primitive element,
            boolean atMost,
            MpiBuffer result) {}

    private static final class Slot extends WeakReference<Entry> {
        Slot(Entry entry) {
            super(entry);
        }
    }

    private BufferViewCache() {}

    /** A view of that many elements, for a call that only moves them. */
    public static MpiBuffer bytes(@Nullable Object buffer, int count, TypeGeometry type) {
        return bytes(buffer, 0, MpiError.checkCount(count), type);
    }

    /**
     * A view to receive a message into. The count may overstate the buffer, which matters only if the message is that
     * long.
     */
    public static MpiBuffer room(@Nullable Object buffer, int count, TypeGeometry type) {
        return find(buffer, 0, type.carriersIn(MpiError.checkCount(count)), type.carrier(), type.element, true);
    }

    static MpiBuffer bytes(@Nullable Object buffer, long offsetBytes, long count, TypeGeometry type) {
        // An empty block matches one of any type.
        Datatype carrier = (count == 0 ? type.untyped : type).carrier();
        return find(buffer, offsetBytes, type.carriersIn(count), carrier, type.element, false);
    }

    /** A view of that many elements, for arithmetic. A NIO buffer must be in native byte order. */
    public static MpiBuffer values(@Nullable Object buffer, long count, Datatype type) {
        MpiBuffer values = bits(buffer, count, type);
        // A ByteBuffer's order can change at any time, so the result of this check is not remembered.
        if (buffer instanceof Buffer
                && values.byteSize() > 0
                && (RuntimeAccess.mapOf(type).alignment() > 1 || !(buffer instanceof ByteBuffer))) {
            BufferChecks.checkNativeOrder(buffer);
        }
        return values;
    }

    /** As {@link #values}, in any byte order, for an operator that only copies bits. */
    public static MpiBuffer bits(@Nullable Object buffer, long count, Datatype type) {
        return find(buffer, 0, count, type, RuntimeAccess.mapOf(type).primitive(), false);
    }

    /** The first bytes of a buffer that is to be moved. They may end inside an element of its datatype. */
    public static MpiBuffer firstBytes(MpiBuffer buffer, long length) {
        if (length >= buffer.byteSize()) {
            return buffer;
        }
        Datatype type = buffer.datatype();
        return length % type.byteSize() == 0
                ? buffer.slice(0, length / type.byteSize())
                : buffer.as(Prefixes.firstBytes(RuntimeAccess.mapOf(type), length), 0, 1);
    }

    /** A view of all bytes of a buffer, which is not cached. */
    public static MpiBuffer once(Object buffer) {
        return Storage.of(buffer).bytes();
    }

    /** A packed copy, which later changes to the original do not reach. */
    public static MpiBuffer copyOf(MpiBuffer original) {
        long length = original.byteSize();
        MpiBuffer copy = MpiBuffer.of(new long[Math.toIntExact(Math.ceilDiv(length, Long.BYTES))])
                .as(Datatype.BYTE, 0, length);
        original.copyTo(copy);
        return copy;
    }

    /** An input, or a copy of it if the call's output would overwrite it. Open MPI tolerates such overlaps. */
    public static MpiBuffer apartFrom(MpiBuffer input, @Nullable MpiBuffer output) {
        return output != null && RuntimeAccess.overlap(input, output) ? typedCopyOf(input) : input;
    }

    /** As {@link #apartFrom}, for several outputs. */
    public static MpiBuffer apartFromAll(MpiBuffer input, @Nullable List<MpiBuffer> outputs) {
        return outputs != null && outputs.stream().anyMatch(output -> RuntimeAccess.overlap(input, output))
                ? typedCopyOf(input)
                : input;
    }

    private static MpiBuffer typedCopyOf(MpiBuffer original) {
        return copyOf(original).as(TypeGeometry.unitOf(original.datatype()));
    }

    @SuppressWarnings("ReferenceEquality") // NIO buffers are equal if their contents are.
    @DontInline
    private static MpiBuffer find(
            @Nullable Object buffer,
            long offset,
            long count,
            Datatype type,
            @Nullable Primitive element,
            boolean atMost) {
        int index = (System.identityHashCode(buffer) + 2 * (int) (count + offset) + (atMost ? 1 : 0)) & (SLOTS - 1);
        Slot slot = RECENT[index];
        Entry entry = slot == null ? null : slot.get();
        if (entry != null
                && entry.buffer == buffer
                && entry.count == count
                && entry.offset == offset
                && entry.type == type
                && entry.element == element
                && entry.atMost == atMost) {
            return entry.result;
        }
        MpiBuffer result;
        if (count == 0 || type.byteSize() == 0) {
            result = EMPTY.as(type, 0, 0);
        } else {
            BufferChecks.checkType(BufferChecks.elementOf(buffer), element);
            result = make(buffer, offset, count, type, atMost);
        }
        if (buffer != null) {
            RECENT[index] = new Slot(new Entry(buffer, offset, count, type, element, atMost, result));
        }
        return result;
    }

    private static MpiBuffer make(@Nullable Object buffer, long offset, long count, Datatype type, boolean atMost) {
        TypeMap.Range reach = RuntimeAccess.mapOf(type).times(count).reach();
        Storage storage = offset + Math.min(0, reach.start()) < 0 ? Storage.withFront(buffer) : Storage.of(buffer);
        long excess = offset + reach.end() - storage.length();
        if (atMost && excess > 0 && type.extent() > 0) {
            long fitting = Math.max(0, count - Math.ceilDiv(excess, type.extent()));
            TypeMap map = RuntimeAccess.mapOf(type);
            long rest = Prefixes.bytesBefore(map, storage.length() - fitting * type.extent());
            return rest == 0
                    ? storage.bytes().as(type, storage.origin(), fitting)
                    : storage.bytes()
                            .as(Prefixes.firstBytes(map, fitting * type.byteSize() + rest), storage.origin(), 1);
        }
        if (excess > 0 || offset + reach.start() < -storage.origin()) {
            throw ERR_BUFFER.error(
                    "the call reaches from byte " + (offset + reach.start()) + " to byte " + (offset + reach.end())
                            + " of a buffer of " + storage.length() + " bytes; "
                            + (excess > 0
                                    ? "give a larger buffer or a smaller count"
                                    : "give a later MPI.slice of an array, or of a buffer that MPI allocated"));
        }
        return storage.bytes().as(type, storage.origin() + offset, count);
    }
}
