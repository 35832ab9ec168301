package io.jmpi.btl;

import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.NativeMemory;

/** Lets a receiver read one peer's next frame where it lies, and take it without a poll of the whole transport. */
public interface FrameCursor {
    /** What {@link #peek} returns when there is no frame yet. */
    int NO_FRAME = -1;

    /** The address at which the next frame lies, or will lie. It is valid until the next {@link #consume} or poll. */
    long nextFrame();

    /** Checks up to {@code attempts} times whether the next frame has arrived, and returns its length. */
    int peek(int attempts);

    /** Reads the word that lies {@code at} bytes into the next frame, which has arrived. */
    default long word(int at) {
        return NativeMemory.getLong(nextFrame() + at);
    }

    /** Whether the next frame, which has arrived, starts with these three words. */
    default boolean startsWith(long first, long second, long third) {
        return word(0) == first && word(Long.BYTES) == second && word(2 * Long.BYTES) == third;
    }

    /** Copies out a part of the next frame, which has arrived. */
    default void copyTo(int at, Memory to, long offset, int length) {
        to.copyFrom(nextFrame() + at, offset, length);
    }

    /** Moves past the next frame, which has this length. */
    void consume(int length);

    /** Makes the transport's polls skip this peer's frames, or deliver them again. */
    void withhold(boolean on);
}
