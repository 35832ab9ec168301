package io.jmpi.mtl;

/** A peer sent a frame that makes no sense. That peer counts as failed, and the engine goes on. */
final class ProtocolException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ProtocolException(String message) {
        super(message);
    }

    static void check(boolean condition, String complaint) {
        if (!condition) {
            throw new ProtocolException(complaint);
        }
    }
}
