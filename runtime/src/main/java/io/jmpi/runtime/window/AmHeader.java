package io.jmpi.runtime.window;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.mtl.Engine;
import io.jmpi.runtime.datatype.Primitive;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The active message by which the ranks of a window make requests and answer them. Active messages keep their order,
 * and need no receive. Data that does not fit travels beside the header, as a message whose tag is the request's id.
 *
 * @param id chosen by the rank that makes the request, and repeated in the answer
 * @param window the recipient's number for the window
 * @param address in that window, in bytes
 * @param length of the access, in bytes
 */
@SuppressWarnings({"ArrayRecordComponent", "EnumOrdinal"}) // never compared; all ranks run the same version
record AmHeader(
        Type type, int id, long window, long address, long length, ReduceOp op, Primitive element, byte[] data) {
    /** The contexts of headers and of their data. They are negative, so no communicator has them. */
    static final long CONTEXT = -1;

    static final long DATA_TO_TARGET = -2;
    static final long DATA_TO_ORIGIN = -3;

    /** The most data that a header holds. */
    static final int MAX_DATA = 896;

    static final byte[] NO_DATA = {};

    private static final int HEADER = 3 + Integer.BYTES + 3 * Long.BYTES;
    private static final List<Type> TYPES = List.of(Type.values());
    private static final List<ReduceOp> OPS = List.of(ReduceOp.values());
    private static final List<Primitive> ELEMENTS = List.of(Primitive.values());

    /** All but the last three are requests. Each request is answered with DONE or REFUSED. */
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
        /** Tells that the data for an earlier request, whose id it repeats, could not be sent. */
        CANCEL,
        /** Its data is what was fetched, if that fits. */
        DONE,
        /** Its data is the reason, as text. */
        REFUSED
    }

    static AmHeader of(Type type, long window, long address, long length) {
        return new AmHeader(type, 0, window, address, length, ReduceOp.NO_OP, Primitive.UINT8, NO_DATA);
    }

    /** Returns null for bytes that are not a valid header. */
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

    private byte[] encode() {
        return ByteBuffer.allocate(HEADER + data.length)
                .put((byte) type.ordinal())
                .put((byte) op.ordinal())
                .put((byte) element.ordinal())
                .putInt(id)
                .putLong(window)
                .putLong(address)
                .putLong(length)
                .put(data)
                .array();
    }

    AmHeader with(int newId, byte[] bytes) {
        return new AmHeader(type, newId, window, address, length, op, element, bytes);
    }

    void sendTo(int peer, Engine engine) {
        engine.sendActiveMessage(peer, CONTEXT, encode());
    }

    AmHeader done(byte[] bytes) {
        return of(Type.DONE, 0, 0, 0).with(id, bytes);
    }

    AmHeader refused(String reason) {
        byte[] text = reason.getBytes(UTF_8);
        return of(Type.REFUSED, 0, 0, 0).with(id, Arrays.copyOf(text, Math.min(text.length, MAX_DATA)));
    }

    /** Whether the bytes for the window come as a separate message. */
    boolean hasMessage() {
        boolean bringsData = type == Type.PUT || ((type == Type.UPDATE || type == Type.FETCH) && op != ReduceOp.NO_OP);
        return bringsData && data.length != length;
    }

    private static boolean isIn(List<?> values, byte ordinal) {
        return ordinal >= 0 && ordinal < values.size();
    }
}
