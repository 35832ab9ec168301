package io.jmpi.mtl;

/** A peer sent a frame that makes no sense. That peer counts as failed, and the engine goes on. */
public final class ProtocolException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ProtocolException(String message) {
        super(message);
    }

    /** Returns a number that a peer has sent, if it lies from {@code least} to {@code most}. */
    public static long checkRange(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw new ProtocolException(name + " is " + value + ", but must be from " + least + " to " + most);
        }
        return value;
    }

    public static ProtocolException unknownType(int type) {
        return new ProtocolException("it sent a frame of the unknown type " + type);
    }
}
