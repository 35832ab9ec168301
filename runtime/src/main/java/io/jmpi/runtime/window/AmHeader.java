package io.jmpi.runtime.window;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.runtime.datatype.Primitive;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the ranks of a window tell each other, as one of the engine's signals. Those keep their order, and need no
 * receive. Data that does not fit into the note travels beside it, as a message whose tag is the errand's number.
 *
 * @param errand the asking rank's number for the request, which the answer repeats
 * @param window the recipient's number for the window
 * @param address in that window, in bytes
 * @param length of the access, in bytes
 */
@SuppressWarnings({"ArrayRecordComponent", "EnumOrdinal"}) // never compared; all ranks run the same version
record AmHeader(
        Type type, int errand, long window, long address, long length, ReduceOp op, Primitive element, byte[] data) {
    /** Contexts of the engine that no communicator has. */
    static final long SIGNALS = -1;

    static final long DATA_TO_TARGET = -2;
    static final long DATA_TO_ORIGIN = -3;

    /** The most data that a note holds. */
    static final int ROOM = 896;

    static final byte[] NO_DATA = {};

    private static final int HEADER = 3 + Integer.BYTES + 3 * Long.BYTES;
    private static final List<Type> TYPES = List.of(Type.values());
    private static final List<ReduceOp> OPS = List.of(ReduceOp.values());
    private static final List<Primitive> ELEMENTS = List.of(Primitive.values());

    /** Each but the last three is a request, and gets one of the last two as its answer. */
    enum Type {
        PUT,
        GET,
        UPDATE,
        FETCH,
        /** Its data is the expected element and the new one. */
        SWAP,
        /** Answered once the lock is granted. */
        LOCK,
        LOCK_SHARED,
        /** Gives up the lock, or the wait for it. */
        UNLOCK,
        /** Asks for the {@link RegionInfo} of the memory that is attached at an address. */
        LOOK_UP,
        /** Tells that the sender detaches that memory. Answered once the accesses to it have ended. */
        FORGET,
        /** Tells that the sender ends the window without waiting. Answered once the accesses to it have ended. */
        ABANDON,
        POSTED,
        COMPLETED,
        /** Tells that the data for an earlier request, whose number it repeats, could not be sent. */
        CANCEL,
        /** Has what was fetched, if that fits. */
        DONE,
        /** Has the reason, as text. */
        REFUSED
    }

    static AmHeader of(Type type, long window, long address, long length) {
        return new AmHeader(type, 0, window, address, length, ReduceOp.NO_OP, Primitive.UINT8, NO_DATA);
    }

    /** Returns null for bytes that are no note. */
    static @Nullable AmHeader decode(byte[] bytes) {
        if (bytes.length < HEADER || !isIn(TYPES, bytes[0]) || !isIn(OPS, bytes[1]) || !isIn(ELEMENTS, bytes[2])) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes).position(3);
        return new AmHeader(
                TYPES.get(bytes[0]),
                in.getInt(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                OPS.get(bytes[1]),
                ELEMENTS.get(bytes[2]),
                Arrays.copyOfRange(bytes, HEADER, bytes.length));
    }

    byte[] encode() {
        return ByteBuffer.allocate(HEADER + data.length)
                .put((byte) type.ordinal())
                .put((byte) op.ordinal())
                .put((byte) element.ordinal())
                .putInt(errand)
                .putLong(window)
                .putLong(address)
                .putLong(length)
                .put(data)
                .array();
    }

    AmHeader by(ReduceOp operator, Primitive type) {
        return new AmHeader(this.type, errand, window, address, length, operator, type, data);
    }

    AmHeader with(int number, byte[] bytes) {
        return new AmHeader(type, number, window, address, length, op, element, bytes);
    }

    AmHeader done(byte[] bytes) {
        return of(Type.DONE, 0, 0, 0).with(errand, bytes);
    }

    AmHeader refused(String reason) {
        byte[] text = reason.getBytes(UTF_8);
        return of(Type.REFUSED, 0, 0, 0).with(errand, Arrays.copyOf(text, Math.min(text.length, ROOM)));
    }

    /** Whether the request brings bytes for the window. */
    boolean bringsData() {
        return type == Type.PUT || ((type == Type.UPDATE || type == Type.FETCH) && op != ReduceOp.NO_OP);
    }

    /** Whether those come as a message. */
    boolean hasMessage() {
        return bringsData() && data.length != length;
    }

    private static boolean isIn(List<?> values, byte ordinal) {
        return ordinal >= 0 && ordinal < values.size();
    }
}
