package io.jmpi.compat.data;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import org.jspecify.annotations.Nullable;

/** A buffer argument with its count and type. As {@link BlockedBuffer}, it is followed by more of the same. */
public record TypedBuffer(@Nullable Object buffer, int count, TypeGeometry type) implements BlockedBuffer {
    public MpiBuffer bytes() {
        return bytes(1);
    }

    /** So many blocks, as one buffer. */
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

    /** This region, moved as bytes if the other buffer of its call is. PACKED data may match blocks of any types. */
    public TypedBuffer alongside(@Nullable TypedBuffer other) {
        return other == null || other.type.isTyped() ? this : new TypedBuffer(buffer, count, type.untyped());
    }

    /** The length of a block in a message. */
    public long length() {
        return Math.multiplyExact(type.size(), MpiError.checkCount(count));
    }
}
