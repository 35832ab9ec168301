package io.jmpi.btl.rma;

/** Memory that peers may access. Its owner keeps it alive until {@link #tryClose} has returned true. */
public interface RmaRegistration {
    /** What a peer passes to {@link RmaPeer#attach}. It holds the length, and is a secret of the job. */
    byte[] descriptor();

    /**
     * Takes the memory back, and returns whether no peer is still copying from it or to it. It never waits, so the
     * owner repeats it until it returns true. From then on, and after {@link RmaBtl#close}, it only returns true.
     *
     * <p>On one host, accesses that start after the first call fail. A fabric cannot see an access in progress, and
     * libfabric's shm provider does not even refuse later ones. So there each origin must have completed its
     * operations, or have been {@linkplain RmaPeer#tryDisconnect disconnected}.
     */
    boolean tryClose();
}
