package io.jmpi.compat.data;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.Fault;
import org.jspecify.annotations.Nullable;

/** A buffer argument with its count and type. As {@link Blocks}, it is followed by more of the same. */
public record Region(@Nullable Object buffer, int count, Shape type) implements Blocks {
    public MpiBuffer bytes() {
        return bytes(1);
    }

    /** So many blocks, as one buffer. */
    public MpiBuffer bytes(int blocks) {
        return Views.bytes(buffer, 0, (long) Fault.checkCount(count) * blocks, type);
    }

    @Override
    public MpiBuffer get(int index) {
        return Views.bytes(buffer, (long) index * count * type.extent(), Fault.checkCount(count), type);
    }

    /** This one block, for every rank. */
    public Blocks repeated() {
        return _ -> bytes();
    }

    /** This region, moved as bytes if the other buffer of its call is. PACKED data may match blocks of any types. */
    public Region alongside(@Nullable Region other) {
        return other == null || other.type.isTyped() ? this : new Region(buffer, count, type.untyped());
    }

    /** The length of a block in a message. */
    public long length() {
        return Math.multiplyExact(type.size(), Fault.checkCount(count));
    }
}
