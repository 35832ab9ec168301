package io.jmpi.runtime.coll.plan;

/**
 * One instruction of a {@link Schedule}.
 *
 * @param peer a rank of the communicator
 * @param count in elements of the places
 */
public record Step(Kind kind, int peer, BufferOffset left, BufferOffset right, BufferOffset result, long count) {
    /** Messages between two ranks match in the order of their steps. */
    public enum Kind {
        /** Starts to send {@code left}. */
        SEND,
        /** Starts to receive {@code result}. */
        RECEIVE,
        /**
         * Starts to receive one operand of a {@link #COMBINE}, which follows. It may be combined as it comes and never
         * land.
         */
        RECEIVE_LEFT,
        RECEIVE_RIGHT,
        /** Waits for all that has been started. */
        AWAIT,
        /** Copies {@code left} to {@code result}, to or from the working type if only one is partial. */
        COPY,
        COMBINE
    }

    /** Whether it combines two operands, one of which it may receive first. */
    public boolean combines() {
        return kind == Kind.COMBINE || kind == Kind.RECEIVE_LEFT || kind == Kind.RECEIVE_RIGHT;
    }

    /** For a step that receives one operand, the other. */
    public BufferOffset own() {
        return kind == Kind.RECEIVE_LEFT ? right : left;
    }

    /** Where a message is received. */
    public BufferOffset landing() {
        return kind == Kind.RECEIVE_LEFT ? left : kind == Kind.RECEIVE_RIGHT ? right : result;
    }
}
