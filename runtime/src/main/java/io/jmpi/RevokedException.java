package io.jmpi;

/** A rank has {@linkplain Communicator#revoke revoked} the communicator of an operation. */
public final class RevokedException extends MpiException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes the exception.
     *
     * @param message which operation failed
     */
    public RevokedException(String message) {
        super(message);
    }
}
