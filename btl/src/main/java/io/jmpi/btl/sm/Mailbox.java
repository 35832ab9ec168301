package io.jmpi.btl.sm;

/**
 * The layout of the file through which a rank receives frames. The file is sparse: a ring costs memory only once a
 * sender has taken it.
 *
 * <pre>
 * 0       the owner's nonce, which peers read to try out cross-process copies
 * 128     the {@link Doorbell}
 * 256     how many rings senders have taken
 * 4096    for each taken ring, its sender's nonce
 * 65536   the rings, each on a boundary that suits any page size
 * </pre>
 */
final class Mailbox {
    static final int NONCE_OFFSET = 0;
    static final int DOORBELL_OFFSET = 2 * Ring.LINE;
    static final int RINGS_TAKEN_OFFSET = 4 * Ring.LINE;
    static final int HEADER_LENGTH = 65536;
    static final int MAX_RINGS = 2048;

    private static final int SENDERS_OFFSET = 4096;

    private Mailbox() {}

    static long length(int ringCapacity) {
        return ringOffset(MAX_RINGS, ringCapacity);
    }

    static long senderOffset(int ring) {
        return SENDERS_OFFSET + (long) ring * Long.BYTES;
    }

    static long ringOffset(int ring, int ringCapacity) {
        long stride = (Ring.footprint(ringCapacity) + HEADER_LENGTH - 1L) & -HEADER_LENGTH;
        return HEADER_LENGTH + ring * stride;
    }
}
