package io.jmpi;

/**
 * A message was longer than the buffer that received it. The buffer holds the start of the message, the rest is
 * discarded, and later messages arrive as usual.
 */
public final class TruncatedException extends MpiException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes the exception.
     *
     * @param message which receive failed, and the two lengths
     */
    public TruncatedException(String message) {
        super(message);
    }
}
