package io.jmpi.btl;

/** Receives what one peer sends. It may send frames, but not poll or disconnect. Its string names that peer. */
public interface FrameHandler {
    /** Takes a frame, whose memory is valid until this returns. */
    void onFrame(long address, int length);

    /** As the other {@code onFrame}, from a transport whose cursor is the cheaper way to read. It consumes nothing. */
    default void onFrame(FrameCursor frame, int length) {
        onFrame(frame.nextFrame(), length);
    }

    /** Learns that the channel can carry no more frames. */
    void onBroken(String cause);
}
