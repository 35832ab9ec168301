package io.jmpi;

/** Describes a message that was received, probed or sent. Immutable. */
public final class Status {
    static final Status FROM_NOBODY = new Status(Communicator.PROC_NULL, Communicator.ANY_TAG, 0, Datatype.BYTE, false);
    static final Status CANCELLED = new Status(Communicator.ANY_SOURCE, Communicator.ANY_TAG, 0, Datatype.BYTE, true);
    static final Status EMPTY = new Status(Communicator.ANY_SOURCE, Communicator.ANY_TAG, 0, Datatype.BYTE, false);

    private final int source;
    private final int tag;
    private final long byteSize;
    private final Datatype datatype;
    private final boolean cancelled;

    Status(int source, int tag, long byteSize, Datatype datatype, boolean cancelled) {
        this.source = source;
        this.tag = tag;
        this.byteSize = byteSize;
        this.datatype = datatype;
        this.cancelled = cancelled;
    }

    /** The rank that sent the message. */
    public int source() {
        return source;
    }

    public int tag() {
        return tag;
    }

    /** The length of the message, in whole elements of {@link #datatype}. */
    public long count() {
        return byteSize / Math.max(1, datatype.byteSize());
    }

    public long byteSize() {
        return byteSize;
    }

    /**
     * The type of the call's buffer. A probe has no buffer, and gives the predefined type that was sent, or BYTE for a
     * mixture.
     */
    public Datatype datatype() {
        return datatype;
    }

    /** Whether the request was cancelled, in which case there was no message. */
    public boolean isCancelled() {
        return cancelled;
    }

    boolean describes(int otherSource, int otherTag, long otherByteSize, Datatype otherDatatype) {
        return source == otherSource && tag == otherTag && byteSize == otherByteSize && datatype.equals(otherDatatype);
    }

    @Override
    public String toString() {
        return cancelled
                ? "Status[cancelled]"
                : "Status[source=" + source + ", tag=" + tag + ", count=" + count() + " " + datatype + "]";
    }
}
