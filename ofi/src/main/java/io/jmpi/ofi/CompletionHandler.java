package io.jmpi.ofi;

/** Is told how operations ended. It may start others on the endpoint, but may not poll it. */
public interface CompletionHandler {
    /**
     * An operation succeeded.
     *
     * @param length the bytes that a receive took; undefined for a send
     */
    void completed(long context, long length);

    /**
     * An operation failed or was canceled.
     *
     * @param context 0 if the provider blames no operation, as for a failed inject
     * @param error a positive number for {@link Endpoint#describe}. A canceled receive has {@code
     *     FI_ECANCELED}, which providers also give to operations that a lost connection cut short
     */
    void failed(long context, int error);
}
