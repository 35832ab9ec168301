package io.jmpi.btl.ofi;

/** An operation that is posted to the provider, and comes back through the completion queue under its context. */
public abstract class OpContext {
    final long context;

    OpContext(OpContextTable contexts) {
        this.context = contexts.add(this);
    }

    /** Asks the provider to send it. Returns 0, {@code Endpoint.AGAIN} or a negative error number. */
    abstract long post();

    abstract void completed(long length);

    abstract void failed(int error);
}
