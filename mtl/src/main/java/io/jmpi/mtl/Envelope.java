package io.jmpi.mtl;

/** What a probe found. One that was claimed stands for its message, which no receive but its own can match. */
public final class Envelope {
    private final int peer;
    private final int tag;
    private final long note;
    private final long length;

    /** The claimed message until it is received, and otherwise {@link Held#NONE}. */
    long claimed;

    Envelope(long held, boolean claim) {
        this.peer = Held.source(held);
        this.tag = Held.tag(held);
        this.note = Held.note(held);
        this.length = Held.length(held);
        this.claimed = claim ? held : Held.NONE;
    }

    public int peer() {
        return peer;
    }

    public int tag() {
        return tag;
    }

    public long note() {
        return note;
    }

    public long length() {
        return length;
    }
}
