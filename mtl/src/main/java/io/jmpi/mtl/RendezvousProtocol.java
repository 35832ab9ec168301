package io.jmpi.mtl;

/**
 * A way to move the payload of a rendezvous that is faster than a {@code PipelineRndv} but does not suit every buffer.
 * The sender describes its buffer in the offer, and the receiver, which then knows both, decides.
 */
public interface RendezvousProtocol {
    /** The {@link RndvDescriptor} that goes into the offer. */
    long expose(Send send);

    /** Starts to fill a matched receive, or returns false to leave it to a stream. */
    boolean tryAccept(Receive receive);

    /** Handles one of this route's control frames. */
    void onControl(int type, long frame);

    /** Goes on with what had to wait, and returns how much work that was. */
    int resume();
}
