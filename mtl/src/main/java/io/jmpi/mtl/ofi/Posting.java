package io.jmpi.mtl.ofi;

/** Something that is handed to the provider, and comes back through the completion queue under its context. */
abstract class Posting {
    final long context;

    @SuppressWarnings("this-escape") // only stored
    Posting(Postings postings) {
        this.context = postings.enrol(this);
    }

    /** Asks the provider to send it. Returns 0, {@code Endpoint.AGAIN} or a negative error number. */
    abstract long postSend();

    abstract void completed(long length);

    abstract void failed(int error);
}
