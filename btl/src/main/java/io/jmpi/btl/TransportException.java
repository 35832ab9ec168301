package io.jmpi.btl;

/** A transport cannot do what was asked. The message names the cause and, where there is one, the cure. */
public final class TransportException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public TransportException(String message) {
        super(message);
    }

    public TransportException(String message, Throwable cause) {
        super(message, cause);
    }
}
