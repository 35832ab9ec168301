package io.jmpi.btl;

/** Receives what one peer sends. A handler may send frames, but must not poll or disconnect. */
public interface FrameHandler {
    /** Takes a frame, whose memory is valid until this returns. */
    void onFrame(long address, int length);

    /** Learns that the channel can carry no more frames. */
    void onBroken(String cause);
}
