package io.jmpi.runtime.window;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an access is to do, whether a transport or an active message carries it.
 *
 * @param kind PUT, GET, UPDATE, FETCH or SWAP
 * @param length in bytes
 * @param source null if no buffer goes to the target
 * @param result null if nothing comes back
 */
record RmaOp(
        AmHeader.Type kind,
        long length,
        @Nullable BufferRef source,
        @Nullable BufferRef result,
        ReduceOp op,
        Primitive element,
        long expected,
        long replacement) {
    static RmaOp put(BufferRef source) {
        return new RmaOp(AmHeader.Type.PUT, source.byteSize, source, null, ReduceOp.REPLACE, Primitive.BYTE, 0, 0);
    }

    static RmaOp get(BufferRef result) {
        return new RmaOp(AmHeader.Type.GET, result.byteSize, null, result, ReduceOp.NO_OP, Primitive.BYTE, 0, 0);
    }

    /** If there are no operands, the elements are only read. */
    static RmaOp update(@Nullable BufferRef operands, @Nullable BufferRef result, ReduceOp op) {
        BufferRef either = Objects.requireNonNull(result == null ? operands : result);
        AmHeader.Type kind = result == null ? AmHeader.Type.UPDATE : AmHeader.Type.FETCH;
        return new RmaOp(kind, either.byteSize, operands, result, op, either.type.primitive, 0, 0);
    }

    /** A swap that has yet to be given its {@linkplain #withOperands operands}. */
    static RmaOp swap(BufferRef result) {
        return new RmaOp(
                AmHeader.Type.SWAP, result.byteSize, null, result, ReduceOp.REPLACE, result.type.primitive, 0, 0);
    }

    /** Copies the start of a buffer to the Java heap. */
    static byte[] read(BufferRef buffer, long length) {
        byte[] array = new byte[Math.toIntExact(length)];
        buffer.copyTo(BufferRef.of(array), length);
        return array;
    }

    boolean isUpdate() {
        return kind != AmHeader.Type.PUT && kind != AmHeader.Type.GET;
    }

    /** The same access, for {@code count} of its bytes. */
    RmaOp part(long skipped, long count) {
        BufferRef from = source == null ? null : source.plus(skipped);
        BufferRef to = result == null ? null : result.plus(skipped);
        return new RmaOp(kind, count, from, to, op, element, expected, replacement);
    }

    RmaOp with(@Nullable BufferRef otherSource, @Nullable BufferRef otherResult) {
        return new RmaOp(kind, length, otherSource, otherResult, op, element, expected, replacement);
    }

    /** Reads a swap's expected element and its replacement now, so that the access needs neither buffer. */
    RmaOp withOperands(BufferRef expectedElement, BufferRef newElement) {
        return new RmaOp(kind, length, source, result, op, element, bitsOf(expectedElement), bitsOf(newElement));
    }

    boolean isSupportedBy(RemoteMemory memory, long offset) {
        return (!isUpdate() || element.form == Primitive.Form.SCALAR)
                && memory.supports(accessKind(), op, element.first, offset);
    }

    /** Starts the access on memory that {@linkplain #isSupportedBy supports} it. */
    void start(RemoteMemory memory, long offset, Completion completion) {
        RmaAccess access = new RmaAccess(
                accessKind(),
                offset,
                length,
                source == null ? null : source.memory,
                source == null ? 0 : source.offset,
                result == null ? null : result.memory,
                result == null ? 0 : result.offset,
                op,
                element.first,
                expected,
                replacement);
        memory.start(access, completion);
    }

    /** Keeps the local memory from being freed until {@link #release}. */
    void retain() {
        if (source != null) {
            source.memory.retain();
        }
        try {
            if (result != null) {
                result.memory.retain();
            }
        } catch (IllegalStateException closed) {
            with(source, null).release();
            throw closed;
        }
    }

    void release() {
        if (source != null) {
            source.memory.release();
        }
        if (result != null) {
            result.memory.release();
        }
    }

    private RmaAccess.Kind accessKind() {
        return switch (kind) {
            case PUT -> RmaAccess.Kind.PUT;
            case GET -> RmaAccess.Kind.GET;
            case SWAP -> RmaAccess.Kind.SWAP;
            default -> RmaAccess.Kind.UPDATE;
        };
    }

    private static long bitsOf(BufferRef element) {
        return ByteBuffer.wrap(Arrays.copyOf(read(element, element.byteSize), Long.BYTES))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }
}
