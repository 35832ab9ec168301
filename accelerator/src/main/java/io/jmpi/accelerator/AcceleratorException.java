package io.jmpi.accelerator;

/** A driver is missing or refused a request. The message gives the cause and, where there is one, the cure. */
public final class AcceleratorException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public AcceleratorException(String message) {
        super(message);
    }

    AcceleratorException(String message, Throwable cause) {
        super(message, cause);
    }
}
