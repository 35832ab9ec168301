package io.jmpi;

/** A rank has {@linkplain Communicator#revoke revoked} the communicator of an operation. */
public final class RevokedException extends MpiException {
    private static final long serialVersionUID = 1L;

    public RevokedException(String message) {
        super(message);
    }
}
