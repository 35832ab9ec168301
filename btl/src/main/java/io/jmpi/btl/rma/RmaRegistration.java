package io.jmpi.btl.rma;

/** Memory that peers may access. Its owner keeps it alive until {@link #close} has returned. */
public interface RmaRegistration extends AutoCloseable {
    /** What a peer passes to {@link RmaPeer#attach}. It holds the length, and is a secret of the job. */
    byte[] descriptor();

    /**
     * Takes the memory back. A second call does nothing.
     *
     * <p>On one host this waits for a copy in progress, and later accesses fail. A fabric only refuses accesses that
     * start later, and libfabric's shm not even those, so each origin must have completed its operations or have been
     * {@linkplain RmaPeer#disconnect disconnected}.
     */
    @Override
    void close();
}
