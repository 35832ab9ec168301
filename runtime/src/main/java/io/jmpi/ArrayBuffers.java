package io.jmpi;

import io.jmpi.btl.memory.ArrayMemory;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * The buffers of the arrays that were wrapped lately, so that a program which wraps an array anew in every call gets
 * the same buffer and allocates nothing. Even a few bytes for each call would matter, since a young job's heap has yet
 * to be paged in. The buffers are held weakly, so they keep no array alive. A race between threads only costs a miss.
 */
final class ArrayBuffers {
    private static final int SLOTS = 1 << 10;
    private static final @Nullable Slot[] RECENT = new Slot[SLOTS];

    private static final class Slot extends WeakReference<MpiBuffer> {
        Slot(MpiBuffer buffer) {
            super(buffer);
        }
    }

    private ArrayBuffers() {}

    @SuppressWarnings("ReferenceEquality")
    static @Nullable MpiBuffer find(Object array) {
        Slot slot = RECENT[System.identityHashCode(array) & (SLOTS - 1)];
        MpiBuffer buffer = slot == null ? null : slot.get();
        return buffer != null && ((ArrayMemory) buffer.ref.memory).array == array ? buffer : null;
    }

    static MpiBuffer add(Object array, MpiBuffer buffer) {
        RECENT[System.identityHashCode(array) & (SLOTS - 1)] = new Slot(buffer);
        return buffer;
    }
}
