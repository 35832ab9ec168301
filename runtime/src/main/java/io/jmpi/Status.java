package io.jmpi;

/**
 * Describes a message that was received, probed or sent. Immutable.
 *
 * {@snippet :
 * double[] room = new double[1000];
 * Status status = world.recv(MpiBuffer.of(room), Communicator.ANY_SOURCE, Communicator.ANY_TAG);
 * System.out.println(status.count() + " doubles came from rank " + status.source());
 * }
 *
 * <p>If there was no message, the length is 0 and the tag is {@link Communicator#ANY_TAG}. The source is then
 * {@link Communicator#PROC_NULL} for a receive from {@code PROC_NULL}, and {@link Communicator#ANY_SOURCE} for a
 * collective or a cancelled request.
 */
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

    /** {@return the rank that sent the message, which for a send is the caller's own} */
    public int source() {
        return source;
    }

    /** {@return the message's tag} */
    public int tag() {
        return tag;
    }

    /** {@return the length of the message, in whole elements of {@link #datatype}} */
    public long count() {
        return byteSize / Math.max(1, datatype.byteSize());
    }

    /** {@return the length of the message, in bytes} */
    public long byteSize() {
        return byteSize;
    }

    /**
     * {@return the type of the call's buffer} A probe has no buffer. It gives the predefined type that was sent, or
     * {@link Datatype#BYTE} if the message mixes types.
     */
    public Datatype datatype() {
        return datatype;
    }

    /** {@return whether the request was cancelled, in which case there was no message} */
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
