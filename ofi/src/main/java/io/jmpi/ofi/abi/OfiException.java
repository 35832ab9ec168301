package io.jmpi.ofi.abi;

/** libfabric could not be loaded or refused a request. The message gives the cause and the cure. */
public final class OfiException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public OfiException(String message) {
        super(message);
    }

    public OfiException(String message, Throwable cause) {
        super(message, cause);
    }
}
