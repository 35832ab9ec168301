package io.jmpi.btl.ofi;

/** Something that is handed to the provider, and comes back through the completion queue under its context. */
public abstract class OpContext {
    public final long context;

    @SuppressWarnings("this-escape") // only stored
    protected OpContext(OpContextTable postings) {
        this.context = postings.enrol(this);
    }

    /** Asks the provider to send it. Returns 0, {@code Endpoint.AGAIN} or a negative error number. */
    public abstract long postSend();

    protected abstract void completed(long length);

    protected abstract void failed(int error);
}
