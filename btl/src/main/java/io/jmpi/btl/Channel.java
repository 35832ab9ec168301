package io.jmpi.btl;

import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;
import org.jspecify.annotations.Nullable;

/** The connection to one peer. A frame is written in place, between {@link #claim} and {@link #commit}. */
public interface Channel {
    int DEFAULT_EAGER_LIMIT = 32 << 10;

    /** What {@link #claim} returns when the frame has to wait. */
    long NO_ROOM = 0;

    /** The length of the three words that {@link #trySend} puts before its payload. */
    int HEADER_LENGTH = 3 * Long.BYTES;

    int maxFrameLength();

    /** The longest message that is best sent without waiting for its receive, unless the user has chosen. */
    default int eagerLimit() {
        return DEFAULT_EAGER_LIMIT;
    }

    /**
     * Finds room for a frame. A claim that is not committed is forgotten at the next call on the transport.
     *
     * @return an address aligned to 8 bytes, or {@link #NO_ROOM}
     */
    long claim(int length);

    /** Sends the frame that was just claimed with this length. Only a channel of libfabric takes a shorter one. */
    void commit(int length);

    /**
     * Sends a frame of three words and a payload in one step, and returns false if it has to wait. If the copy of the
     * payload throws, nothing has been sent.
     */
    default boolean trySend(long first, long second, long third, Memory payload, long offset, int length) {
        long frame = claim(HEADER_LENGTH + length);
        if (frame == NO_ROOM) {
            return false;
        }
        payload.copyTo(offset, frame + HEADER_LENGTH, length);
        NativeMemory.putLong(frame, first);
        NativeMemory.putLong(frame + Long.BYTES, second);
        NativeMemory.putLong(frame + 2 * Long.BYTES, third);
        commit(HEADER_LENGTH + length);
        return true;
    }

    /** Wakes the peer's sleeping threads without a frame. Only a transport through shared memory can. */
    default void wakePeer() {}

    /** Whether this rank has sent the peer anything. */
    boolean hasSent();

    /** Whether the peer is this rank itself. */
    default boolean isLoopback() {
        return false;
    }

    /** A cursor over the peer's frames, or null if there is none at present. */
    default @Nullable FrameCursor cursor() {
        return null;
    }

    /**
     * Stops delivering the peer's frames, and returns whether the peer can no longer write to this rank's memory. It
     * never waits, so the owner repeats it, and polls the transport in between, until it returns true.
     *
     * @throws SystemException if only closing the whole transport can keep the peer out
     */
    boolean tryDisconnect();
}
