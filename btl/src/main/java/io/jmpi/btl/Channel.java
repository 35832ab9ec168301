package io.jmpi.btl;

import io.jmpi.sys.SystemException;

/** The way to one peer. A frame is written in place, between {@link #claim} and {@link #commit}. */
public interface Channel {
    /** What {@link #claim} returns when the frame has to wait. */
    long NO_ROOM = 0;

    int maxFrameLength();

    /**
     * Finds room for a frame. A claim that is not committed is forgotten at the next call on the transport.
     *
     * @return an address aligned to 8 bytes, or {@link #NO_ROOM}
     */
    long claim(int length);

    /** Sends the frame that was just claimed with this length. */
    void commit(int length);

    /** Whether this rank has sent the peer anything. */
    boolean hasSent();

    /**
     * Stops delivering the peer's frames. On return the peer can no longer write to this rank's memory. That is
     * ensured first, in a way that works when the Java heap is full. The call may be repeated, also after it threw.
     *
     * @throws SystemException if only closing the whole transport can make that so
     */
    void disconnect();
}
