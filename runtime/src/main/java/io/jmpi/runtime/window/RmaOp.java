package io.jmpi.runtime.window;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteAtomics;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.runtime.datatype.Primitive;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an access is to do, whichever way it takes.
 *
 * @param length in bytes
 * @param source null if nothing goes to the target
 * @param result null if nothing comes back
 */
public record RmaOp(
        Verb verb,
        long length,
        @Nullable Bytes source,
        @Nullable Bytes result,
        ReduceOp op,
        Primitive element,
        long expected,
        long replacement) {
    /** The kinds of access. */
    public enum Verb {
        PUT,
        GET,
        UPDATE,
        FETCH,
        SWAP
    }

    public static RmaOp put(Bytes source, long length) {
        return new RmaOp(Verb.PUT, length, source, null, ReduceOp.REPLACE, Primitive.UINT8, 0, 0);
    }

    public static RmaOp get(Bytes result, long length) {
        return new RmaOp(Verb.GET, length, null, result, ReduceOp.NO_OP, Primitive.UINT8, 0, 0);
    }

    /** Without operands the elements are only read. */
    public static RmaOp update(
            @Nullable Bytes operands, @Nullable Bytes result, long length, ReduceOp op, Primitive element) {
        return new RmaOp(result == null ? Verb.UPDATE : Verb.FETCH, length, operands, result, op, element, 0, 0);
    }

    /** Reads the expected element and its replacement at once. */
    public static RmaOp swap(Bytes expected, Bytes replacement, Bytes result, Primitive element) {
        return new RmaOp(
                Verb.SWAP,
                element.bytes,
                null,
                result,
                ReduceOp.REPLACE,
                element,
                bitsOf(expected, element),
                bitsOf(replacement, element));
    }

    public boolean isUpdate() {
        return verb != Verb.PUT && verb != Verb.GET;
    }

    /** The same for some of its bytes. */
    public RmaOp part(long skipped, long count) {
        return new RmaOp(
                verb,
                count,
                source == null ? null : source.plus(skipped),
                result == null ? null : result.plus(skipped),
                op,
                element,
                expected,
                replacement);
    }

    /** Whether only the calling thread may touch one of its buffers. */
    boolean isConfined() {
        return (source != null && source.isConfined()) || (result != null && result.isConfined());
    }

    RmaOp with(@Nullable Bytes otherSource, @Nullable Bytes otherResult) {
        return new RmaOp(verb, length, otherSource, otherResult, op, element, expected, replacement);
    }

    boolean isSupportedBy(RemoteMemory memory, long offset) {
        return switch (verb) {
            case PUT -> true;
            case GET -> memory.supportsGet();
            case UPDATE, FETCH, SWAP ->
                element.form == Primitive.Form.SCALAR
                        && memory instanceof RemoteAtomics atomics
                        && (verb == Verb.SWAP
                                ? atomics.supportsCompareAndSwap(element.first, offset)
                                : atomics.supports(op, element.first, offset));
        };
    }

    void start(RemoteMemory memory, long offset, Completion completion) {
        Bytes from = source == null ? Objects.requireNonNull(result) : source;
        Bytes to = result == null ? from : result;
        long count = length / element.bytes;
        switch (verb) {
            case PUT -> memory.put(from.forTransport(), from.offset(), offset, length, completion);
            case GET -> memory.get(to.forTransport(), to.offset(), offset, length, completion);
            case UPDATE, FETCH ->
                ((RemoteAtomics) memory)
                        .update(
                                op,
                                element.first,
                                source == null ? null : from.forTransport(),
                                from.offset(),
                                result == null ? null : to.forTransport(),
                                to.offset(),
                                offset,
                                count,
                                completion);
            case SWAP ->
                ((RemoteAtomics) memory)
                        .compareAndSwap(
                                element.first,
                                expected,
                                replacement,
                                to.forTransport(),
                                to.offset(),
                                offset,
                                completion);
        }
    }

    /** Keeps the local memory from being freed until {@link #release}. */
    void retain() {
        if (source != null) {
            source.memory().retain();
        }
        try {
            if (result != null) {
                result.memory().retain();
            }
        } catch (IllegalStateException closed) {
            with(source, null).release();
            throw closed;
        }
    }

    void release() {
        if (source != null) {
            source.memory().release();
        }
        if (result != null) {
            result.memory().release();
        }
    }

    private static long bitsOf(Bytes bytes, Primitive element) {
        return ByteBuffer.wrap(Arrays.copyOf(bytes.read(element.bytes), Long.BYTES))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }
}
