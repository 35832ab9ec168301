package io.jmpi.mtl;

import io.jmpi.mtl.unexpected.UnexpectedHeader;

/** What a probe found. One that was claimed stands for its message, which no receive but its own can match. */
public final class ProbeResult {
    final long context;

    private final int peer;
    private final int tag;
    private final long headerData;
    private final long length;

    /** The claimed message until it is received, and otherwise {@link UnexpectedHeader#NONE}. */
    long claimed;

    ProbeResult(long message, boolean claim) {
        this.context = UnexpectedHeader.context(message);
        this.peer = UnexpectedHeader.source(message);
        this.tag = UnexpectedHeader.tag(message);
        this.headerData = UnexpectedHeader.headerData(message);
        this.length = UnexpectedHeader.length(message);
        this.claimed = claim ? message : UnexpectedHeader.NONE;
    }

    public int peer() {
        return peer;
    }

    public int tag() {
        return tag;
    }

    public long headerData() {
        return headerData;
    }

    public long length() {
        return length;
    }

    void checkClaimed() {
        if (claimed == UnexpectedHeader.NONE) {
            throw new IllegalStateException("this message has been received already");
        }
    }
}
