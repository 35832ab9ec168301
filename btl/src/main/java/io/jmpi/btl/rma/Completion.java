package io.jmpi.btl.rma;

import java.util.Objects;

/**
 * Hears, exactly once for each operation that it was given to, how that operation ended. Nothing touches the
 * operation's local memory afterwards. One instance may serve any number of operations, as a counter does.
 *
 * <p>It is called before the operation's own call returns, or from {@link RmaBtl#poll}, {@link RmaPeer#disconnect} or
 * {@link RmaBtl#close}. It must not throw, nor call the transport.
 */
public interface Completion {
    /** Why an operation failed. */
    enum Failure {
        /** Its local memory was freed, or could not be copied. */
        LOCAL_MEMORY,
        /** The target no longer exposes the memory. A fabric reports this as {@link #TRANSPORT}. */
        REVOKED,
        /** The target's own code would not, or could not, do it. */
        REFUSED,
        /** The target was disconnected, or has disconnected this rank. */
        PEER,
        /** The kernel or the fabric reported an error, or the target never answered. */
        TRANSPORT
    }

    /** The operation has taken effect at the target, and what it fetched is in place. */
    void completed();

    /** Any part of the operation may have taken effect. */
    void failed(Failure failure, String cause);

    /** Reports what a copy to or from the operation's local memory threw. */
    default void failedLocally(RuntimeException thrown) {
        failed(Failure.LOCAL_MEMORY, Objects.requireNonNullElse(thrown.getMessage(), thrown.toString()));
    }
}
