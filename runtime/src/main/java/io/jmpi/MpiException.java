package io.jmpi;

import org.jspecify.annotations.Nullable;

/**
 * A failure of communication. A mistake in a call, such as a bad argument, gets one of the JDK's usual exceptions
 * instead.
 *
 * <p>A call that is interrupted throws this exception with an {@link InterruptedException} as its cause, and leaves the
 * thread's interrupt status set.
 */
public sealed class MpiException extends RuntimeException
        permits MpiTimeoutException, PeerFailedException, RevokedException, TaskFailedException, TruncatedException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes an exception without a cause.
     *
     * @param message what failed, and why
     */
    public MpiException(String message) {
        super(message);
    }

    /**
     * Makes an exception with a cause.
     *
     * @param message what failed, and why
     * @param cause the exception that led to this one, or null
     */
    public MpiException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
