package io.jmpi.runtime.datatype;

import io.jmpi.btl.memory.Memory;

/**
 * The bytes that a layout picks out of other memory, as if they were packed. The engine copies them run by run,
 * straight to and from its frames. To the engine it is host memory, since no card can be handed it.
 *
 * @param origin where in {@code whole} the layout's offsets count from
 */
public record PackedView(Memory whole, long origin, Layout layout) implements Memory {
    @Override
    public void copyTo(long offset, long address, long length) {
        layout.walk(origin, offset, length, address, whole::copyTo);
    }

    @Override
    public void copyFrom(long address, long offset, long length) {
        layout.walk(origin, offset, length, address, (at, packed, count) -> whole.copyFrom(packed, at, count));
    }

    @Override
    public Lifetime lifetime() {
        return whole.lifetime();
    }

    @Override
    public boolean isReadOnly() {
        return whole.isReadOnly();
    }

    @Override
    public boolean isAlive() {
        return whole.isAlive();
    }

    @Override
    public void retain() {
        whole.retain();
    }

    @Override
    public void release() {
        whole.release();
    }
}
