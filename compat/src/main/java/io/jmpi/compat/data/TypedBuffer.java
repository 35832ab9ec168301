package io.jmpi.compat.data;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import org.jspecify.annotations.Nullable;

/** A buffer argument with its count and type. As a {@link BlockedBuffer}, it is a row of such blocks. */
public record TypedBuffer(@Nullable Object buffer, int count, TypeGeometry type) implements BlockedBuffer {
    public MpiBuffer bytes() {
        return bytes(1);
    }

    /** The first {@code blocks} blocks, as one buffer. */
    public MpiBuffer bytes(int blocks) {
        return BufferViewCache.bytes(buffer, 0, (long) MpiError.checkCount(count) * blocks, type);
    }

    @Override
    public MpiBuffer get(int index) {
        return BufferViewCache.bytes(buffer, (long) index * count * type.extent(), MpiError.checkCount(count), type);
    }

    /** This one block, for every rank. */
    public BlockedBuffer repeated() {
        return _ -> bytes();
    }

    /** This buffer, as plain bytes if the call's other buffer is, since PACKED data matches blocks of any types. */
    public TypedBuffer alongside(@Nullable TypedBuffer other) {
        return other == null || other.type.isTyped() ? this : new TypedBuffer(buffer, count, type.untyped);
    }

    /** The length of a block in a message. */
    public long length() {
        return type.lengthOf(count);
    }
}
