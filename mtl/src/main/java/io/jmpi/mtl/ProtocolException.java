package io.jmpi.mtl;

/** A peer sent a frame that makes no sense. That peer counts as failed, and the engine goes on. */
public final class ProtocolException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ProtocolException(String message) {
        super(message);
    }

    public static void check(boolean condition, String complaint) {
        if (!condition) {
            throw new ProtocolException(complaint);
        }
    }
}
