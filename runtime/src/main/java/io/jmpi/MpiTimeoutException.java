package io.jmpi;

/** A call's deadline passed before the call could finish. */
public final class MpiTimeoutException extends MpiException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes the exception.
     *
     * @param message which call timed out
     */
    public MpiTimeoutException(String message) {
        super(message);
    }
}
