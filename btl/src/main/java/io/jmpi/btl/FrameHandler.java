package io.jmpi.btl;

/** Receives what one peer sends. It may send frames, but not poll or disconnect. Its string names that peer. */
public interface FrameHandler {
    /** Takes a frame, whose memory is valid until this returns. */
    void onFrame(long address, int length);

    /** Learns that the channel can carry no more frames. */
    void onBroken(String cause);
}
